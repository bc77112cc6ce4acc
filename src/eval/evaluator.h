/*
 * evaluator.h
 *		An expression as the server's evaluator runs it.
 */
#ifndef GV_EVAL_EVALUATOR_H
#define GV_EVAL_EVALUATOR_H

#include "eval/program.h"

typedef struct GvEvaluator
{
	ExprState *state;
	List *params; /* the numbers of its PARAM_EXEC Params */
	bool has_subplans;
} GvEvaluator;

extern GvEvaluator gv_evaluator_create(GvProgram *program, Expr *expr);
extern ExprContext *gv_evaluator_begin(GvProgram *program, GvEvaluator evaluator);

#endif /* GV_EVAL_EVALUATOR_H */
