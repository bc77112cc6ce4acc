/*
 * having.c
 *		Applies the simple comparisons of HAVING to a batch of groups.
 *
 * Only leading quals are taken, since an earlier one might fail for a group that
 * a later one rejects.  Only immutable ones are, since a batch is filtered before
 * its groups are fetched, and a setting may change in between.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "node/having.h"

struct GvHaving
{
	List *aggnos;		/* qual i compares column i, which is this aggregate */
	GvColumn **columns; /* each made at first use */
	int capacity;
	GvArena arena;
	GvProgram *program;
	GvQual *qual;
	bool complete;
};

static bool
is_fixed(Node *node)
{
	return IsA(node, Const) || IsA(node, Param);
}

/* The position of the aggregate in a built-in comparison with something fixed, or -1. */
static int
compared_aggregate(Node *qual)
{
	if (!IsA(qual, OpExpr))
		return -1;

	OpExpr *op = (OpExpr *) qual;

	if (list_length(op->args) != 2 || op->opno >= FirstGenbkiObjectId ||
		op_volatile(op->opno) != PROVOLATILE_IMMUTABLE ||
		gv_op_index_interpretation(op->opno) == NIL)
		return -1;
	if (IsA(linitial(op->args), Aggref) && is_fixed(lsecond(op->args)))
		return 0;
	return IsA(lsecond(op->args), Aggref) && is_fixed(linitial(op->args)) ? 1 : -1;
}

GvHaving *
gv_having_create(PlanState *node, List *quals, int capacity)
{
	if (quals == NIL || compared_aggregate(linitial(quals)) < 0)
		return NULL;

	GvHaving *having = palloc0(sizeof(GvHaving));
	List *comparisons = NIL;
	ListCell *cell;

	having->capacity = capacity;
	having->columns = palloc0(list_length(quals) * sizeof(GvColumn *));
	foreach(cell, quals)
	{
		int side = compared_aggregate(lfirst(cell));
		int number = foreach_current_index(cell);

		if (side < 0)
			break;

		OpExpr *comparison = (OpExpr *) copyObjectImpl(lfirst(cell));
		Aggref *aggref = list_nth_node(Aggref, comparison->args, side);

		lfirst(list_nth_cell(comparison->args, side)) = makeVar(
			OUTER_VAR, (AttrNumber) (number + 1), aggref->aggtype, -1, aggref->aggcollid, 0);
		comparisons = lappend(comparisons, comparison);
		having->aggnos = lappend_int(having->aggnos, aggref->aggno);
	}

	gv_arena_init(&having->arena, CurrentMemoryContext);
	having->program = gv_program_create(node, capacity);
	having->qual = gv_qual_compile(having->program, comparisons);
	having->complete = list_length(comparisons) == list_length(quals);
	return having;
}

bool
gv_having_is_complete(const GvHaving *having)
{
	return having->complete;
}

GvRows
gv_having_filter(GvHaving *having, GvTable *table, uint32 first, GvRows rows)
{
	ListCell *cell;

	gv_arena_reset(&having->arena);
	foreach(cell, having->aggnos)
	{
		GvColumn **column = &having->columns[foreach_current_index(cell)];

		if (*column == NULL)
		{
			MemoryContext caller = MemoryContextSwitchTo(having->arena.context);

			*column = gv_column_create(having->capacity, false);
			MemoryContextSwitchTo(caller);
		}
		gv_states_finalize_column(gv_table_states(table), lfirst_int(cell), first, rows,
								  *column, &having->arena);
	}
	gv_program_start_batch(having->program, (const GvColumn *const *) having->columns);
	return gv_qual_eval(having->qual, rows);
}

void
gv_having_rescan(GvHaving *having)
{
	gv_program_rescan(having->program);
}
