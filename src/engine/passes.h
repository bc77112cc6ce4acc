/*
 * passes.h
 *		The engine's state, and the steps that its serial and parallel schedules are
 *		made of.  Private to this folder.
 */
#ifndef GV_PASSES_H
#define GV_PASSES_H

#include "engine/backlog.h"
#include "engine/engine.h"
#include "engine/replay.h"

/* See engine.c. */
typedef enum GvPhase
{
	GV_PHASE_IDLE,
	GV_PHASE_STREAMING,
	GV_PHASE_FIRST_TABLES,
	GV_PHASE_LEFTOVERS,
} GvPhase;

struct GvEngine
{
	GvWorkspace workspace;
	GvTable **tables; /* by spec; NULL while not needed */
	const GvColumn **feed_columns;

	GvPhase phase;
	int next_set; /* the next whose first table is to be handed out */

	/* What waits for a later pass. */
	bool spilled;
	List **pending;		/* by spec: partitions */
	GvBacklog *backlog; /* these two are made at first use */
	GvReplay *replay;
	double load; /* of the tables whose passes have ended, since it was zeroed */

	/* While streaming: the part of the batch that is still to be consumed. */
	GvRows rest;
	uint16 *rest_buffer;
	int last_cluster; /* the row at which the batch's last group begins, or -1 */

	GvExchange *exchange; /* NULL unless other processes take part */
	Bitmapset *by_value;  /* the sets whose DISTINCT values were filtered apart from them */
	GvEngineStats stats;
};

/* Makes table t exist, empty and ready for a pass. */
extern GvTable *gv_begin_pass(GvEngine *engine, int t, int level, double expected_rows);

/* The same after the first pass.  The other tables of its role must be done with, and go. */
extern void gv_begin_later_pass(GvEngine *engine, int t, int level, double expected_rows);

/* Queues whatever table t has spilled. */
extern void gv_end_pass(GvEngine *engine, int t);

/* The same for a later pass, which also finishes the filters that it brought. */
extern void gv_end_later_pass(GvEngine *engine, int t);

/* Do table t's passes include its filters? */
extern bool gv_brings_filters(const GvEngine *engine, int t);

/* Frees the tables first .. last - 1, except "keep", which may be GV_NO_TABLE. */
extern void gv_drop_tables(GvEngine *engine, int first, int last, int keep);
extern void gv_drop_filters(GvEngine *engine);

/* The columns of the current batch that table t takes. */
extern const GvColumn *const *gv_input_columns(GvEngine *engine, int t);

/* Feeds every table with all the input that is left. */
extern void gv_consume_input(GvEngine *engine);

/* Runs the serial first pass, up to the point where the sets' tables are finished. */
extern void gv_pass_over_input(GvEngine *engine);

/* Feeds table t with one feed of a partition. */
extern void gv_consume_stream(GvEngine *engine, int t, int feed, GvBlockStream *stream);

/* Sends one feed of a partition of filter t on to its set's partitions, unfiltered. */
extern void gv_forward_stream(GvEngine *engine, int t, int feed, GvBlockStream *stream);

/* Feeds table t with the slice of the backlog that has been begun. */
extern void gv_consume_slice(GvEngine *engine, int t);

/* Runs a pass over some of the rows that table t has refused.  Returns false if none wait. */
extern bool gv_pass_over_leftovers(GvEngine *engine, int t);

/* Runs passes over all of a filter's leftovers. */
extern void gv_drain_filter(GvEngine *engine, int t);

/* The most that this process's files have taken. */
extern int64 gv_peak_disk(const GvEngine *engine);

/* Forgets whatever waits, and deletes its files. */
extern void gv_drop_leftovers(GvEngine *engine);

/* Sends this process's share of the input through the exchange. */
extern void gv_parallel_send(GvEngine *engine);

/* Aggregates a partition of the exchange, and returns its table; or NULL if none is left. */
extern GvTable *gv_parallel_receive(GvEngine *engine);

#endif /* GV_PASSES_H */
