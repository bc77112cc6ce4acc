/*
 * projection.c
 *		A source that evaluates a target list over another source.
 *
 * An entry that nobody reads is still evaluated, as the server would: it may fail.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "expr/outputs.h"
#include "expr/traits.h"
#include "expr/vars.h"
#include "source/kinds.h"
#include "source/projection.h"

typedef struct Projection
{
	GvSource source;
	GvSourceInput *input;
	Plan *plan;
	List *tlist;
	List *vars;
	List *entries;		/* those of the target list that are evaluated */
	GvOutputs *outputs; /* one for each; NULL if they are all Vars */
	bool may_fail;
	ResultState *gate; /* if the node has a one-time filter */
} Projection;

static bool
is_evaluated(const TargetEntry *entry, GvWanted wanted)
{
	return bms_is_member(entry->resno, wanted.columns) ||
		   !(IsA(entry->expr, Var) || IsA(entry->expr, Const));
}

GvWanted
gv_projection_needs(List *tlist, GvWanted wanted)
{
	GvWanted needed = {0};
	ListCell *cell;

	foreach(cell, tlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (!is_evaluated(entry, wanted))
			continue;
		if (IsA(entry->expr, Var))
			gv_want_column(&needed, ((Var *) entry->expr)->varattno,
						   bms_is_member(entry->resno, wanted.values));
		else
			gv_want_vars(&needed, (Node *) entry->expr);
		if (IsA(entry->expr, Var) && bms_is_member(entry->resno, wanted.keys))
			needed.keys = bms_add_member(needed.keys, ((Var *) entry->expr)->varattno);
	}
	return needed;
}

static int
next_renamed(Projection *projection, GvBatchLimit limit)
{
	GvSource *input = projection->input->source;
	int nrows = gv_source_next(input, limit);
	ListCell *cell;

	if (nrows == 0)
		return 0;
	foreach(cell, projection->entries)
	{
		const TargetEntry *entry = lfirst(cell);

		projection->source.columns[entry->resno - 1] =
			input->columns[((Var *) entry->expr)->varattno - 1];
	}
	projection->source.batch_bytes = input->batch_bytes;
	return nrows;
}

/* The verdict is kept where the server keeps it, so the node's rescan calls for a new one. */
static bool
is_open(ResultState *gate)
{
	if (gate->rs_checkqual)
	{
		gate->rs_done = !ExecQualAndReset(gate->resconstantqual, gate->ps.ps_ExprContext);
		gate->rs_checkqual = false;
	}
	return !gate->rs_done;
}

static int
projection_next(GvSource *source, GvBatchLimit limit)
{
	Projection *projection = (Projection *) source;
	GvSource *input = projection->input->source;
	GvOutputs *outputs = projection->outputs;
	int nrows;
	ListCell *cell;

	if (projection->gate != NULL && !is_open(projection->gate))
		return 0;
	if (outputs == NULL)
		return next_renamed(projection, limit);

	while ((nrows = gv_outputs_next(outputs)) == 0)
	{
		nrows = gv_source_next(input, limit);
		if (nrows == 0)
			return 0;
		gv_outputs_start(outputs, input->columns, nrows, limit.bytes);
	}

	foreach(cell, projection->entries)
		source->columns[((TargetEntry *) lfirst(cell))->resno - 1] =
			gv_outputs_column(outputs, foreach_current_index(cell));
	source->batch_bytes = input->batch_bytes + gv_outputs_bytes(outputs);
	return nrows;
}

static void
projection_rescan(GvSource *source)
{
	Projection *projection = (Projection *) source;

	if (projection->outputs != NULL)
		gv_outputs_rescan(projection->outputs);
}

static void
projection_release(GvSource *source)
{
	Projection *projection = (Projection *) source;

	if (projection->outputs != NULL)
		gv_outputs_release(projection->outputs);
}

/* The server projects the rows that the filter would drop, so that must not be able to fail. */
static bool
projection_push_filter(GvSource *source, GvRowFilter *filter, const AttrNumber *attnos)
{
	Projection *projection = (Projection *) source;
	AttrNumber *input_attnos = palloc(filter->nkeys * sizeof(AttrNumber));

	for (int k = 0; k < filter->nkeys; k++)
	{
		Expr *key = list_nth_node(TargetEntry, projection->tlist, attnos[k] - 1)->expr;

		if (!IsA(key, Var))
			return false;
		input_attnos[k] = ((Var *) key)->varattno;
	}
	return !projection->may_fail &&
		   gv_source_push_filter(projection->input->source, filter, input_attnos);
}

static void
projection_describe(GvSource *source, GvSourceInfo *info)
{
	Projection *projection = (Projection *) source;

	if (projection->outputs == NULL)
		return;

	List *generic = gv_outputs_generic_exprs(projection->outputs);

	if (projection->vars != NIL)
		generic = (List *) gv_restore_vars((Node *) generic, projection->vars);
	gv_source_info_add_generic(info, projection->plan, generic);
}

static const GvSourceMethods projection_methods = {
	.next = projection_next,
	.rescan = projection_rescan,
	.release = projection_release,
	.push_filter = projection_push_filter,
	.describe = projection_describe,
};

static Projection *
compile_projection(PlanState *node, List *tlist, GvWanted wanted, GvSourceContext *context)
{
	Projection *projection = gv_source_alloc(sizeof(Projection), &projection_methods, context);
	bool computes = false;
	ListCell *cell;

	projection->source.columns = palloc0(list_length(tlist) * sizeof(GvColumn *));
	projection->plan = node->plan;
	projection->tlist = tlist;
	foreach(cell, tlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (!is_evaluated(entry, wanted))
			continue;
		projection->entries = lappend(projection->entries, entry);
		computes |= !IsA(entry->expr, Var);
	}
	if (!computes)
		return projection;

	projection->may_fail = gv_expr_may_fail((Node *) tlist);
	projection->outputs = gv_source_outputs(context, node);
	foreach(cell, projection->entries)
		gv_outputs_add(projection->outputs, ((TargetEntry *) lfirst(cell))->expr, false,
					   GV_UNFILTERED);
	return projection;
}

GvSource *
gv_projection_create(PlanState *node, List *tlist, List *vars, GvWanted wanted, GvSource *input)
{
	Projection *projection = compile_projection(node, tlist, wanted, input->context);

	projection->vars = vars;
	projection->input = gv_source_add_input(&projection->source, NULL, (GvWanted){0});
	projection->input->source = input;
	return &projection->source;
}

static GvRefusal
check_result(const Plan *plan, const GvInputRules *rules)
{
	if (outerPlan(plan) == NULL || plan->qual != NIL)
		return GV_REFUSED_PLAN_FORM;
	return gv_rules_allow(rules, (Node *) plan->targetlist) ? GV_ACCEPTED
															: GV_REFUSED_EXPRESSION;
}

static List *
projected_plan(const Plan *plan)
{
	return list_make1(outerPlan(plan));
}

static GvSource *
create_result(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	List *tlist = node->plan->targetlist;
	Projection *projection = compile_projection(node, tlist, wanted, context);

	if (((const Result *) node->plan)->resconstantqual != NULL)
		projection->gate = castNode(ResultState, node);
	projection->input = gv_source_add_input(&projection->source, outerPlanState(node),
											gv_projection_needs(tlist, wanted));
	return &projection->source;
}

const GvSourceKind gv_result_kind = {GV_PASSED_ON, check_result, projected_plan, create_result};
