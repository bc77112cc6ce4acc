/*
 * probe.h
 *		Pairing one batch of outer rows with the records that have their keys.
 *
 *		gv_probe_start(probe, table, columns, nrows, ...);
 *		while (gv_probe_next(probe, most))
 *			use probe->pairs, and set probe->matched for the rows that did;
 *
 * A row may have any number of records, so each call goes on where the last stopped.
 */
#ifndef GV_JOIN_PROBE_H
#define GV_JOIN_PROBE_H

#include "join/table.h"

/* Pair i is row outer[i] and record inner.records[i].  Rows without a match lack one side. */
typedef struct GvPairs
{
	uint16 *outer;
	GvRecordList inner; /* which has the count */
	uint32 *handles;	/* of those records, if they are candidates */
	bool in_step;		/* outer[i] is i */
} GvPairs;

/* How many of a row's records to take before the caller says whether it has matched. */
typedef enum GvProbeDepth
{
	GV_PROBE_ALL,	  /* every match is wanted */
	GV_PROBE_GROWING, /* only the first is; looking further does no harm */
	GV_PROBE_ONE,	  /* only the first is, and a further pair might raise an error */
} GvProbeDepth;

typedef struct GvProbe
{
	GvProbeDepth policy;
	GvJoinTable *table;
	const GvColumn *const *columns;
	GvPairs pairs;

	GvRows present; /* the rows that have no NULL key */
	uint64 *hashes; /* by row; set for those unless the table is direct */
	bool *matched;	/* by row */

	/* A round takes "depth" records from each active row's chain. */
	uint32 *chains; /* by row: what is left of it */
	uint16 *active;
	int nactive;
	int position;
	int nsurvivors; /* the rows before "position" that go on to the next round */
	int depth;

	uint16 *present_buffer;
	GvColumn *keys[GV_NSIDES];
} GvProbe;

/* Allocates in the current memory context. */
extern GvProbe *gv_probe_create(GvProbeDepth policy, int capacity);

/* Begins on rows 0 .. nrows - 1, none of which has matched. */
extern void gv_probe_start(GvProbe *probe, GvJoinTable *table, const GvColumn *const *columns,
						   int nrows);

/* Finds up to "most" pairs with equal keys, perhaps none.  Returns false at the end. */
extern bool gv_probe_next(GvProbe *probe, int most);

/* Narrows the pairs to those selected, and renumbers them. */
extern void gv_pairs_keep(GvPairs *pairs, GvRows kept);

/* Returns a column of the outer batch by pair, in "buffer" unless it already is.  It has no
 * codes unless "buffer" has room. */
extern const GvColumn *gv_pairs_outer_column(const GvPairs *pairs, const GvColumn *column,
											 GvColumn *buffer);

#endif /* GV_JOIN_PROBE_H */
