/*
 * vars.c
 *		Renumbering an expression's Vars.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "expr/vars.h"

static AttrNumber
position_of(Node *var, List **vars)
{
	ListCell *cell;

	foreach(cell, *vars)
	{
		if (equal(lfirst(cell), var))
			return (AttrNumber) (foreach_current_index(cell) + 1);
	}
	*vars = lappend(*vars, var);
	return (AttrNumber) list_length(*vars);
}

Node *
gv_number_vars(Node *node, List **vars)
{
	if (node != NULL && IsA(node, Aggref))
		return (Node *) makeVar(OUTER_VAR, position_of(node, vars), exprType(node), -1,
								exprCollation(node), 0);
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, gv_number_vars, vars);

	Var *renumbered = (Var *) copyObjectImpl(node);

	renumbered->varno = OUTER_VAR;
	renumbered->varattno = position_of(node, vars);
	return (Node *) renumbered;
}

Node *
gv_restore_vars(Node *node, List *vars)
{
	if (node != NULL && IsA(node, Var))
		return list_nth(vars, ((Var *) node)->varattno - 1);
	return expression_tree_mutator(node, gv_restore_vars, vars);
}
