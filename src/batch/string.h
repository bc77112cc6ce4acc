/*
 * string.h
 *		The bytes of text, bpchar and bytea values.
 */
#ifndef GV_STRING_H
#define GV_STRING_H

#include "fmgr.h"

#include "batch/batch.h"

typedef struct GvString
{
	const char *data;
	Size length;
} GvString;

/* Finds a varlena's bytes, or returns false if it would need detoasting. */
static inline bool
gv_string_get(Datum value, GvString *string)
{
	const char *pointer = DatumGetPointer(value);

	if (likely(gv_varlena_is_short(pointer)))
		*string = (GvString){VARDATA_SHORT(pointer), VARSIZE_SHORT(pointer) - VARHDRSZ_SHORT};
	else if (VARATT_IS_4B_U(pointer))
		*string = (GvString){VARDATA(pointer), VARSIZE(pointer) - VARHDRSZ};
	else
		return false;
	return true;
}

/* Finds a varlena's bytes, detoasting it in the current context if need be. */
static inline GvString
gv_string_detoast(Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

	return (GvString){VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

/* Drops the trailing spaces that bpchar ignores. */
static inline GvString
gv_string_trim(GvString string)
{
	while (string.length > 0 && string.data[string.length - 1] == ' ')
		string.length--;
	return string;
}

static inline uint64
gv_load_word(const void *from)
{
	uint64 word;

	memcpy(&word, from, sizeof(word));
	return word;
}

extern const uint8 gv_length_masks[2 * GV_PADDING];

/* The word'th word of a padded string of at most GV_PADDING, zero past its end. */
static inline uint64
gv_string_word(const char *data, Size length, Size word)
{
	return gv_load_word(data + word * 8) &
		   gv_load_word(gv_length_masks + GV_PADDING - length + word * 8);
}

#endif /* GV_STRING_H */
