/*
 * hasher.h
 *		Hashing arrays, records and ranges by their parts.
 */
#ifndef GV_HASHER_H
#define GV_HASHER_H

typedef struct GvHasher GvHasher;

/* For a type's default equality.  Returns NULL if there is only the server's function. */
extern GvHasher *gv_hasher_create(Oid type, Oid collation);

/* Adds a value to a running hash.  It may leave garbage in the current memory context. */
extern uint64 gv_hasher_add(GvHasher *hasher, uint64 hash, Datum value);

#endif /* GV_HASHER_H */
