/*
 * compare.h
 *		What the comparison kernels share.
 */
#ifndef GV_COMPARE_H
#define GV_COMPARE_H

#include "expr/call.h"

/* A comparison's variant is the set of orderings for which it is true. */
#define GV_LT 1
#define GV_EQ 2
#define GV_GT 4
#define GV_LE (GV_LT | GV_EQ)
#define GV_NE (GV_LT | GV_GT)
#define GV_GE (GV_EQ | GV_GT)

/* Applies a variant, without a branch. */
static inline Datum
gv_ordering_satisfies(int variant, bool at_least, bool greater)
{
	return BoolGetDatum((variant >> (at_least + greater)) & 1);
}

/* The kernels whose equality an IN list can look up in a hash table. */
extern GvRows gv_compare_integers(GvCall *call, GvRows rows, uint16 *buffer);
extern GvRows gv_compare_uuids(GvCall *call, GvRows rows, uint16 *buffer);
extern GvRows gv_compare_strings(GvCall *call, GvRows rows, uint16 *buffer);
extern GvRows gv_compare_bpchars(GvCall *call, GvRows rows, uint16 *buffer);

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

	if (likely(VARATT_IS_SHORT(pointer) && !VARATT_IS_EXTERNAL(pointer)))
		*string = (GvString){VARDATA_SHORT(pointer), VARSIZE_SHORT(pointer) - VARHDRSZ_SHORT};
	else if (!VARATT_IS_EXTENDED(pointer))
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

#endif /* GV_COMPARE_H */
