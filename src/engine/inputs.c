/*
 * inputs.c
 *		The columns that the tables consume: keys, FILTERs and arguments.
 *
 * Nothing says how large an expression's results will be, so batches start
 * small and grow for as long as their bytes stay within bounds.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "engine/inputs.h"
#include "source/pipeline.h"
#include "source/subqueries.h"

#define FIRST_BATCH_ROWS 16
#define BATCH_GROWTH 8

int
gv_inputs_add(GvInputs *inputs, Expr *expr, int filter, bool decimal)
{
	ListCell *cell;

	/* A column is there for every row, and reading it cannot fail. */
	if (IsA(expr, Var) && !decimal)
		filter = GV_UNFILTERED;

	foreach(cell, inputs->inputs)
	{
		GvInput *input = lfirst(cell);

		if ((input->filter == filter || input->filter == GV_UNFILTERED) &&
			input->type.decimal == decimal && !input->nulls_only && equal(input->expr, expr))
			return foreach_current_index(cell);
	}

	GvInput *input = palloc(sizeof(GvInput));

	*input = (GvInput){expr, filter, gv_column_type(exprType((Node *) expr))};
	input->type.decimal = decimal;
	inputs->inputs = lappend(inputs->inputs, input);
	return list_length(inputs->inputs) - 1;
}

int
gv_inputs_add_filter(GvInputs *inputs, Expr *expr)
{
	return expr != NULL ? gv_inputs_add(inputs, expr, GV_UNFILTERED, false) : GV_UNFILTERED;
}

int
gv_inputs_add_nulls(GvInputs *inputs, Expr *expr, int filter)
{
	ListCell *cell;

	if (!IsA(expr, Var))
		return gv_inputs_add(inputs, expr, filter, false);

	foreach(cell, inputs->inputs)
	{
		if (((GvInput *) lfirst(cell))->nulls_only &&
			equal(((GvInput *) lfirst(cell))->expr, expr))
			return foreach_current_index(cell);
	}

	GvInput *input = palloc(sizeof(GvInput));

	/* Should the row spill, it is written as a narrow type that is not a pointer. */
	*input = (GvInput){expr, GV_UNFILTERED, {sizeof(bool), .byval = true}, .nulls_only = true};
	inputs->inputs = lappend(inputs->inputs, input);
	return list_length(inputs->inputs) - 1;
}

GvWanted
gv_inputs_wanted(const GvInputs *inputs)
{
	GvWanted wanted = {0};
	ListCell *cell;

	foreach(cell, inputs->inputs)
	{
		const GvInput *input = lfirst(cell);

		if (input->nulls_only)
			gv_want_column(&wanted, ((Var *) input->expr)->varattno, false);
		else
			gv_want_vars(&wanted, (Node *) input->expr);
	}
	return wanted;
}

void
gv_inputs_prepare(GvInputs *inputs, const GvAggregation *aggregation, GvBudget *budget,
				  int capacity, Size batch_bytes)
{
	PlanState *child = aggregation->child;
	GvWanted wanted = gv_inputs_wanted(inputs);
	ListCell *cell;

	inputs->capacity = capacity;
	inputs->limit = (GvBatchLimit){Min(FIRST_BATCH_ROWS, capacity), batch_bytes};
	inputs->columns = palloc(list_length(inputs->inputs) * sizeof(GvColumn *));
	inputs->context =
		(GvSourceContext){aggregation->rules, capacity, budget, aggregation->counters};
	gv_subqueries_attach(&inputs->context, child->state);

	/* The node that keeps first rows has no AggState, and only its child's expressions. */
	inputs->outputs = gv_source_outputs(&inputs->context, aggregation->aggstate != NULL
															  ? &aggregation->aggstate->ss.ps
															  : child);

	foreach(cell, inputs->inputs)
	{
		GvInput *input = lfirst(cell);

		gv_outputs_add(inputs->outputs, input->expr, input->type.decimal, input->filter);
	}
	foreach(cell, aggregation->sets)
	{
		const GvGroupingSet *set = lfirst(cell);

		for (int k = 0; k < set->nkeys; k++)
			wanted.keys = bms_add_member(wanted.keys, set->attnos[k]);
	}
	inputs->source = gv_pipeline_create(child, wanted, &inputs->context);
}

static void
adjust_limit(GvInputs *inputs, int nrows)
{
	Size bytes = inputs->source->batch_bytes + gv_outputs_bytes(inputs->outputs);
	Size fitting = inputs->limit.bytes * nrows / Max(bytes, 1);
	Size most = Min(inputs->capacity, inputs->limit.rows * BATCH_GROWTH);

	inputs->limit.rows = (int) Max(Min(fitting, most), 1);
}

void
gv_inputs_start(GvInputs *inputs, const GvColumn *const *attributes, int nrows)
{
	gv_outputs_start(inputs->outputs, attributes, nrows, inputs->limit.bytes);
}

int
gv_inputs_next_piece(GvInputs *inputs)
{
	int nrows = gv_outputs_next(inputs->outputs);

	for (int i = 0; nrows > 0 && i < list_length(inputs->inputs); i++)
		inputs->columns[i] = gv_outputs_column(inputs->outputs, i);
	return nrows;
}

int
gv_inputs_next(GvInputs *inputs)
{
	int nrows;

	while ((nrows = gv_inputs_next_piece(inputs)) == 0)
	{
		nrows = gv_source_next(inputs->source, inputs->limit);
		if (nrows == 0)
			return 0;
		gv_inputs_start(inputs, inputs->source->columns, nrows);
	}
	adjust_limit(inputs, nrows);
	return nrows;
}

void
gv_inputs_rescan(GvInputs *inputs)
{
	gv_outputs_rescan(inputs->outputs);
	gv_source_rescan(inputs->source);
}
