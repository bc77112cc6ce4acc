/*
 * ordered.c
 *		Aggregates that need their group's rows in order.
 *
 * Their arguments are only collected (sort/sorter.c), and all the rest waits until
 * the group is handed out.  So, as under the server's sorted plan, just one group has
 * a transition value at a time, however large that is.
 *
 * The server's percentiles and mode read the sorter themselves (ranks.c).  Any other
 * aggregate has its rows replayed to its transition function.  An ordered-set one
 * gets them as they came, since it does its own sorting.
 *
 * The order is always taken from the Aggref.  If the planner marked it "presorted",
 * that was for a Sort which is no longer there.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "accum/generic.h"
#include "accum/ordered.h"
#include "accum/support.h"

GvOrdered *
gv_ordered_create(AggState *aggstate, int transno)
{
	AggStatePerTrans pertrans = &aggstate->pertrans[transno];
	const Aggref *aggref = pertrans->aggref;
	GvOrdered *ordered = palloc(sizeof(GvOrdered));
	List *clauses = aggref->aggdistinct != NIL ? aggref->aggdistinct : aggref->aggorder;
	bool only_modes = true;

	*ordered = (GvOrdered){.ranks = true};
	for (int aggno = 0; aggno < aggstate->numaggs; aggno++)
	{
		AggStatePerAgg peragg = &aggstate->peragg[aggno];

		if (peragg->transno != transno)
			continue;
		ordered->aggnos = lappend_int(ordered->aggnos, aggno);
		ordered->ranks &= gv_is_rank_aggregate(peragg->aggref);
		only_modes &= peragg->finalfn_oid == F_MODE_FINAL;
	}

	if (ordered->ranks)
	{
		int16 typlen;
		bool byval;

		get_typlenbyvalalign(exprType((Node *) linitial_node(TargetEntry, aggref->args)->expr),
							 &typlen, &byval, &ordered->typalign);
	}
	else if (AGGKIND_IS_ORDERED_SET(aggref->aggkind))
		clauses = NIL;

	if (ordered->ranks || pertrans->transfn.fn_strict)
		ordered->strict_args = pertrans->numTransInputs;
	ordered->format =
		gv_row_format_create(aggref->args, clauses, ordered->strict_args < pertrans->numInputs,
							 ordered->ranks ? only_modes : aggref->aggdistinct != NIL);
	return ordered;
}

static inline void
count_row(GvAccumulator *acc, void *state, const GvColumn *args, int row)
{
	(*(int64 *) state)++;
}

static void
collect(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	gv_fold(acc, args, rows, 1, count_row, GV_STATE(int64));
	gv_sorter_add(acc->sorter, acc->common->ids, acc->common->ngroups, args, rows);
}

const GvAggKernel gv_collector = {
	.size = sizeof(int64),
	.update = collect,
};

NullableDatum
gv_ordered_state(GvAccumulator *acc, uint32 group)
{
	AggState *aggstate = acc->common->aggstate;
	AggStatePerTrans pertrans = acc->pertrans;
	bool distinct = pertrans->aggref->aggdistinct != NIL;
	MemoryContext state_memory = gv_enter_aggregate(acc);
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));
	NullableDatum values[FUNC_MAX_ARGS];
	GvGenericState state = {0};

	gv_generic_start(&state, pertrans, state_memory);
	gv_sorter_open_group(acc->sorter, group, GV_ALL_PLACES);
	aggstate->curpertrans = pertrans;
	while ((distinct ? gv_sorter_next_distinct(acc->sorter, values)
					 : gv_sorter_next(acc->sorter, values)) > 0)
	{
		CHECK_FOR_INTERRUPTS();
		for (int arg = 0; arg < pertrans->numTransInputs; arg++)
			pertrans->transfn_fcinfo->args[1 + arg] = values[arg];
		gv_generic_advance(aggstate, pertrans, &state, state_memory);
		MemoryContextSwitchTo(gv_row_memory(acc));
		gv_reset_row_memory(acc);
	}
	aggstate->curpertrans = NULL;
	MemoryContextSwitchTo(caller_memory);
	gv_reset_row_memory(acc);
	return (NullableDatum){.value = state.value, .isnull = state.isnull};
}
