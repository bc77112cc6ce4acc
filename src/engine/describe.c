/*
 * describe.c
 *		What the engine tells EXPLAIN.
 */
#include "postgres.h"

#include "executor/nodeAgg.h"

#include "engine/passes.h"

GvEngineStats
gv_engine_stats(const GvEngine *engine)
{
	GvEngineStats stats = engine->stats;
	const GvSortSpace *sorting = &engine->workspace.sort_space;

	stats.peak_memory = (int64) (engine->workspace.budget.peak + sorting->budget.peak);
	stats.peak_disk =
		gv_peak_disk(engine) + sorting->peak_disk + engine->workspace.shelf_space.peak_disk;
	stats.counters = *engine->workspace.aggregation->counters;
	return stats;
}

List *
gv_engine_store_names(const GvEngine *engine)
{
	const GvTablesSpec *spec = &engine->workspace.spec;
	List *names = NIL;

	for (int t = 0; t < spec->nsets; t++)
		names = lappend(names, pstrdup(gv_groups_store_name(&spec->tables[t].groups)));
	return names;
}

List *
gv_engine_generic_keys(const GvEngine *engine)
{
	const GvWorkspace *workspace = &engine->workspace;
	List *exprs = NIL;

	for (int t = 0; t < workspace->spec.ntables; t++)
	{
		const GvTableSpec *spec = &workspace->spec.tables[t];
		const int *inputs = spec->feeds[GV_FEED_INPUT].inputs;

		for (int k = 0; k < spec->groups.nkeys; k++)
		{
			if (spec->groups.keys[k].kind == &gv_key_generic)
				exprs = lappend(exprs, gv_input(&workspace->inputs, inputs[k])->expr);
		}
	}
	return exprs;
}

List *
gv_engine_generic_aggregates(const GvEngine *engine)
{
	const AggState *aggstate = engine->workspace.aggregation->aggstate;
	List *aggrefs = NIL;

	for (int aggno = 0; aggno < aggstate->numaggs; aggno++)
	{
		AggStatePerAgg peragg = &aggstate->peragg[aggno];

		if (peragg->aggref != NULL &&
			!gv_states_traits(engine->workspace.states, peragg->transno).kernel)
			aggrefs = lappend(aggrefs, peragg->aggref);
	}
	return aggrefs;
}

List *
gv_engine_generic_exprs(const GvEngine *engine)
{
	return gv_outputs_generic_exprs(engine->workspace.inputs.outputs);
}
