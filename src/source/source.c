/*
 * source.c
 *		The choice of source for a plan, and what all sources share.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "expr/expr.h"
#include "expr/traits.h"
#include "source/sources.h"

Bitmapset *
gv_add_var_attnos(Bitmapset *attnos, Node *expr)
{
	ListCell *cell;

	foreach(cell, pull_var_clause(expr, 0))
		attnos = bms_add_member(attnos, lfirst_node(Var, cell)->varattno);
	return attnos;
}

static bool
computes_something(List *tlist)
{
	ListCell *cell;

	foreach(cell, tlist)
	{
		Expr *expr = lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(expr, Var) && !IsA(expr, Const))
			return true;
	}
	return false;
}

/* Is this a node that ends by running ps_ProjInfo, and looks it up anew for each row? */
static bool
can_lift_projection(PlanState *node)
{
	switch (nodeTag(node))
	{
		case T_SeqScanState:
		case T_IndexScanState:
		case T_IndexOnlyScanState:
		case T_BitmapHeapScanState:
		case T_SubqueryScanState:
		case T_CteScanState:
		case T_FunctionScanState:
		case T_NestLoopState:
		case T_MergeJoinState:
		case T_HashJoinState:
			return node->ps_ProjInfo != NULL && computes_something(node->plan->targetlist) &&
				   gv_expr_supported((Node *) node->plan->targetlist);
		default:
			return false;
	}
}

/* Renumbers Vars as positions in *vars, a target list that grows to hold them. */
static Node *
number_vars(Node *node, void *vars)
{
	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, number_vars, vars);

	List **tlist = vars;
	TargetEntry *entry = tlist_member((Expr *) node, *tlist);
	Var *renumbered = (Var *) copyObjectImpl(node);

	if (entry == NULL)
	{
		entry =
			makeTargetEntry((Expr *) node, (AttrNumber) (list_length(*tlist) + 1), NULL, false);
		*tlist = lappend(*tlist, entry);
	}
	renumbered->varno = OUTER_VAR;
	renumbered->varattno = entry->resno;
	return (Node *) renumbered;
}

static GvSource *
lift_projection(PlanState *node, const Bitmapset *attnos, int capacity)
{
	List *vars = NIL;
	List *tlist = (List *) number_vars((Node *) node->plan->targetlist, &vars);

	if (vars == NIL || list_length(vars) > MaxTupleAttributeNumber)
		return gv_tuples_source(node, NIL, attnos, capacity);

	GvSource *input =
		gv_tuples_source(node, vars, gv_projection_inputs(tlist, attnos), capacity);

	return gv_projection_source(node, tlist, vars, input, attnos, capacity);
}

static bool
is_plain_projection(PlanState *node)
{
	return IsA(node, ResultState) && outerPlanState(node) != NULL && node->plan->qual == NIL &&
		   ((Result *) node->plan)->resconstantqual == NULL &&
		   gv_expr_supported((Node *) node->plan->targetlist);
}

GvSource *
gv_source_create(PlanState *node, const Bitmapset *attnos, int capacity)
{
	List *tlist = node->plan->targetlist;
	GvSource *source;

	check_stack_depth();

	/* Under EvalPlanQual a scan returns the row being rechecked, not its table. */
	if (node->state->es_epq_active != NULL)
		return gv_tuples_source(node, NIL, attnos, capacity);

	if (gv_append_supported(node))
		source = gv_append_source((AppendState *) node, attnos, capacity);
	else if (gv_pages_supported(node))
	{
		source =
			gv_pages_source((ScanState *) node, gv_projection_inputs(tlist, attnos), capacity);
		source = gv_projection_source(node, tlist, NIL, source, attnos, capacity);
	}
	else if (is_plain_projection(node))
	{
		source = gv_source_create(outerPlanState(node), gv_projection_inputs(tlist, attnos),
								  capacity);
		source = gv_projection_source(node, tlist, NIL, source, attnos, capacity);
	}
	else if (can_lift_projection(node))
		return lift_projection(node, attnos, capacity);
	else
		return gv_tuples_source(node, NIL, attnos, capacity);

	source->bypassed = node;
	return source;
}

int
gv_source_next(GvSource *source, GvBatchLimit limit)
{
	PlanState *node = source->bypassed;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (node == NULL)
		return source->methods->next(source, limit);

	/* What ExecProcNode() would have done around the node. */
	if (node->chgParam != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

		ExecReScan(node);
		MemoryContextSwitchTo(caller);
	}
	if (node->instrument != NULL)
		InstrStartNode(node->instrument);

	int nrows = source->methods->next(source, limit);

	if (node->instrument != NULL)
		InstrStopNode(node->instrument, nrows);
	return nrows;
}

void
gv_source_info_add_generic(GvSourceInfo *info, Plan *plan, List *exprs)
{
	ListCell *cell;

	foreach(cell, exprs)
	{
		GvGenericExpr *generic = palloc(sizeof(GvGenericExpr));

		*generic = (GvGenericExpr){plan, lfirst(cell)};
		info->generic = lappend(info->generic, generic);
	}
}
