/*
 * variance.c
 *		Does an expression have a value of its own for each row?
 *
 * The compiler asks that of each node in turn, from the top down, and a search from
 * each would take quadratic time.  But a search that finds a Var has also answered
 * for the nodes on the way to it.  Those are kept on a stack, in the order in which
 * the compiler will come to them.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "expr/variance.h"

typedef struct GvSearch
{
	List **path;
	bool bound; /* does a CaseTestExpr here belong to the expression being examined? */
} GvSearch;

static bool find_row(Node *node, void *context);

static bool
find_row_in_case(CaseExpr *choice, GvSearch *search)
{
	GvSearch in_condition = {search->path, choice->arg != NULL};
	ListCell *cell;

	if (find_row((Node *) choice->arg, search))
		return true;
	foreach(cell, choice->args)
	{
		CaseWhen *when = lfirst_node(CaseWhen, cell);

		if (find_row((Node *) when->expr, &in_condition) ||
			find_row((Node *) when->result, search))
			return true;
	}
	return find_row((Node *) choice->defresult, search);
}

static bool
find_row(Node *node, void *context)
{
	GvSearch *search = context;
	bool found;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		found = true;
	else if (IsA(node, CaseTestExpr))
		found = !search->bound;
	else if (IsA(node, ArrayCoerceExpr))
		found = find_row((Node *) ((ArrayCoerceExpr *) node)->arg, search);
	else if (IsA(node, CaseExpr))
		found = find_row_in_case((CaseExpr *) node, search);
	else
		found = expression_tree_walker(node, find_row, search);

	/* The compiler looks through these two, and never asks about them. */
	if (found && !IsA(node, List) && !IsA(node, RelabelType))
		*search->path = lappend(*search->path, node);
	return found;
}

bool
gv_varies_by_row(Node *node, List **path)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;

	if ((*path == NIL || llast(*path) != node) && !find_row(node, &(GvSearch){path, false}))
		return false;
	*path = list_delete_last(*path);
	return true;
}
