/*
 * results.c
 *		From states to final values, partial states, and exported columns.
 *
 * The general way to a result is the server's: obtain the transition value, then
 * call the final or the serialization function.  That serves any final function
 * a user puts on a builtin state.  Two quicker ways cover the common aggregates:
 * a state that is its own result, and a kernel's shortcut for a final function
 * that it knows.
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"

#include "accum/ordered.h"
#include "accum/records.h"
#include "accum/registry.h"
#include "accum/support.h"

static inline void *
state_of_group(const GvStates *states, const GvTransition *transition, uint32 group)
{
	Assert(group < states->common.ngroups);
	return gv_array_at(&states->records, group) + transition->acc.offset;
}

static inline bool
some_are_null(const GvStates *states, const GvTransition *transition)
{
	return transition->bitmap != GV_NO_BITMAP && transition->nfilled < states->common.ngroups;
}

/* Reads a state that is a bare Datum. */
static inline NullableDatum
datum_state(const GvStates *states, const GvTransition *transition, uint32 group)
{
	if (some_are_null(states, transition) &&
		!(*gv_filled_word(&states->filled, transition->bitmap, group) & gv_filled_bit(group)))
		return GV_NULL_RESULT;
	return gv_result(*(Datum *) state_of_group(states, transition, group));
}

/* Several readers may share a state or a result, so none may change it. */
static inline NullableDatum
read_only(NullableDatum datum, int16 typlen)
{
	datum.value = MakeExpandedObjectReadOnly(datum.value, datum.isnull, typlen);
	return datum;
}

static NullableDatum
invoke(FunctionCallInfo fcinfo)
{
	Datum value = FunctionCallInvoke(fcinfo);

	return (NullableDatum){.value = value, .isnull = fcinfo->isnull};
}

static NullableDatum
direct_argument(AggState *aggstate, AggStatePerAgg peragg, int number)
{
	NullableDatum datum;

	datum.value = ExecEvalExpr(list_nth(peragg->aggdirectargs, number),
							   aggstate->ss.ps.ps_ExprContext, &datum.isnull);
	return datum;
}

static NullableDatum
call_finalfn(GvAccumulator *acc, AggStatePerAgg peragg, NullableDatum state)
{
	LOCAL_FCINFO(fcinfo, FUNC_MAX_ARGS);
	AggState *aggstate = acc->common->aggstate;
	bool any_null = state.isnull;

	InitFunctionCallInfoData(*fcinfo, &peragg->finalfn, peragg->numFinalArgs,
							 acc->pertrans->aggCollation, (Node *) aggstate, NULL);
	fcinfo->args[0] = state;

	/* Direct arguments come first.  Any others are there to resolve polymorphic types. */
	for (int arg = 1; arg < peragg->numFinalArgs; arg++)
	{
		fcinfo->args[arg] = arg <= list_length(peragg->aggdirectargs)
								? direct_argument(aggstate, peragg, arg - 1)
								: GV_NULL_RESULT;
		any_null |= fcinfo->args[arg].isnull;
	}
	if (peragg->finalfn.fn_strict && any_null)
		return GV_NULL_RESULT;

	gv_enter_aggregate(acc);
	aggstate->curperagg = peragg;

	NullableDatum result = invoke(fcinfo);

	aggstate->curperagg = NULL;
	return read_only(result, peragg->resulttypeLen);
}

static NullableDatum
call_serialfn(GvAccumulator *acc, AggStatePerAgg peragg, NullableDatum state)
{
	FunctionCallInfo fcinfo = acc->pertrans->serialfn_fcinfo;

	if (acc->pertrans->serialfn.fn_strict && state.isnull)
		return GV_NULL_RESULT;

	fcinfo->args[0] = state;
	fcinfo->isnull = false;
	gv_enter_aggregate(acc);
	return read_only(invoke(fcinfo), peragg->resulttypeLen);
}

/* "state" is the server's transition value. */
static NullableDatum
finish_state(GvAccumulator *acc, AggStatePerAgg peragg, NullableDatum state)
{
	state = read_only(state, acc->pertrans->transtypeLen);
	if (OidIsValid(acc->pertrans->serialfn_oid))
		return call_serialfn(acc, peragg, state);
	if (OidIsValid(peragg->finalfn_oid))
		return call_finalfn(acc, peragg, state);

	/* With no function to take them, the server still evaluates these. */
	for (int arg = 0; arg < list_length(peragg->aggdirectargs); arg++)
		direct_argument(acc->common->aggstate, peragg, arg);
	return state;
}

