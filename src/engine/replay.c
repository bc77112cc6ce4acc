/*
 * replay.c
 *		Evaluates the inputs again, for rows that waited in stored form.
 *
 * The expressions are those that were compiled for the child's rows, so nothing is
 * looked up or checked again.
 */
#include "postgres.h"

#include "engine/replay.h"

struct GvReplay
{
	GvWorkspace *workspace;
	GvColumn **columns;			 /* of the stored form, without the rows between */
	const GvColumn **attributes; /* the same, by attribute number - 1 */
};

GvReplay *
gv_replay_create(GvWorkspace *workspace)
{
	const GvFeed *stored = &workspace->spec.stored;
	int natts = list_length(workspace->aggregation->child->plan->targetlist);
	GvReplay *replay = palloc(sizeof(GvReplay));

	replay->workspace = workspace;
	replay->columns = palloc(stored->layout.ncolumns * sizeof(GvColumn *));
	replay->attributes = palloc0(natts * sizeof(GvColumn *));
	for (int c = 0; c < stored->layout.ncolumns; c++)
	{
		const Var *var = castNode(Var, gv_input(&workspace->inputs, stored->inputs[c])->expr);

		replay->columns[c] = gv_column_create(workspace->capacity, false);
		replay->attributes[var->varattno - 1] = replay->columns[c];
	}
	return replay;
}

static void
close_gaps(GvColumn *result, const GvColumn *column, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
		result->values[i] = column->values[rows.index[i]];
	result->has_nulls = column->has_nulls;
	for (int i = 0; column->has_nulls && i < rows.count; i++)
		result->nulls[i] = column->nulls[rows.index[i]];
}

void
gv_replay_start(GvReplay *replay, const GvColumn *const *columns, GvRows rows)
{
	GvWorkspace *workspace = replay->workspace;

	for (int c = 0; c < workspace->spec.stored.layout.ncolumns; c++)
		close_gaps(replay->columns[c], columns[c], rows);
	gv_inputs_start(&workspace->inputs, replay->attributes, rows.count);
}
