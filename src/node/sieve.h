/*
 * sieve.h
 *		The GroupValuesScan node, which filters a heap scan a page at a time.
 *
 * It is a CustomScan whose left child is the scan, and whose target list repeats that one's.
 */
#ifndef GV_NODE_SIEVE_H
#define GV_NODE_SIEVE_H

#include "nodes/extensible.h"

#include "source/source.h"

extern const CustomScanMethods gv_sieve_methods;

static inline bool
gv_is_sieve(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &gv_sieve_methods;
}

/* NULL if the scan runs by itself after all. */
extern GvSource *gv_sieve_source(const PlanState *state);

#endif /* GV_NODE_SIEVE_H */
