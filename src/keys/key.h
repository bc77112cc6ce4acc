/*
 * key.h
 *		What the key stores need to know of one grouping column.
 *
 * A kind of key is chosen by the equality operator and the collation, never by
 * the type's name.  Equal values can differ in their bytes (-0 and 0, padded
 * strings), so each kind hashes, compares and packs a canonical form.
 *
 * The methods never see a NULL: callers narrow the selection first.
 */
#ifndef GV_KEY_H
#define GV_KEY_H

#include "batch/string.h"
#include "keys/hasher.h"

/* The longest key, all columns together, that is kept inside a hash table's cell. */
#define GV_PACKED_WORDS 4
#define GV_PACKED_BYTES (GV_PACKED_WORDS * 8)
#define GV_UNPACKABLE (GV_PACKED_BYTES + 1)

/* A column may write GV_PACKED_BYTES past the row's length, needed or not. */
#define GV_PACKED_STRIDE (2 * GV_PACKED_BYTES)

/*
 * A batch's keys, each as one string of bytes.  Two rows are equal exactly if
 * their strings are, and no string is the beginning of another.  The columns of
 * fixed width come first.
 */
typedef struct GvPackedRows
{
	char *bytes;	/* row r starts at r * GV_PACKED_STRIDE */
	uint8 *lengths; /* or GV_UNPACKABLE */
} GvPackedRows;

typedef struct GvKey GvKey;

typedef struct GvKeyKind
{
	/* Adds each row's value to the running hash hashes[row]. */
	void (*hash)(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes);

	/* Sets differs[row] where the two values are not equal, and leaves the rest. */
	void (*compare)(GvKey *key, const Datum *left, const Datum *right, GvRows rows,
					bool *differs);

	/*
	 * Adds each row's value to its packed key: at the start if it has a fixed width,
	 * and else at the end, counting its length.  NULL if the kind has no such form.
	 */
	void (*pack)(GvKey *key, const Datum *values, GvRows rows, GvPackedRows packed);

	/* A packed value's size, or 0 if it starts with a length byte, which is never zero. */
	int packed_width;

	/* Are the values integers of that size, equal exactly if their bits are? */
	bool integer;

	/* Optional: sets the packed lengths, and returns true, if the values need no packing. */
	bool (*measure)(const Datum *values, GvRows rows, uint8 *lengths);
} GvKeyKind;

struct GvKey
{
	const GvKeyKind *kind;
	GvColumnType type;
	Oid collation;
	FmgrInfo equal;
	FmgrInfo hash;		/* unset if the operator cannot hash */
	FmgrInfo order;		/* of a generic key, if its type has a btree comparison to match */
	GvHasher *hasher;	/* of a generic key, if it has a better hash than the server's */
	MemoryContext temp; /* for the operator's functions; reset after each call */
};

extern const GvKeyKind gv_key_byte;
extern const GvKeyKind gv_key_int16;
extern const GvKeyKind gv_key_int32;
extern const GvKeyKind gv_key_int64;
extern const GvKeyKind gv_key_float4;
extern const GvKeyKind gv_key_float8;
extern const GvKeyKind gv_key_uuid;
extern const GvKeyKind gv_key_string;
extern const GvKeyKind gv_key_bpchar;
extern const GvKeyKind gv_key_numeric;
extern const GvKeyKind gv_key_generic;

extern const GvKeyKind *gv_key_kind(Oid equality_function, Oid collation);
extern void gv_key_init(GvKey *key, Oid type, Oid equality, Oid collation, MemoryContext temp);

/* The generic kind's methods, which other kinds may borrow. */
extern void gv_key_generic_hash(GvKey *key, const Datum *values, GvRows rows, uint64 *hashes);
extern void gv_key_generic_compare(GvKey *key, const Datum *left, const Datum *right,
								   GvRows rows, bool *differs);

/* Hashes whole keys, NULLs and all.  The result is the same in every process. */
extern void gv_keys_hash(GvKey *keys, int nkeys, const GvColumn *const *columns, GvRows rows,
						 uint64 *hashes);

/* Like a kind's compare method, with NULL equal to NULL alone. */
extern void gv_key_compare(GvKey *key, const GvColumn *left, const GvColumn *right, GvRows rows,
						   bool *differs);

static inline char *
gv_packed_start(GvPackedRows packed, Size row)
{
	return packed.bytes + row * GV_PACKED_STRIDE;
}

/* Where a row's next value goes.  A key that is full, and so lost, is overwritten. */
static inline char *
gv_packed_end(GvPackedRows packed, Size row)
{
	return gv_packed_start(packed, row) + packed.lengths[row] % GV_PACKED_BYTES;
}

static inline void
gv_packed_advance(GvPackedRows packed, Size row, uint32 bytes)
{
	packed.lengths[row] = Min(packed.lengths[row] + bytes, GV_UNPACKABLE);
}

#endif /* GV_KEY_H */
