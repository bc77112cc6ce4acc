/*
 * evaluator.c
 *		An expression as the server's evaluator runs it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "eval/evaluator.h"

static bool
find_params(Node *node, void *context)
{
	List **params = context;

	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*params = lappend_int(*params, ((Param *) node)->paramid);
	return expression_tree_walker(node, find_params, context);
}

GvEvaluator
gv_evaluator_create(GvProgram *program, Expr *expr)
{
	GvEvaluator evaluator = {ExecInitExprWithParams(expr, program->estate->es_param_list_info)};

	find_params((Node *) expr, &evaluator.params);
	return evaluator;
}

/*
 * Returns the context to evaluate in.  What the evaluator keeps "for the query",
 * such as the hash table of an IN list, should go with what was compiled.  But that is
 * also where an InitPlan leaves its result, for other plan nodes to read.
 */
ExprContext *
gv_evaluator_begin(GvProgram *program, GvEvaluator evaluator)
{
	ExprContext *econtext = gv_program_econtext(program);
	ListCell *cell;

	econtext->ecxt_per_query_memory = program->context;
	foreach(cell, evaluator.params)
	{
		if (econtext->ecxt_param_exec_vals[lfirst_int(cell)].execPlan != NULL)
			econtext->ecxt_per_query_memory = program->estate->es_query_cxt;
	}
	return econtext;
}
