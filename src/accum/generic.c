/*
 * generic.c
 *		The accumulator for aggregates that have no kernel.
 *
 * It calls the aggregate's own transition function, or its deserialization and
 * combine functions, row by row under the executor's rules.  The functions see
 * the real AggState, and cannot tell that another node is calling.
 */
#include "postgres.h"

#include "executor/execExpr.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "accum/registry.h"
#include "accum/support.h"
#include "base/compat.h"

/* All zeroes until first used, so that adding a group allocates nothing. */
typedef struct GvGenericState
{
	Datum value;
	bool isnull;
	bool started;
	bool awaits_value; /* NULL for want of an input, not because a function said so */
} GvGenericState;

static Datum
copy_to(MemoryContext context, AggStatePerTrans pertrans, Datum value)
{
	MemoryContext previous = MemoryContextSwitchTo(context);

	value = datumCopy(value, pertrans->transtypeByVal, pertrans->transtypeLen);
	MemoryContextSwitchTo(previous);
	return value;
}

static void
start(GvGenericState *state, AggStatePerTrans pertrans, MemoryContext state_memory)
{
	if (!pertrans->initValueIsNull)
		state->value = copy_to(state_memory, pertrans, pertrans->initValue);
	state->isnull = state->awaits_value = pertrans->initValueIsNull;
	state->started = true;
}

/* Replaces a serialized state with a real one.  Returns false to skip the row. */
static bool
deserialize(AggStatePerTrans pertrans, NullableDatum *arg)
{
	FunctionCallInfo fcinfo = pertrans->deserialfn_fcinfo;

	if (arg->isnull && pertrans->deserialfn.fn_strict)
		return false;

	fcinfo->args[0] = *arg;
	fcinfo->args[1] = gv_result(PointerGetDatum(NULL));
	fcinfo->isnull = false;
	arg->value = FunctionCallInvoke(fcinfo);
	arg->isnull = fcinfo->isnull;
	return true;
}

/* Advances a state by the arguments in transfn_fcinfo.  May switch memory contexts. */
static inline void
advance(AggState *aggstate, AggStatePerTrans pertrans, GvGenericState *state,
		MemoryContext state_memory)
{
	FunctionCallInfo fcinfo = pertrans->transfn_fcinfo;

	if (unlikely(!state->started))
		start(state, pertrans, state_memory);

	if (state->isnull && pertrans->transfn.fn_strict)
	{
		if (state->awaits_value)
		{
			state->value = copy_to(state_memory, pertrans, fcinfo->args[1].value);
			state->isnull = state->awaits_value = false;
		}
		return;
	}

	fcinfo->args[0].value = state->value;
	fcinfo->args[0].isnull = state->isnull;
	fcinfo->isnull = false;

	Datum next = FunctionCallInvoke(fcinfo);

	if (!pertrans->transtypeByVal && next != state->value)
		next = ExecAggCopyTransValue(aggstate, pertrans, next, fcinfo->isnull, state->value,
									 state->isnull);
	state->value = next;
	state->isnull = fcinfo->isnull;
}

/* For a strict function, states.c has already removed the rows with a NULL argument. */
static void
generic_update(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	AggState *aggstate = acc->common->aggstate;
	AggStatePerTrans pertrans = acc->pertrans;
	NullableDatum *inputs = &pertrans->transfn_fcinfo->args[1];
	MemoryContext state_memory = gv_enter_aggregate(acc);
	MemoryContext row_memory = gv_row_memory(acc);
	MemoryContext caller_memory = CurrentMemoryContext;

	aggstate->curpertrans = pertrans;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		CHECK_FOR_INTERRUPTS();
		for (int arg = 0; arg < pertrans->numTransInputs; arg++)
		{
			inputs[arg].isnull = gv_column_is_null(args[arg], row);
			inputs[arg].value = inputs[arg].isnull ? (Datum) 0 : args[arg]->values[row];
		}

		MemoryContextSwitchTo(row_memory);
		if (!OidIsValid(pertrans->deserialfn_oid) || deserialize(pertrans, inputs))
			advance(aggstate, pertrans, gv_state_of(acc, row), state_memory);
		MemoryContextSwitchTo(caller_memory);
		gv_reset_row_memory(acc);
	}
	aggstate->curpertrans = NULL;
}

static NullableDatum
generic_value(GvAccumulator *acc, void *pointer)
{
	GvGenericState *state = pointer;

	if (!state->started)
		start(state, acc->pertrans, gv_enter_aggregate(acc));
	return (NullableDatum){.value = state->value, .isnull = state->isnull};
}

const GvAggKernel gv_generic_accumulator = {
	.size = sizeof(GvGenericState),
	.update = generic_update,
	.transition_value = generic_value,
};