static NullableDatum
general_result(GvStates *states, const GvFinalizer *finalizer, uint32 group)
{
	GvTransition *transition = finalizer->transition;
	GvAccumulator *acc = &transition->acc;
	const GvAggKernel *kernel = acc->kernel;
	bool wants_serialized = OidIsValid(acc->pertrans->serialfn_oid);
	NullableDatum state;

	CHECK_FOR_INTERRUPTS();
	if (kernel->transition_value != NULL)
		state = kernel->transition_value(acc, state_of_group(states, transition, group));
	else
		state = datum_state(states, transition, group);

	if (kernel->deserialize != NULL)
	{
		if (wants_serialized)
			return state;
		if (!state.isnull)
			state.value = gv_call_support(acc, kernel->deserialize, state.value, (Datum) 0);
	}
	return finish_state(acc, finalizer->peragg, state);
}

static inline NullableDatum
result_of(GvStates *states, const GvFinalizer *finalizer, uint32 group)
{
	GvTransition *transition = finalizer->transition;

	if (finalizer->verbatim)
		return datum_state(states, transition, group);
	if (finalizer->shortcut != NULL)
		return finalizer->shortcut(&transition->acc, state_of_group(states, transition, group));
	return general_result(states, finalizer, group);
}

/* Computes all the aggregates that share a state whose rows were collected. */
static void
finalize_ordered(GvStates *states, GvTransition *transition, uint32 group, Datum *values,
				 bool *nulls)
{
	GvAccumulator *acc = &transition->acc;
	ListCell *cell;

	if (acc->ordered->ranks)
	{
		gv_ranks_finalize(acc, group, *(int64 *) state_of_group(states, transition, group),
						  values, nulls);
		return;
	}

	NullableDatum state = gv_ordered_state(acc, group);

	foreach(cell, acc->ordered->aggnos)
	{
		int aggno = lfirst_int(cell);
		NullableDatum result = finish_state(acc, states->finalizers[aggno].peragg, state);

		values[aggno] = result.value;
		nulls[aggno] = result.isnull;
	}
}

void
gv_states_finalize(GvStates *states, uint32 group, Datum *values, bool *nulls)
{
	if (states->common.group_context != NULL)
		ReScanExprContext(states->common.group_context);

	for (int aggno = 0; aggno < states->nfinalizers; aggno++)
	{
		GvTransition *transition = states->finalizers[aggno].transition;

		if (unlikely(transition->acc.ordered != NULL))
		{
			if (aggno == linitial_int(transition->acc.ordered->aggnos))
				finalize_ordered(states, transition, group, values, nulls);
			continue;
		}

		NullableDatum result = result_of(states, &states->finalizers[aggno], group);

		values[aggno] = result.value;
		nulls[aggno] = result.isnull;
	}
}

static bool
finalizer_cannot_fail(const GvFinalizer *finalizer)
{
	const GvAccumulator *acc = &finalizer->transition->acc;
	bool is_kernel = acc->kernel != &gv_generic_accumulator;

	if (acc->may_fail || acc->ordered != NULL)
		return false;
	if (!OidIsValid(finalizer->peragg->finalfn_oid))
		return is_kernel || !OidIsValid(acc->pertrans->serialfn_oid);

	/* The builtin final functions of the kernels' states raise no errors. */
	return is_kernel && finalizer->peragg->aggref->aggfnoid < FirstGenbkiObjectId;
}

bool
gv_states_cannot_fail(const GvStates *states)
{
	for (int aggno = 0; aggno < states->nfinalizers; aggno++)
	{
		if (!finalizer_cannot_fail(&states->finalizers[aggno]))
			return false;
	}
	return true;
}

/* The size of a state that is not in its record, as a value.  Leaves litter. */
static Size
value_bytes(GvStates *states, GvTransition *transition, uint32 group)
{
	GvAccumulator *acc = &transition->acc;
	void *state = state_of_group(states, transition, group);
	NullableDatum datum = GV_NULL_RESULT;
	int typlen = -1;

	if (acc->kernel->flatten != NULL)
		datum = acc->kernel->flatten(acc, state);
	else if (transition->unbounded && !acc->pertrans->transtypeByVal)
	{
		datum = acc->kernel->transition_value(acc, state);
		typlen = acc->pertrans->transtypeLen;
	}
	return datum.isnull ? 0 : datumGetSize(datum.value, false, typlen);
}

