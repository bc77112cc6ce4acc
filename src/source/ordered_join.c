/*
 * ordered_join.c
 *		What nested loops and merge joins share: rows come out in the outer side's order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "source/ordered_join.h"

/* The inner row of an outer row that has no match. */
#define NO_ROW PG_UINT16_MAX

bool
gv_join_is_exchanged(const Join *plan)
{
	return plan->jointype == JOIN_RIGHT || gv_is_right_anti(plan->jointype);
}

static bool
is_anti(const Join *plan)
{
	return plan->jointype == JOIN_ANTI || gv_is_right_anti(plan->jointype);
}

bool
gv_join_fills_outer(const Join *plan)
{
	return plan->jointype == JOIN_LEFT || plan->jointype == JOIN_RIGHT || is_anti(plan);
}

bool
gv_join_stops_at_first_match(const Join *plan)
{
	return plan->jointype == JOIN_SEMI || is_anti(plan) ||
		   (plan->inner_unique && !gv_join_is_exchanged(plan));
}

GvRefusal
gv_check_ordered_join(const Join *plan, const GvInputRules *rules)
{
	if (plan->jointype != JOIN_INNER && plan->jointype != JOIN_SEMI &&
		!gv_join_fills_outer(plan))
		return GV_REFUSED_JOIN_TYPE;
	if (gv_join_is_exchanged(plan) && rules->keep_order)
		return GV_REFUSED_ORDER_SHOWS;

	/* One side runs ahead of the other, which volatile calls on the two could tell. */
	if (rules->immutable_only)
		return GV_REFUSED_VOLATILE_INPUT;
	return gv_join_output_supported(plan, rules) ? GV_ACCEPTED : GV_REFUSED_EXPRESSION;
}

static void
gather_with_gaps(GvColumn *result, const GvColumn *const *columns, AttrNumber attno,
				 const uint16 *rows, int count)
{
	result->has_nulls = false;
	for (int i = 0; i < count; i++)
	{
		bool isnull = rows[i] == NO_ROW || gv_column_is_null(columns[attno - 1], rows[i]);

		if (!isnull)
			result->values[i] = columns[attno - 1]->values[rows[i]];
		result->nulls[i] = isnull;
		result->has_nulls |= isnull;
	}
}

static const GvColumn *
fetch_column(GvSource *source, GvSide planned, AttrNumber attno, GvColumn *buffer)
{
	GvOrderedJoin *join = (GvOrderedJoin *) source;
	GvSide side = gv_planned_side(join->exchanged, planned);
	const uint16 *rows = join->fetched->rows[side];
	int count = join->fetched->count;

	if (side == GV_INNER && join->fills_outer)
	{
		gather_with_gaps(buffer, join->columns[side], attno, rows, count);
		return buffer;
	}

	const GvColumn *column = join->columns[side][attno - 1];

	for (int i = 0; i < count; i++)
		buffer->values[i] = column->values[rows[i]];
	buffer->has_nulls = column->has_nulls;
	for (int i = 0; column->has_nulls && i < count; i++)
		buffer->nulls[i] = column->nulls[rows[i]];
	return buffer;
}

void *
gv_ordered_join_alloc(Size size, const GvSourceMethods *methods, GvFindPairs find,
					  PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	GvOrderedJoin *join = gv_source_alloc(size, methods, context);
	const Join *plan = (const Join *) node->plan;

	join->source.supply = GV_FROM_BATCH_JOIN;
	join->node = (JoinState *) node;
	join->find = find;
	join->exchanged = gv_join_is_exchanged(plan);
	join->fills_outer = gv_join_fills_outer(plan);
	join->first_match_only = gv_join_stops_at_first_match(plan);
	join->returns_matches = !is_anti(plan);
	join->output = gv_join_output_create(&join->source, join->node, wanted, fetch_column);
	return join;
}

GvWanted
gv_ordered_join_needs(const GvOrderedJoin *join, GvSide side)
{
	GvWanted wanted = {0};

	gv_want_vars(&wanted, (Node *) gv_join_output_vars(join->output,
													   gv_planned_side(join->exchanged, side)));
	return wanted;
}

