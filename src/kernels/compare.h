/*
 * compare.h
 *		What the comparison kernels share.
 */
#ifndef GV_KERNELS_COMPARE_H
#define GV_KERNELS_COMPARE_H

#include "eval/call.h"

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

/* Table entries for the functions prefix##EQ##suffix and so on. */
/* clang-format off */
#define GV_EQUALITY_KERNELS(prefix, suffix, ...) \
	{prefix##EQ##suffix, .variant = GV_EQ, __VA_ARGS__}, \
	{prefix##NE##suffix, .variant = GV_NE, __VA_ARGS__}
#define GV_ORDERING_KERNELS(prefix, suffix, ...) \
	GV_EQUALITY_KERNELS(prefix, suffix, __VA_ARGS__), \
	{prefix##LT##suffix, .variant = GV_LT, __VA_ARGS__}, \
	{prefix##LE##suffix, .variant = GV_LE, __VA_ARGS__}, \
	{prefix##GT##suffix, .variant = GV_GT, __VA_ARGS__}, \
	{prefix##GE##suffix, .variant = GV_GE, __VA_ARGS__}
/* clang-format on */

extern const GvCallKernel gv_compare_kernels[];

#endif /* GV_KERNELS_COMPARE_H */
