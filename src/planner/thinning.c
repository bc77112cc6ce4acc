/*
 * thinning.c
 *		Finds the Sorts of whose rows only each group's first few are used.
 *
 * A Unique uses one.  A WindowAgg whose run condition bounds row_number() or rank()
 * uses N.  The plan stays the server's, with a node added beneath the Sort.  A Sort
 * reads all its input before it returns a row, so nobody can tell that we read ahead.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/plans.h"
#include "base/settings.h"
#include "expr/traits.h"
#include "node/firsts.h"
#include "planner/display.h"
#include "planner/eligibility.h"
#include "planner/thinning.h"
#include "source/pipeline.h"

typedef struct Thinning
{
	GvStatement *statement;
	int last_node_id;

	/* What the node at hand takes of its input. */
	GvFirsts firsts;
	GvGroupingSet peers; /* the columns that tell ranks apart, if ties count */
} Thinning;

/* The comparisons that put a ceiling on a bigint, and which of their arguments that is. */
static const struct
{
	Oid function;
	int bounded;
	bool exclusive;
} ceilings[] = {
	{F_INT8LE, 0, false},  {F_INT84LE, 0, false}, {F_INT82LE, 0, false}, {F_INT8LT, 0, true},
	{F_INT84LT, 0, true},  {F_INT82LT, 0, true},  {F_INT8GE, 1, false},	 {F_INT48GE, 1, false},
	{F_INT28GE, 1, false}, {F_INT8GT, 1, true},	  {F_INT48GT, 1, true},	 {F_INT28GT, 1, true},
};

/* Only the top window discards the rows that fail its run condition. */
bool
gv_may_take_firsts(const Plan *plan)
{
	const WindowAgg *window = (const WindowAgg *) plan;

	if (IsA(plan, Unique))
		return ((const Unique *) plan)->numCols < list_length(plan->targetlist);
	return IsA(plan, WindowAgg) && window->topWindow && window->runCondition != NIL;
}

static bool
calls(const Node *node, Oid function)
{
	return IsA(node, WindowFunc) && ((const WindowFunc *) node)->winfnoid == function;
}

/*
 * The functions must not look past their row.  The server also computes the output for
 * the first row that fails, which may now be another, or none.
 */
static bool
ignores_later_rows(const WindowAgg *window)
{
	ListCell *cell;

	foreach(cell, window->plan.targetlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (calls(expr, F_ROW_NUMBER) || calls(expr, F_RANK_) || calls(expr, F_DENSE_RANK_))
			continue;
		if (contain_window_function(expr) || gv_expr_may_fail(expr) ||
			gv_expr_is_volatile(expr))
			return false;
	}

	/* Finding the edge of a frame with an offset may fail on a later row. */
	return window->startOffset == NULL && window->endOffset == NULL &&
		   !contain_window_function((Node *) window->plan.qual);
}

static bool
read_bound(const OpExpr *condition, GvFirsts *firsts)
{
	for (Size i = 0; IsA(condition, OpExpr) && i < lengthof(ceilings); i++)
	{
		if (condition->opfuncid != ceilings[i].function)
			continue;

		Node *function = list_nth(condition->args, ceilings[i].bounded);
		Expr *bound = list_nth(condition->args, 1 - ceilings[i].bounded);

		firsts->bound = bound;
		firsts->exclusive = ceilings[i].exclusive;
		firsts->with_ties = calls(function, F_RANK_);
		return (firsts->with_ties || calls(function, F_ROW_NUMBER)) &&
			   (IsA(bound, Const) ||
				(IsA(bound, Param) && ((Param *) bound)->paramkind == PARAM_EXTERN));
	}
	return false;
}

static GvRefusal
examine_window(const WindowAgg *window, Thinning *thinning)
{
	ListCell *cell;

	thinning->firsts.groups = (GvGroupingSet){window->partNumCols, window->partColIdx,
											  window->partOperators, window->partCollations};
	thinning->peers = (GvGroupingSet){window->ordNumCols, window->ordColIdx,
									  window->ordOperators, window->ordCollations};
	if (!ignores_later_rows(window))
		return GV_REFUSED_WINDOW_OUTPUT;
	foreach(cell, window->runConditionOrig)
	{
		if (read_bound(lfirst(cell), &thinning->firsts))
			return GV_ACCEPTED;
	}
	return GV_REFUSED_WINDOW_BOUND;
}

