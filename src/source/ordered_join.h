/*
 * ordered_join.h
 *		What nested loops and merge joins share: rows come out in the outer side's order.
 *
 * The join method works through one batch of outer rows at a time, and finds pairs
 * in the server's order.  Here they are put to the join's conditions, and an outer
 * row without a match is returned in its place among them.
 *
 * A right join is run as the left join of its sides exchanged.  "Outer" and "inner"
 * mean the sides as they are run, except in gv_planned_side().
 */
#ifndef GV_ORDERED_JOIN_H
#define GV_ORDERED_JOIN_H

#include "base/refusal.h"
#include "source/join_output.h"

/* Row numbers in each side's current columns. */
typedef struct GvRowPairs
{
	uint16 *rows[GV_NSIDES];
	int count;
} GvRowPairs;

typedef struct GvOrderedJoin GvOrderedJoin;

/*
 * Adds up to limit.rows pairs to "found", which is empty, and moves "settled" on.
 * Everything found or settled before has been returned, so either side's columns
 * may be replaced.  Returns false at the end.
 */
typedef bool (*GvFindPairs)(GvOrderedJoin *join, GvBatchLimit limit);

/* Each method's struct begins with this. */
struct GvOrderedJoin
{
	GvSource source;
	JoinState *node;
	GvJoinOutput *output;
	GvFindPairs find;
	bool prefiltered; /* the method applies the join filter itself */
	bool exchanged;
	bool fills_outer;
	bool first_match_only;
	bool returns_matches;

	/* The method keeps these up. */
	const GvColumn *const *columns[GV_NSIDES];
	Size row_bytes[GV_NSIDES]; /* of by-reference values, on average */
	GvRowPairs found;
	int settled; /* no more pairs will be found for the outer rows before this one */

	int next_pair;	/* of those found */
	int next_outer; /* the first outer row that has been neither matched nor passed over */
	GvRowPairs returned;
	GvRowPairs *fetched; /* one of the two lists */
	bool done;
};

extern bool gv_join_is_exchanged(const Join *plan);
extern bool gv_join_fills_outer(const Join *plan);
extern bool gv_join_stops_at_first_match(const Join *plan);

/* The part of a kind's check that both methods need. */
extern GvRefusal gv_check_ordered_join(const Join *plan, const GvInputRules *rules);

/* Allocates a zeroed struct that begins with a GvOrderedJoin, and compiles its conditions. */
extern void *gv_ordered_join_alloc(Size size, const GvSourceMethods *methods, GvFindPairs find,
								   PlanState *node, GvWanted wanted, GvSourceContext *context);

/* What the conditions and the target list read of one side. */
extern GvWanted gv_ordered_join_needs(const GvOrderedJoin *join, GvSide side);

/* Reads one side's next batch into "columns", and returns the number of rows. */
extern int gv_ordered_join_read(GvOrderedJoin *join, GvSide side, GvSource *input,
								GvBatchLimit limit);

/* These are the source's methods, or a part of them. */
extern void gv_ordered_join_open(GvSource *source);
extern int gv_ordered_join_next(GvSource *source, GvBatchLimit limit);
extern void gv_ordered_join_rescan(GvSource *source);
extern void gv_ordered_join_release(GvSource *source);
extern void gv_ordered_join_describe(GvSource *source, GvSourceInfo *info);

/* Maps a side as it is run to that side in the plan, and back. */
static inline GvSide
gv_planned_side(bool exchanged, GvSide side)
{
	return (side == GV_OUTER) != exchanged ? GV_OUTER : GV_INNER;
}

static inline void
gv_add_pair(GvRowPairs *pairs, int outer, int inner)
{
	pairs->rows[GV_OUTER][pairs->count] = outer;
	pairs->rows[GV_INNER][pairs->count++] = inner;
}

#endif /* GV_ORDERED_JOIN_H */
