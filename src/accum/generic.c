/*
 * generic.c
 *		The accumulator for aggregates that have no kernel.
 *
 * It calls the aggregate's own transition function, or its deserialization and
 * combine functions, row by row under the executor's rules.  The functions see
 * the real AggState, and cannot tell that another node is calling.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "accum/generic.h"
#include "accum/registry.h"
#include "accum/support.h"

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
			gv_generic_advance(aggstate, pertrans, gv_state_of(acc, row), state_memory);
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
		gv_generic_start(state, acc->pertrans, gv_enter_aggregate(acc));
	return (NullableDatum){.value = state->value, .isnull = state->isnull};
}

const GvAggKernel gv_generic_accumulator = {
	.size = sizeof(GvGenericState),
	.update = generic_update,
	.transition_value = generic_value,
};
