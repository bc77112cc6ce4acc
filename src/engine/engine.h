/*
 * engine.h
 *		Runs an aggregation, and hands out its groups a tableful at a time.
 *
 *		while ((table = gv_engine_next(engine)) != NULL)
 *			emit what gv_table_groups() selects of the ids 0 .. table->groups->ngroups - 1;
 */
#ifndef GV_ENGINE_H
#define GV_ENGINE_H

#include "engine/roles.h"
#include "exchange/exchange.h"

typedef struct GvEngineStats
{
	int64 batches; /* passes over the input or a spilled partition; 0 if it never ran */
	int64 peak_memory;
	int64 peak_disk;
	GvCounters counters;
} GvEngineStats;

typedef struct GvEngine GvEngine;

/*
 * Call while the executor starts: this reads the catalogs and checks privileges,
 * and nothing else here does.  It reads no row yet.  The engine lives in a memory
 * context of its own, under the current one.
 */
extern GvEngine *gv_engine_create(const GvAggregation *aggregation);
extern void gv_engine_destroy(GvEngine *engine);

/* The next table of finished groups, which lasts until the next call; or NULL. */
extern GvTable *gv_engine_next(GvEngine *engine);

/* Starts handing out the same groups again, if they are all still in memory. */
extern bool gv_engine_rewind(GvEngine *engine);

/* Forgets everything, for new input.  The caller rescans the child. */
extern void gv_engine_rescan(GvEngine *engine);

/* The most rows in a batch. */
extern int gv_engine_capacity(const GvEngine *engine);

/* What is allocated under this budget's context counts as the node's memory. */
extern GvBudget *gv_engine_budget(GvEngine *engine);

/* What the caller may take while it has a table, however full: no tape is being written. */
extern Size gv_engine_output_bytes(const GvEngine *engine);

extern GvSource *gv_engine_source(const GvEngine *engine);

/* The shape of the exchange that this engine needs, if several processes run it. */
extern GvExchangeShape gv_engine_exchange_shape(const GvEngine *engine, int nparticipants);

/* While attached, the engine shares its work with the other processes that are. */
extern void gv_engine_attach_exchange(GvEngine *engine, GvExchangeShared *shared);
extern void gv_engine_detach_exchange(GvEngine *engine);

/* For EXPLAIN. */
extern GvEngineStats gv_engine_stats(const GvEngine *engine);

/* The name of each grouping set's key store. */
extern List *gv_engine_store_names(const GvEngine *engine);

/* The keys, Aggrefs and sub-expressions that have no kernel.  Some may be repeated. */
extern List *gv_engine_generic_keys(const GvEngine *engine);
extern List *gv_engine_generic_aggregates(const GvEngine *engine);
extern List *gv_engine_generic_exprs(const GvEngine *engine);

#endif /* GV_ENGINE_H */
