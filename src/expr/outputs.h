/*
 * outputs.h
 *		Evaluating a list of expressions over a batch, a piece at a time.
 *
 *		outputs = gv_outputs_create(planstate, capacity);
 *		number = gv_outputs_add(outputs, tle->expr, false, GV_UNFILTERED);
 *		for each batch:
 *			gv_outputs_start(outputs, columns, nrows, bytes);
 *			while ((nrows = gv_outputs_next(outputs)) > 0)
 *				column = gv_outputs_column(outputs, number);
 */
#ifndef GV_OUTPUTS_H
#define GV_OUTPUTS_H

#include "expr/expr.h"

#define GV_UNFILTERED (-1)

typedef struct GvOutputs GvOutputs;

/* Lives in the current memory context.  No batch has more than "capacity" rows. */
extern GvOutputs *gv_outputs_create(PlanState *parent, int capacity);

/* Before the first batch: makes its working memory a part of this budget. */
extern void gv_outputs_join_budget(GvOutputs *outputs, GvBudget *budget);

/* Before the first output: says where to look values up in hashed subqueries. */
extern void gv_outputs_use_subqueries(GvOutputs *outputs, struct GvSubqueries *subqueries);

/*
 * Compiles an output, and returns its number, counting from 0.  A numeric may be
 * asked for in decimal form.  If "filter" is the number of an earlier boolean
 * output, this one is evaluated only on the rows where that is true.
 */
extern int gv_outputs_add(GvOutputs *outputs, Expr *expr, bool decimal, int filter);

/*
 * Takes a batch of rows 0 .. nrows - 1, whose columns must last until it is used
 * up.  A piece's results should take about "bytes".
 */
extern void gv_outputs_start(GvOutputs *outputs, const GvColumn *const *inputs, int nrows,
							 Size bytes);

/*
 * Evaluates the next piece of the batch, and returns how many rows it has, which
 * are numbered from 0.  Returns 0 if the batch is used up, or there is none.
 */
extern int gv_outputs_next(GvOutputs *outputs);

/* Of the current piece: a column, a boolean's true rows, and the bytes of new values. */
extern const GvColumn *gv_outputs_column(const GvOutputs *outputs, int number);
extern GvRows gv_outputs_passed(GvOutputs *outputs, int number);
extern Size gv_outputs_bytes(const GvOutputs *outputs);

/* Drops the rest of the batch, and the values of Params and stable expressions. */
extern void gv_outputs_rescan(GvOutputs *outputs);

/* As a rescan, but also frees all memory except what was compiled. */
extern void gv_outputs_release(GvOutputs *outputs);

/* The sub-expressions that have no kernel, for EXPLAIN. */
extern List *gv_outputs_generic_exprs(const GvOutputs *outputs);

#endif /* GV_OUTPUTS_H */
