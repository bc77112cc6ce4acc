/*
 * join_side.c
 *		One input of a join, as batches of its keys followed by its other columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "source/join_side.h"

#define NO_COLUMN (-1)

void
gv_join_side_init(GvJoinSide *side, GvSource *join, PlanState *join_node, PlanState *node,
				  List *keys, List *vars)
{
	int nattributes = list_length(node->plan->targetlist);
	int most = list_length(keys) + list_length(vars);
	GvColumnType *types = palloc(most * sizeof(GvColumnType));
	List *exprs = NIL;
	GvWanted wanted = {0};
	bool computes = false;
	ListCell *cell;

	*side = (GvJoinSide){
		.column_of = palloc(nattributes * sizeof(int)),
		.attnos = palloc0(most * sizeof(AttrNumber)),
		.columns = palloc(most * sizeof(GvColumn *)),
	};
	for (int a = 0; a < nattributes; a++)
		side->column_of[a] = NO_COLUMN;

	foreach(cell, list_concat_copy(keys, vars))
	{
		Node *expr = lfirst(cell);
		int column = list_length(exprs);

		if (IsA(expr, Var))
		{
			AttrNumber attno = ((Var *) expr)->varattno;

			if (column >= list_length(keys) && side->column_of[attno - 1] != NO_COLUMN)
				continue;
			side->column_of[attno - 1] = column;
			side->attnos[column] = attno;
		}
		computes |= !IsA(expr, Var);
		types[column] = gv_column_type(exprType(expr));
		exprs = lappend(exprs, expr);
	}
	side->layout = (GvLayout){list_length(exprs), types};
	gv_want_vars(&wanted, (Node *) exprs);
	side->input = gv_source_add_input(join, node, wanted);
	if (!computes)
		return;

	side->computed = gv_source_outputs(join->context, join_node);
	foreach(cell, exprs)
		gv_outputs_add(side->computed, lfirst(cell), false, GV_UNFILTERED);
}

bool
gv_join_side_peek(GvJoinSide *side, Size bytes)
{
	side->peeked = gv_source_next(side->input->source, (GvBatchLimit){1, bytes});
	return side->peeked > 0;
}

static int
next_input(GvJoinSide *side, GvBatchLimit limit)
{
	GvSource *input = side->input->source;
	int nrows = side->peeked > 0 ? side->peeked : gv_source_next(input, limit);

	side->peeked = 0;
	side->bytes_per_row = input->batch_bytes / Max(nrows, 1);
	return nrows;
}

int
gv_join_side_next(GvJoinSide *side, GvBatchLimit limit)
{
	GvSource *input = side->input->source;
	int nrows;

	if (side->computed == NULL)
	{
		nrows = next_input(side, limit);
		for (int c = 0; nrows > 0 && c < side->layout.ncolumns; c++)
			side->columns[c] = input->columns[side->attnos[c] - 1];
		return nrows;
	}

	while ((nrows = gv_outputs_next(side->computed)) == 0)
	{
		nrows = next_input(side, limit);
		if (nrows == 0)
			return 0;
		gv_outputs_start(side->computed, input->columns, nrows, limit.bytes);
	}
	for (int c = 0; c < side->layout.ncolumns; c++)
		side->columns[c] = gv_outputs_column(side->computed, c);
	return nrows;
}

void
gv_join_side_rescan(GvJoinSide *side)
{
	side->peeked = 0;
	if (side->computed != NULL)
		gv_outputs_rescan(side->computed);
}

void
gv_join_side_release(GvJoinSide *side)
{
	if (side->computed != NULL)
		gv_outputs_release(side->computed);
}

List *
gv_join_side_generic_exprs(const GvJoinSide *side)
{
	return side->computed != NULL ? gv_outputs_generic_exprs(side->computed) : NIL;
}
