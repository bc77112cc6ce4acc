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
			input->type.decimal == decimal && equal(input->expr, expr))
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
	if (expr == NULL)
		return GV_UNFILTERED;

	int number = gv_inputs_add(inputs, expr, GV_UNFILTERED, false);

	gv_input(inputs, number)->is_filter = true;
	return number;
}

void
gv_inputs_prepare(GvInputs *inputs, PlanState *child, int capacity, Size batch_bytes)
{
	Bitmapset *attnos = NULL;
	ListCell *cell;

	inputs->capacity = capacity;
	inputs->limit = (GvBatchLimit){Min(FIRST_BATCH_ROWS, capacity), batch_bytes};
	inputs->columns = palloc(list_length(inputs->inputs) * sizeof(GvColumn *));
	inputs->outputs = gv_outputs_create(child, capacity);

	foreach(cell, inputs->inputs)
	{
		GvInput *input = lfirst(cell);

		attnos = gv_add_var_attnos(attnos, (Node *) input->expr);
		gv_outputs_add(inputs->outputs, input->expr, input->type.decimal, input->filter);
		if (input->is_filter)
			gv_outputs_mark_filter(inputs->outputs, foreach_current_index(cell));
	}
	inputs->source = gv_source_create(child, attnos, capacity);
}

static void
adjust_limit(GvInputs *inputs, int nrows)
{
	Size bytes = inputs->source->batch_bytes + gv_outputs_bytes(inputs->outputs);
	Size fitting = inputs->limit.bytes * nrows / Max(bytes, 1);
	Size most = Min(inputs->capacity, inputs->limit.rows * BATCH_GROWTH);

	inputs->limit.rows = (int) Max(Min(fitting, most), 1);
}

int
gv_inputs_next(GvInputs *inputs)
{
	GvOutputs *outputs = inputs->outputs;
	int nrows;
	ListCell *cell;

	while ((nrows = gv_outputs_next(outputs)) == 0)
	{
		nrows = gv_source_next(inputs->source, inputs->limit);
		if (nrows == 0)
			return 0;
		gv_outputs_start(outputs, inputs->source->columns, nrows, inputs->limit.bytes);
	}

	foreach(cell, inputs->inputs)
	{
		GvInput *input = lfirst(cell);
		int number = foreach_current_index(cell);

		inputs->columns[number] = gv_outputs_column(outputs, number);
		if (input->is_filter)
			input->passed = gv_outputs_passed(outputs, number);
	}
	adjust_limit(inputs, nrows);
	return nrows;
}

void
gv_inputs_rescan(GvInputs *inputs)
{
	gv_outputs_rescan(inputs->outputs);
	inputs->source->methods->rescan(inputs->source);
}
