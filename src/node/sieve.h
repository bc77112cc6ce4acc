/*
 * sieve.h
 *		The GroupValuesScan node, which filters a heap scan a page at a time.
 *
 * It is a CustomScan whose left child is the scan, and whose target list repeats that one's.
 */
#ifndef GV_NODE_SIEVE_H
#define GV_NODE_SIEVE_H

#include "nodes/extensible.h"

extern const CustomScanMethods gv_sieve_methods;

#endif /* GV_NODE_SIEVE_H */
