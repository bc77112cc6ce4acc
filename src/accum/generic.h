/*
 * generic.h
 *		A state that an aggregate's own function advances, under the executor's rules.
 */
#ifndef GV_ACCUM_GENERIC_H
#define GV_ACCUM_GENERIC_H

#include "executor/execExpr.h"
#include "utils/datum.h"

#include "accum/accumulator.h"
#include "base/compat.h"

/* All zeroes until first used, so that adding a group allocates nothing. */
typedef struct GvGenericState
{
	Datum value;
	bool isnull;
	bool started;
	bool awaits_value; /* NULL for want of an input, not because a function said so */
} GvGenericState;

static inline Datum
gv_copy_state(MemoryContext context, AggStatePerTrans pertrans, Datum value)
{
	MemoryContext previous = MemoryContextSwitchTo(context);

	value = datumCopy(value, pertrans->transtypeByVal, pertrans->transtypeLen);
	MemoryContextSwitchTo(previous);
	return value;
}

static inline void
gv_generic_start(GvGenericState *state, AggStatePerTrans pertrans, MemoryContext state_memory)
{
	if (!pertrans->initValueIsNull)
		state->value = gv_copy_state(state_memory, pertrans, pertrans->initValue);
	state->isnull = state->awaits_value = pertrans->initValueIsNull;
	state->started = true;
}

/* Advances a state by the arguments in transfn_fcinfo.  May switch memory contexts. */
static inline void
gv_generic_advance(AggState *aggstate, AggStatePerTrans pertrans, GvGenericState *state,
				   MemoryContext state_memory)
{
	FunctionCallInfo fcinfo = pertrans->transfn_fcinfo;

	if (unlikely(!state->started))
		gv_generic_start(state, pertrans, state_memory);

	if (state->isnull && pertrans->transfn.fn_strict)
	{
		if (state->awaits_value)
		{
			state->value = gv_copy_state(state_memory, pertrans, fcinfo->args[1].value);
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

#endif /* GV_ACCUM_GENERIC_H */
