/*
 * join.h
 *		A hash join of two streams of batches.
 *
 *		gv_join_build(join);
 *		while (gv_join_next(join, most, &null_side))
 *			if (null_side == GV_NO_SIDE)
 *				narrow the pairs by any further condition;
 *				gv_join_confirm(join);
 *			return the pairs;
 *
 * join.c walks through the whole protocol.
 */
#ifndef GV_JOIN_H
#define GV_JOIN_H

#include "base/counters.h"
#include "exchange/exchange.h"
#include "join/probe.h"
#include "join/spill.h"

/* Gives a side's next batch, keys first, and returns its number of rows: none at the end. */
typedef int (*GvReadSide)(void *reader, GvSide side, const GvColumn *const **columns);

typedef struct GvJoinSpec
{
	GvJoinKeys keys;
	GvLayout layouts[GV_NSIDES];
	GvReadSide read;
	void *reader;

	bool fills[GV_NSIDES]; /* returns that side's rows that have no match */
	bool returns_matches;
	bool first_match[GV_NSIDES]; /* that side's rows are done with at their first */
	bool condition_may_fail;

	double expected_rows; /* of the inner side, over all processes */
	double expected_bytes;
	int capacity;
	Size limit; /* for each process */
	GvCounters *counters;
} GvJoinSpec;

typedef enum GvJoinState
{
	GV_JOIN_UNBUILT,
	GV_JOIN_DEALING,
	GV_JOIN_NEEDS_OUTER,
	GV_JOIN_MATCHING,
	GV_JOIN_FILLING_OUTER,
	GV_JOIN_FILLING_INNER,
	GV_JOIN_NEEDS_PASS,
	GV_JOIN_DONE,
} GvJoinState;

/* Over all builds, for EXPLAIN. */
typedef struct GvJoinStats
{
	int64 nslots;
	int64 npasses;
	Size peak_bytes;
} GvJoinStats;

typedef struct GvJoin
{
	GvJoinSpec spec;
	EState *estate;
	GvRecordFormat format;
	GvLayout stored[GV_NSIDES]; /* on disk, where outer rows may say if they have matched */
	MemoryContext context;		/* for the table, which is not the aggregation's memory */
	GvJoinState state;
	GvJoinStats stats;

	GvJoinTable *table;
	GvJoinTableHeader header; /* of a private one */
	bool whole;				  /* it is private, and has every inner row */
	int64 rows_built;		  /* that this process has read from the inner side */
	bool saw_outer_key;
	int64 npasses;
	uint64 nspread; /* a source of hashes for NULL keys */

	/* The pass under way.  The first reads the two sides themselves, and has no streams. */
	int level;
	double pass_rows;
	GvBlockStream *streams[GV_NSIDES];
	GvJoinPass *passes[GV_NSIDES];
	int partition;		  /* of the exchange, if that is where the rows are */
	bool inner_continues; /* the next pass goes on with this one's inner stream */
	GvJoinSpill spill;

	/* Only if the processes share the join. */
	struct GvJoinShared *shared;
	GvExchange *exchange;
	GvExchangeStep step;

	/* Working memory, from gv_join_open(). */
	MemoryContext working;
	GvBlockReader *readers[GV_NSIDES];
	const GvColumn *const *columns[GV_NSIDES];
	GvRows unloaded; /* of the inner batch */
	uint64 *hashes;	 /* by row of it */
	uint16 *unloaded_buffer;
	GvProbe *probe;
	int nouter;
	GvRows unmatched; /* of the outer batch */
	uint16 *unmatched_buffer;
	GvColumn *matched; /* for writing with outer rows; made at first use */
	GvStoreScan fill;
} GvJoin;

/* Reads no row, and allocates little.  The table will live under the query's memory. */
extern GvJoin *gv_join_create(const GvJoinSpec *spec, EState *estate);

/* Allocates working memory in the current context, which must last while rows are read. */
extern void gv_join_open(GvJoin *join);

/* Reads the inner side.  If that proves the result empty, the outer will not be read. */
extern void gv_join_build(GvJoin *join);

/*
 * Leaves up to "most" pairs, perhaps none, in join->probe->pairs.  They are candidates
 * with equal keys, or else rows whose *null_side has no match.  Returns false at the end.
 */
extern bool gv_join_next(GvJoin *join, int most, GvSide *null_side);

/* Takes the candidates that are left as matches, and narrows them to those it returns. */
extern void gv_join_confirm(GvJoin *join);

/* After a build or a rewind: is every inner row in the table? */
extern bool gv_join_can_select(const GvJoin *join);

/* If so, narrows outer rows to those that may have a match. */
extern GvRows gv_join_select(const GvJoin *join, const GvColumn *const *keys, GvRows rows,
							 uint16 *buffer);

/* Starts on new outer rows with the same table, if it is whole. */
extern bool gv_join_rewind(GvJoin *join);

/* Frees the table and the files.  It touches no shared memory. */
extern void gv_join_reset(GvJoin *join);

#endif /* GV_JOIN_H */
