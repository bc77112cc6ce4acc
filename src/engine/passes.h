/*
 * passes.h
 *		The steps that the engine's serial and parallel schedules are made of.
 */
#ifndef GV_PASSES_H
#define GV_PASSES_H

#include "engine/engine.h"

/* Private to this folder. */
struct GvEngine
{
	GvWorkspace workspace;
	Size held_back; /* of the node's memory, from the workspace's budget */
	GvInputs inputs;
	List *specs; /* of GvTableSpec, the grouping sets' first */
	int nsets;
	int ntables;
	GvTable **tables; /* by spec; NULL while not needed */
	List **pending;	  /* by spec: spilled partitions that await their pass */
	const GvColumn **feed_columns;

	GvExchange *exchange; /* NULL unless other processes take part */
	int64 exchange_disk;

	bool started;
	bool input_ended;
	bool spilled;
	int next_set; /* the next whose first pass is to be handed out */
	GvRows rest;  /* when streaming, the part of the batch that is still to be consumed */
	GvEngineStats stats;
};

/* Makes table t exist, empty and ready for a pass. */
extern GvTable *gv_begin_pass(GvEngine *engine, int t, int level, double expected_rows);

/* Queues whatever table t has spilled. */
extern void gv_end_pass(GvEngine *engine, int t);

/* Frees the tables first .. last - 1, except "keep", which may be GV_NO_TABLE. */
extern void gv_drop_tables(GvEngine *engine, int first, int last, int keep);

/* The columns of the current batch that table t takes. */
extern const GvColumn *const *gv_input_columns(GvEngine *engine, int t);

/* Feeds every table with all the input that is left. */
extern void gv_consume_input(GvEngine *engine);

/* Aggregates one of table t's spilled partitions, of which there must be one. */
extern GvTable *gv_pass_over_spill(GvEngine *engine, int t);

/* Runs a DISTINCT argument's spilled partitions, freeing the other arguments' tables. */
extern void gv_drain_distinct(GvEngine *engine, int t);

/* Sends this process's share of the input through the exchange. */
extern void gv_parallel_send(GvEngine *engine);

/* Aggregates a partition of the exchange, and returns its table; or NULL if none is left. */
extern GvTable *gv_parallel_receive(GvEngine *engine);

#endif /* GV_PASSES_H */
