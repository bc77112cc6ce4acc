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
 *		for each batch:
 *			gv_program_start_batch(program, columns);
 *			rows = gv_qual_eval(qual, gv_rows_first(nrows));
 *
 * That selects rows.  To compute values, see outputs.h.
 */
#ifndef GV_EXPR_H
#define GV_EXPR_H

#include "eval/program.h"
#include "eval/qual.h"

/* Compiling comes before the first batch.  It evaluates nothing, and changes no plan node. */
extern GvQual *gv_qual_compile(GvProgram *program, List *quals);

/* For outputs.h.  Only a numeric can be asked for in decimal form. */
extern GvExpr *gv_expr_compile(GvProgram *program, Expr *expr, bool decimal);

#endif /* GV_EXPR_H */
