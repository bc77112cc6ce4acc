/*
 * compare.h
 *		What the comparison kernels share.
 */
#ifndef GV_COMPARE_H
#define GV_COMPARE_H

#include "batch/string.h"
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

#endif /* GV_COMPARE_H */