int
gv_ordered_join_read(GvOrderedJoin *join, GvSide side, GvSource *input, GvBatchLimit limit)
{
	int nrows = gv_source_next(input, limit);

	join->columns[side] = input->columns;
	join->row_bytes[side] = nrows > 0 ? input->batch_bytes / nrows : 0;
	if (side == GV_OUTER)
		join->next_outer = join->settled = 0;
	return nrows;
}

void
gv_ordered_join_open(GvSource *source)
{
	GvOrderedJoin *join = (GvOrderedJoin *) source;

	for (int side = 0; side < GV_NSIDES; side++)
	{
		join->found.rows[side] = palloc(source->context->capacity * sizeof(uint16));
		join->returned.rows[side] = palloc(source->context->capacity * sizeof(uint16));
	}
	gv_join_output_open(join->output);
}

static void
keep_pairs(GvRowPairs *pairs, GvRows kept)
{
	for (int side = 0; side < GV_NSIDES && kept.count < pairs->count; side++)
	{
		for (int i = 0; i < kept.count; i++)
			pairs->rows[side][i] = pairs->rows[side][kept.index[i]];
	}
	pairs->count = kept.count;
}

/* Takes the matches that this kind of join returns, and the unmatched rows between them. */
static void
choose_rows(GvOrderedJoin *join, int most)
{
	const GvRowPairs *found = &join->found;
	GvRowPairs returned = {{join->returned.rows[GV_OUTER], join->returned.rows[GV_INNER]}};
	bool returns_first = join->returns_matches;
	bool returns_later = returns_first && !join->first_match_only;
	int pair = join->next_pair;
	int next_outer = join->next_outer;

	while (returned.count < most)
	{
		int outer = pair < found->count ? found->rows[GV_OUTER][pair] : join->settled;

		if (join->fills_outer && next_outer < outer)
			gv_add_pair(&returned, next_outer++, NO_ROW);
		else if (pair == found->count)
			break;
		else
		{
			if (returns_later || (returns_first && outer >= next_outer))
				gv_add_pair(&returned, outer, found->rows[GV_INNER][pair]);
			next_outer = outer + 1;
			pair++;
		}
	}
	join->returned.count = returned.count;
	join->next_pair = pair;
	join->next_outer = next_outer;
}

static void
find_matches(GvOrderedJoin *join, GvBatchLimit limit)
{
	CHECK_FOR_INTERRUPTS();
	join->found.count = join->next_pair = 0;
	join->done = !join->find(join, limit);
	join->fetched = &join->found;
	if (!join->prefiltered)
		keep_pairs(&join->found, gv_join_output_match(join->output, join->found.count));
}

int
gv_ordered_join_next(GvSource *source, GvBatchLimit limit)
{
	GvOrderedJoin *join = (GvOrderedJoin *) source;
	GvRowPairs *returned = &join->returned;

	while (!join->done)
	{
		/* A long value counts as often as it is returned. */
		Size row_bytes = join->row_bytes[GV_OUTER] + join->row_bytes[GV_INNER];

		choose_rows(join, (int) Min(limit.rows, limit.bytes / Max(row_bytes, 1) + 1));
		if (returned->count == 0)
		{
			find_matches(join, limit);
			continue;
		}

		join->fetched = returned;
		keep_pairs(returned, gv_join_output_filter(join->output, returned->count, GV_NO_SIDE));
		if (returned->count > 0)
		{
			source->columns = gv_join_output_columns(join->output, returned->count, GV_NO_SIDE);
			source->batch_bytes = returned->count * row_bytes;
			return returned->count;
		}
	}
	return 0;
}

void
gv_ordered_join_rescan(GvSource *source)
{
	GvOrderedJoin *join = (GvOrderedJoin *) source;

	join->found.count = join->next_pair = join->next_outer = join->settled = 0;
	join->done = false;
	gv_join_output_rescan(join->output);
}

void
gv_ordered_join_release(GvSource *source)
{
	gv_join_output_release(((GvOrderedJoin *) source)->output);
}

void
gv_ordered_join_describe(GvSource *source, GvSourceInfo *info)
{
	gv_join_output_describe(((GvOrderedJoin *) source)->output, info);
}
