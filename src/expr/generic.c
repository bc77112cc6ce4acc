/*
 * generic.c
 *		Any sub-expression, through the server's evaluator a row at a time.
 *
 * The server is given a copy of the expression whose Vars refer to a virtual
 * slot of our own, holding just the columns that it reads.  The copy has no
 * parent plan node, whose slot types the evaluator would otherwise assume.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "expr/tree.h"

typedef struct GvGeneric
{
	GvExpr expr;
	GvEvaluator evaluator;
	TupleTableSlot *slot;
	List *vars;			  /* the original Var for each column of the slot */
	GvExpr *case_operand; /* of the CASE that we are a condition of, if any */
} GvGeneric;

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
 * such as the hash table of an IN list, should go with the program.  But that is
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

static const GvColumn *
eval_generic(GvExpr *expr, GvRows rows)
{
	GvGeneric *generic = (GvGeneric *) expr;
	GvProgram *program = expr->program;
	TupleTableSlot *slot = generic->slot;
	const GvColumn *operand =
		generic->case_operand ? gv_expr_eval(generic->case_operand, rows) : NULL;
	GvColumn *result = gv_expr_clear_result(expr, rows);
	ExprContext *econtext = gv_evaluator_begin(program, generic->evaluator);

	econtext->ecxt_outertuple = slot;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		int input_row = program->first + row;
		ListCell *cell;

		foreach(cell, generic->vars)
		{
			const GvColumn *input = program->inputs[lfirst_node(Var, cell)->varattno - 1];

			slot->tts_values[foreach_current_index(cell)] = input->values[input_row];
			slot->tts_isnull[foreach_current_index(cell)] = gv_column_is_null(input, input_row);
		}
		if (operand != NULL)
		{
			econtext->caseValue_datum = operand->values[row];
			econtext->caseValue_isNull = gv_column_is_null(operand, row);
		}

		MemoryContext outer = gv_row_begin(program);
		bool isnull;
		Datum value = ExecEvalExpr(generic->evaluator.state, econtext, &isnull);

		gv_expr_store(expr, row, value, isnull, program->arena);
		gv_row_end(outer);
		if (gv_expr_cut(expr, row))
			break;
	}
	return result;
}

/* Returns the slot's column for a Var, counting from 1, and adds one if need be. */
static AttrNumber
slot_column(GvGeneric *generic, Var *var)
{
	ListCell *cell;

	foreach(cell, generic->vars)
	{
		Var *other = lfirst_node(Var, cell);

		if (other->varattno == var->varattno && other->vartype == var->vartype)
			return foreach_current_index(cell) + 1;
	}
	generic->vars = lappend(generic->vars, var);
	return list_length(generic->vars);
}

static Node *
renumber_vars(Node *node, void *context)
{
	if (node != NULL && IsA(node, Var))
	{
		Var *var = (Var *) node;

		return (Node *) makeVar(OUTER_VAR, slot_column(context, var), var->vartype,
								var->vartypmod, var->varcollid, 0);
	}
	return expression_tree_mutator(node, renumber_vars, context);
}

GvExpr *
gv_compile_generic(GvProgram *program, Expr *source)
{
	Oid type = exprType((Node *) source);
	GvGeneric *generic =
		gv_expr_create(program, sizeof(GvGeneric), eval_generic, gv_column_type(type));
	Expr *copy = (Expr *) renumber_vars((Node *) source, generic);

	generic->evaluator = gv_evaluator_create(program, copy);
	generic->case_operand = program->case_operand;

	/* The slot stays full; each row overwrites its values. */
	generic->slot =
		MakeSingleTupleTableSlot(ExecTypeFromExprList(generic->vars), &TTSOpsVirtual);
	ExecStoreAllNullTuple(generic->slot);

	gv_expr_note_values(&generic->expr, type);
	program->generic_exprs = lappend(program->generic_exprs, source);
	return &generic->expr;
}