int
gv_states_fitting(GvStates *states, uint32 first, int count, Size bytes)
{
	if (gv_states_outside_bytes(states) <= bytes && !gv_states_shelved(states))
		return count;

	const GvAccumulator *any = &states->transitions[0].acc;
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(any));
	Size total = 0;
	int fitting = 0;

	for (; fitting < count && total <= bytes; fitting++)
	{
		for (int transno = 0; transno < states->ntransitions; transno++)
			total += value_bytes(states, &states->transitions[transno], first + fitting);
		gv_reset_row_memory(any);
	}
	MemoryContextSwitchTo(caller_memory);
	return fitting;
}

static inline void
store(GvColumn *column, int row, NullableDatum datum)
{
	column->values[row] = datum.value;
	column->nulls[row] = datum.isnull;
	column->has_nulls |= datum.isnull;
}

static void
read_datum_states(const GvStates *states, const GvTransition *transition, uint32 first,
				  GvRows rows, GvColumn *column)
{
	const GvArray records = states->records;
	Size offset = transition->acc.offset;
	Datum *values = column->values;

	column->has_nulls = false;
	if (some_are_null(states, transition))
	{
		for (int i = 0; i < rows.count; i++)
			store(column, rows.index[i],
				  datum_state(states, transition, first + rows.index[i]));
		return;
	}

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		values[row] = *(Datum *) (gv_array_at(&records, first + row) + offset);
	}
}

void
gv_states_finalize_column(GvStates *states, int aggno, uint32 first, GvRows rows,
						  GvColumn *result, GvArena *arena)
{
	const GvFinalizer *finalizer = &states->finalizers[aggno];

	Assert(finalizer->transition->acc.ordered == NULL);
	if (finalizer->verbatim)
	{
		read_datum_states(states, finalizer->transition, first, rows, result);
		return;
	}

	result->has_nulls = false;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		NullableDatum datum = result_of(states, finalizer, first + row);

		if (!datum.isnull && !finalizer->peragg->resulttypeByVal)
			datum.value = gv_arena_copy(arena, datum.value, finalizer->peragg->resulttypeLen);
		store(result, row, datum);
	}
}

/* Each state is exported as one column, in which NULL means that there is nothing to merge. */
static GvColumnType
export_type(const GvAggKernel *kernel)
{
	if (kernel->flatten != NULL)
		return (GvColumnType){.typlen = -1};
	return (GvColumnType){.typlen = kernel->size, .byval = kernel->transition_value == NULL};
}

int
gv_states_export_types(const GvStatesSpec *spec, GvColumnType **types)
{
	int ntransitions = spec->aggstate->numtrans;

	*types = palloc(ntransitions * sizeof(GvColumnType));
	for (int transno = 0; transno < ntransitions; transno++)
		(*types)[transno] = export_type(spec->choices[transno].kernel);
	return ntransitions;
}

static void
export_by_reference(GvStates *states, GvTransition *transition, uint32 first, GvRows rows,
					GvColumn *column, GvArena *arena)
{
	GvAccumulator *acc = &transition->acc;
	GvResult flatten = acc->kernel->flatten;
	int16 typlen = export_type(acc->kernel).typlen;
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));

	column->has_nulls = false;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		void *state = state_of_group(states, transition, first + row);
		NullableDatum datum = flatten ? flatten(acc, state) : gv_result(PointerGetDatum(state));

		if (!datum.isnull)
			datum.value = gv_arena_copy(arena, datum.value, typlen);
		store(column, row, datum);
		gv_reset_row_memory(acc);
	}
	MemoryContextSwitchTo(caller_memory);
}

void
gv_states_export(GvStates *states, uint32 first, GvRows rows, GvColumn *const *columns,
				 GvArena *arena)
{
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		GvTransition *transition = &states->transitions[transno];

		if (export_type(transition->acc.kernel).byval)
			read_datum_states(states, transition, first, rows, columns[transno]);
		else
			export_by_reference(states, transition, first, rows, columns[transno], arena);
	}
}
