/*
 * inputs.h
 *		The columns that the tables consume: keys, FILTERs and arguments.
 */
#ifndef GV_INPUTS_H
#define GV_INPUTS_H

#include "expr/outputs.h"
#include "source/source.h"

typedef struct GvInput
{
	Expr *expr;
	int filter; /* the input that must be true for this one to be evaluated */
	GvColumnType type;
	bool is_filter;
	GvRows passed; /* if it is a filter: the rows where it is true */
} GvInput;

typedef struct GvInputs
{
	List *inputs;			  /* of GvInput */
	const GvColumn **columns; /* the current batch, by input number */
	GvSource *source;
	GvOutputs *outputs;
	int capacity;
	GvBatchLimit limit;
} GvInputs;

/* Returns the number of an input, which is shared if it was asked for before. */
extern int gv_inputs_add(GvInputs *inputs, Expr *expr, int filter, bool decimal);
extern int gv_inputs_add_filter(GvInputs *inputs, Expr *expr);

static inline GvInput *
gv_input(const GvInputs *inputs, int number)
{
	return list_nth(inputs->inputs, number);
}

/* Once all are added: compiles them, and sets up the source. */
extern void gv_inputs_prepare(GvInputs *inputs, PlanState *child, int capacity,
							  Size batch_bytes);

/* Evaluates the next batch, and returns its number of rows: none at the end. */
extern int gv_inputs_next(GvInputs *inputs);

extern void gv_inputs_rescan(GvInputs *inputs);

#endif /* GV_INPUTS_H */