static void
examine_unique(const Unique *unique, Thinning *thinning)
{
	thinning->firsts = (GvFirsts){
		{unique->numCols, unique->uniqColIdx, unique->uniqOperators, unique->uniqCollations},
		(Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1), false,
						   true),
	};
}

/* Do rows that are equal in these columns tie on this key? */
static bool
covers(const GvGroupingSet *columns, GvSortKey key)
{
	for (int k = 0; k < columns->nkeys; k++)
	{
		if (columns->attnos[k] == key.resno && columns->collations[k] == key.collation &&
			columns->operators[k] == get_equality_op_for_ordering_op(key.ordering, NULL))
			return true;
	}
	return false;
}

static Node *
column_of(const Plan *plan, AttrNumber resno)
{
	return (Node *) get_tle_by_resno(plan->targetlist, resno)->expr;
}

/* The Sort's keys that order a group.  Where ties count, none may tell peers apart. */
static bool
find_order(const Sort *sort, const Thinning *thinning, GvPlanOptions *options)
{
	options->sort_keys = palloc(sort->numCols * sizeof(GvSortKey));
	for (int k = 0; k < sort->numCols; k++)
	{
		GvSortKey key = {sort->sortColIdx[k], sort->sortOperators[k], sort->collations[k],
						 sort->nullsFirst[k]};

		/* That is an error, but only if the Sort runs. */
		if (!OidIsValid(key.collation) &&
			type_is_collatable(exprType(column_of(&sort->plan, key.resno))))
			return false;
		if (covers(&thinning->firsts.groups, key))
			continue;
		if (thinning->firsts.with_ties && !covers(&thinning->peers, key))
			break;
		options->sort_keys[options->nsort_keys++] = key;
	}
	return options->nsort_keys > 0 || !thinning->firsts.with_ties;
}

static GvRefusal
thin_sort(Sort *sort, Thinning *thinning)
{
	GvFirsts firsts = thinning->firsts;
	Plan **input = &outerPlan(sort);

	if (IsA(*input, Gather) && gv_passes_columns_through(*input))
		input = &outerPlan(*input);
	if (!gv_debug_force && !gv_pipeline_may_pay((*input)->plan_rows, 0))
		return GV_REFUSED_FEW_ROWS;

	GvRefusal refusal = gv_check_hashing(*input, firsts.groups.nkeys, firsts.groups.attnos,
										 firsts.groups.operators);

	if (refusal != GV_ACCEPTED)
		return refusal;
	if (!find_order(sort, thinning, &firsts.options))
		return GV_REFUSED_NO_ORDER;
	firsts.options.rules.immutable_only = gv_plan_is_volatile(thinning->statement, *input);
	*input = gv_make_firsts(*input, &firsts, ++thinning->last_node_id);
	return GV_ACCEPTED;
}

/* A group's first rows after a merge are among its first in each of the inputs. */
static GvRefusal
thin_input(Plan *plan, Thinning *thinning)
{
	GvRefusal refusal = GV_REFUSED_NO_SORT;
	ListCell *cell;

	check_stack_depth();
	if (IsA(plan, Sort))
		return thin_sort((Sort *) plan, thinning);
	if (IsA(plan, MergeAppend) || (IsA(plan, GatherMerge) && gv_passes_columns_through(plan)))
	{
		foreach(cell, gv_plan_children(plan))
		{
			GvRefusal of_input = thin_input(*(Plan **) lfirst(cell), thinning);

			if (refusal != GV_ACCEPTED)
				refusal = of_input;
		}
	}
	return refusal;
}

static Plan *
thin_plan(Plan *plan, const GvAbove *above, void *context)
{
	Thinning *thinning = context;
	GvRefusal refusal = GV_ACCEPTED;

	if (!gv_may_take_firsts(plan))
		return plan;
	if (IsA(plan, Unique))
		examine_unique((Unique *) plan, thinning);
	else
		refusal = examine_window((WindowAgg *) plan, thinning);
	if (refusal == GV_ACCEPTED)
		refusal = thin_input(outerPlan(plan), thinning);
	gv_note_decision(thinning->statement->decisions, plan, refusal);
	return plan;
}

void
gv_thin_sorts(GvStatement *statement)
{
	gv_walk_statement(statement, thin_plan, &(Thinning){statement, gv_last_node_id(statement)});
	gv_mend_display(statement);
}
