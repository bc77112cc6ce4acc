/*
 * expr.h
 *		Expressions evaluated a batch at a time.
 *
 * A program is a set of expressions over the same input columns.  Each
 * sub-expression runs as a kernel if it has one, and through the server's
 * evaluator if not.  An expression is only ever evaluated on the rows that it
 * is given, and a part of it only on the rows where the server would evaluate
 * that part, so it fails exactly when the server's evaluation of some row would.
 *
 *		program = gv_program_create(planstate, capacity);
 *		qual = gv_qual_compile(program, plan->qual);
 *		expr = gv_expr_compile(program, tle->expr);
 *		for each batch:
 *			gv_program_start_batch(program, columns);
 *			rows = gv_qual_eval(qual, gv_rows_first(nrows));
 *			column = gv_expr_eval(expr, rows);
 */
#ifndef GV_EXPR_H
#define GV_EXPR_H

#include "nodes/execnodes.h"

#include "batch/batch.h"

typedef struct GvProgram GvProgram;
typedef struct GvExpr GvExpr;
typedef struct GvQual GvQual;

/*
 * The program lives in the current memory context, and goes with it.
 * "parent" supplies the EState.  No batch has more than "capacity" rows.
 */
extern GvProgram *gv_program_create(PlanState *parent, int capacity);

/*
 * Begins a batch, and frees the results of the last.  A Var is the column
 * inputs[varattno - 1], whatever its varno; inputs are never in decimal form.
 */
extern void gv_program_start_batch(GvProgram *program, const GvColumn *const *inputs);

/* Forgets the values of Params and stable expressions, for a rescan. */
extern void gv_program_rescan(GvProgram *program);

/* The sub-expressions compiled so far that have no kernel, for EXPLAIN. */
extern List *gv_program_generic_exprs(const GvProgram *program);

/* Compiling evaluates nothing, and leaves the plan's nodes unchanged. */
extern GvExpr *gv_expr_compile(GvProgram *program, Expr *expr);

/* As above for an expression of type numeric, with the result in decimal form. */
extern GvExpr *gv_expr_compile_decimal(GvProgram *program, Expr *expr);

/* Call at most once a batch.  The result may be an input column. */
extern const GvColumn *gv_expr_eval(GvExpr *expr, GvRows rows);

/* A plan's implicitly ANDed quals: each runs, in order, on the rows that passed the last. */
extern GvQual *gv_qual_compile(GvProgram *program, List *quals);
extern GvRows gv_qual_eval(GvQual *qual, GvRows rows);

#endif /* GV_EXPR_H */
