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
	ExprState *state;
	TupleTableSlot *slot;
	List *vars;			  /* the original Var for each column of the slot */
	GvExpr *case_operand; /* of the CASE that we are a condition of, if any */
} GvGeneric;

static const GvColumn *
eval_generic(GvExpr *expr, GvRows rows)
{
	GvGeneric *generic = (GvGeneric *) expr;
	GvProgram *program = expr->program;
	ExprContext *econtext = gv_program_econtext(program);
	TupleTableSlot *slot = generic->slot;
	const GvColumn *operand =
		generic->case_operand ? gv_expr_eval(generic->case_operand, rows) : NULL;
	GvColumn *result = gv_expr_clear_result(expr, rows);

	econtext->ecxt_outertuple = slot;
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		ListCell *cell;

		foreach(cell, generic->vars)
		{
			const GvColumn *input = program->inputs[lfirst_node(Var, cell)->varattno - 1];

			slot->tts_values[foreach_current_index(cell)] = input->values[row];
			slot->tts_isnull[foreach_current_index(cell)] = gv_column_is_null(input, row);
		}
		if (operand != NULL)
		{
			econtext->caseValue_datum = operand->values[row];
			econtext->caseValue_isNull = gv_column_is_null(operand, row);
		}

		MemoryContext outer = gv_row_begin(program);
		bool isnull;
		Datum value = ExecEvalExpr(generic->state, econtext, &isnull);

		gv_expr_store(expr, row, value, isnull, program->arena);
		gv_row_end(outer);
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

	generic->state = ExecInitExprWithParams(copy, program->estate->es_param_list_info);
	generic->case_operand = program->case_operand;

	/* The slot stays full; each row overwrites its values. */
	generic->slot =
		MakeSingleTupleTableSlot(ExecTypeFromExprList(generic->vars), &TTSOpsVirtual);
	ExecStoreAllNullTuple(generic->slot);

	gv_expr_note_values(&generic->expr, type);
	program->generic_exprs = lappend(program->generic_exprs, source);
	return &generic->expr;
}
