/*
 * projection.c
 *		A source that evaluates a target list over another source.
 *
 * An entry that nobody reads is still evaluated, as the server would: it may fail.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "expr/outputs.h"
#include "source/sources.h"

typedef struct Projection
{
	GvSource source;
	GvSource *input;
	Plan *plan;
	List *vars;
	GvOutputs *outputs;
	int noutputs;
	AttrNumber *resnos;
} Projection;

static bool
is_evaluated(const TargetEntry *entry, const Bitmapset *attnos)
{
	return bms_is_member(entry->resno, attnos) ||
		   !(IsA(entry->expr, Var) || IsA(entry->expr, Const));
}

Bitmapset *
gv_projection_inputs(List *tlist, const Bitmapset *attnos)
{
	Bitmapset *inputs = NULL;
	ListCell *cell;

	foreach(cell, tlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (is_evaluated(entry, attnos))
			inputs = gv_add_var_attnos(inputs, (Node *) entry->expr);
	}
	return inputs;
}

static int
projection_next(GvSource *source, GvBatchLimit limit)
{
	Projection *projection = (Projection *) source;
	GvOutputs *outputs = projection->outputs;
	int nrows;

	while ((nrows = gv_outputs_next(outputs)) == 0)
	{
		nrows = gv_source_next(projection->input, limit);
		if (nrows == 0)
			return 0;
		gv_outputs_start(outputs, projection->input->columns, nrows, limit.bytes);
	}

	for (int i = 0; i < projection->noutputs; i++)
		source->columns[projection->resnos[i] - 1] = gv_outputs_column(outputs, i);
	source->batch_bytes = projection->input->batch_bytes + gv_outputs_bytes(outputs);
	return nrows;
}

static void
projection_rescan(GvSource *source)
{
	Projection *projection = (Projection *) source;

	gv_outputs_rescan(projection->outputs);
	projection->input->methods->rescan(projection->input);
}

static Node *
restore_vars(Node *node, void *vars)
{
	if (node != NULL && IsA(node, Var))
		return (Node *) list_nth_node(TargetEntry, vars, ((Var *) node)->varattno - 1)->expr;
	return expression_tree_mutator(node, restore_vars, vars);
}

static void
projection_describe(GvSource *source, GvSourceInfo *info)
{
	Projection *projection = (Projection *) source;
	List *generic = gv_outputs_generic_exprs(projection->outputs);

	if (projection->vars != NIL)
		generic = (List *) restore_vars((Node *) generic, projection->vars);
	projection->input->methods->describe(projection->input, info);
	gv_source_info_add_generic(info, projection->plan, generic);
}

static const GvSourceMethods projection_methods = {
	projection_next,
	projection_rescan,
	projection_describe,
};

GvSource *
gv_projection_source(PlanState *node, List *tlist, List *vars, GvSource *input,
					 const Bitmapset *attnos, int capacity)
{
	Projection *projection = palloc0(sizeof(Projection));
	ListCell *cell;

	projection->source.methods = &projection_methods;
	projection->source.columns = palloc0(list_length(tlist) * sizeof(GvColumn *));
	projection->input = input;
	projection->plan = node->plan;
	projection->vars = vars;
	projection->outputs = gv_outputs_create(node, capacity);
	projection->resnos = palloc(list_length(tlist) * sizeof(AttrNumber));

	foreach(cell, tlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (!is_evaluated(entry, attnos))
			continue;
		gv_outputs_add(projection->outputs, entry->expr, false, GV_UNFILTERED);
		projection->resnos[projection->noutputs++] = entry->resno;
	}
	return &projection->source;
}
