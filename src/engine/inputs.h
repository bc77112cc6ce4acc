/*
 * inputs.h
 *		The columns that the tables consume: keys, FILTERs and arguments.
 */
#ifndef GV_INPUTS_H
#define GV_INPUTS_H

#include "engine/aggregation.h"
#include "expr/outputs.h"

typedef struct GvInput
{
	Expr *expr;
	int filter; /* the input that must be true for this one to be evaluated */
	GvColumnType type;
	bool nulls_only; /* its values mean nothing */
} GvInput;

typedef struct GvInputs
{
	List *inputs;			  /* of GvInput */
	const GvColumn **columns; /* the current batch, by input number */
	GvSourceContext context;
	GvSource *source;
	GvOutputs *outputs;
	int capacity;
	GvBatchLimit limit;
} GvInputs;

/* Returns the number of an input, which is shared if it was asked for before. */
extern int gv_inputs_add(GvInputs *inputs, Expr *expr, int filter, bool decimal);
extern int gv_inputs_add_filter(GvInputs *inputs, Expr *expr);

/* The same for an input of which only the null flags will be read. */
extern int gv_inputs_add_nulls(GvInputs *inputs, Expr *expr, int filter);

static inline GvInput *
gv_input(const GvInputs *inputs, int number)
{
	return list_nth(inputs->inputs, number);
}

/* What the inputs so far read of the child. */
extern GvWanted gv_inputs_wanted(const GvInputs *inputs);

/* Once all are added: compiles them, and sets up the source. */
extern void gv_inputs_prepare(GvInputs *inputs, const GvAggregation *aggregation,
							  GvBudget *budget, int capacity, Size batch_bytes);

/* Evaluates the next batch, and returns its number of rows: none at the end. */
extern int gv_inputs_next(GvInputs *inputs);

/* The same for rows that do not come from the source, by attribute number - 1. */
extern void gv_inputs_start(GvInputs *inputs, const GvColumn *const *attributes, int nrows);
extern int gv_inputs_next_piece(GvInputs *inputs);

extern void gv_inputs_rescan(GvInputs *inputs);

#endif /* GV_INPUTS_H */
