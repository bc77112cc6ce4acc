/*
 * engine.h
 *		Runs an aggregation, and hands out its groups a tableful at a time.
 *
 *		while ((table = gv_engine_next(engine)) != NULL)
 *			emit the groups 0 .. table->groups->ngroups - 1;
 */
#ifndef GV_ENGINE_H
#define GV_ENGINE_H

#include "engine/table.h"
#include "exchange/exchange.h"

typedef struct GvEngineStats
{
	int64 batches; /* passes over the input or a spilled partition; 0 if it never ran */
	int64 peak_memory;
	int64 peak_disk;
} GvEngineStats;

typedef struct GvEngine
{
	GvWorkspace workspace;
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
} GvEngine;

/* Lives in a memory context of its own, under the current one.  Reads nothing yet. */
extern GvEngine *gv_engine_create(const GvAggregation *aggregation);
extern void gv_engine_destroy(GvEngine *engine);

/* The next table of finished groups, which lasts until the next call; or NULL. */
extern GvTable *gv_engine_next(GvEngine *engine);

/* Starts handing out the same groups again, if they are all still in memory. */
extern bool gv_engine_rewind(GvEngine *engine);

/* Forgets everything, for new input.  The caller rescans the child. */
extern void gv_engine_rescan(GvEngine *engine);

extern GvEngineStats gv_engine_stats(GvEngine *engine);

/* The shape of the exchange that this engine needs, if several processes run it. */
extern GvExchangeShape gv_engine_exchange_shape(const GvEngine *engine, int nparticipants);

#endif /* GV_ENGINE_H */
