/*
 * hash_join.c
 *		A source that runs a Hash Join, and its Hash, with join/.
 *
 * This file reads the two sides as the server's node would.  That one often fetches
 * an outer row before it builds its table, and skips either side if the other proves
 * empty.  An error in the skipped side must stay unraised, so we do just the same.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/plans.h"
#include "expr/traits.h"
#include "join/shared.h"
#include "source/join_output.h"
#include "source/join_side.h"
#include "source/kinds.h"

/* What an inner row takes in the table besides its columns. */
#define RECORD_OVERHEAD_BYTES                                                                  \
	(sizeof(GvRecord) + MAXIMUM_ALIGNOF / 2 + GV_DIRECTORY_BYTES_PER_RECORD)

typedef struct HashJoinSource
{
	GvSource source;
	HashJoinState *node;
	HashState *hash;
	GvJoinSide sides[GV_NSIDES];
	GvJoinOutput *output;
	GvJoin *join;
	GvRowFilter filter;
	bool filter_offered;
	bool may_fail; /* its own expressions, or any on its outer side */

	bool running; /* since the last rescan */
	bool done;
	bool inner_read;
	bool outer_not_empty; /* as the server's node has it */

	GvBatchLimit limit; /* of the call under way */
	int outer_rows;		/* to ask for next */
} HashJoinSource;

static int
read_side(void *reader, GvSide side, const GvColumn *const **columns)
{
	HashJoinSource *self = reader;
	int capacity = self->source.context->capacity;
	int rows = capacity;

	/* Asked for one row, read as little as may do: the caller may want no more. */
	if (side == GV_OUTER && self->limit.rows == 1 && self->join->state != GV_JOIN_DEALING)
	{
		rows = self->may_fail ? 1 : self->outer_rows;
		self->outer_rows = Min(self->outer_rows * 2, capacity);
	}
	*columns = self->sides[side].columns;
	return gv_join_side_next(&self->sides[side], (GvBatchLimit){rows, self->limit.bytes});
}

static const GvColumn *
fetch_column(GvSource *source, GvSide side, AttrNumber attno, GvColumn *buffer)
{
	HashJoinSource *self = (HashJoinSource *) source;
	GvJoin *join = self->join;
	int column = self->sides[side].column_of[attno - 1];
	GvPairs *pairs = &join->probe->pairs;

	if (buffer->codes.of == NULL && bms_is_member(attno, self->sides[side].input->wanted.keys))
		buffer->codes.of =
			MemoryContextAlloc(source->memory, source->context->capacity * sizeof(uint32));
	if (side == GV_OUTER)
		return gv_pairs_outer_column(pairs, join->columns[GV_OUTER][column], buffer);

	gv_join_table_gather(join->table, &pairs->inner, column, buffer);
	buffer->codes.dictionary = 0;
	if (buffer->codes.of != NULL && join->state == GV_JOIN_MATCHING)
		gv_join_table_codes(join->table, pairs->handles, pairs->inner.count, &buffer->codes);
	return buffer;
}

static GvRows
select_rows(GvRowFilter *filter, const GvColumn *const *keys, GvRows rows, uint16 *buffer)
{
	HashJoinSource *self =
		(HashJoinSource *) ((char *) filter - offsetof(HashJoinSource, filter));
	GvRows kept = gv_join_select(self->join, keys, rows, buffer);

	self->source.context->counters->of[GV_ROWS_DROPPED_BY_JOIN_FILTER] +=
		rows.count - kept.count;
	return kept;
}

static void
offer_filter(HashJoinSource *self)
{
	const GvJoinSpec *spec = &self->join->spec;
	GvJoinSide *outer = &self->sides[GV_OUTER];

	if (spec->fills[GV_OUTER] || outer->computed != NULL ||
		spec->keys.count > GV_MAX_FILTER_KEYS || !gv_join_can_select(self->join))
		return;

	if (!self->filter_offered)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(self));

		self->filter.nkeys = spec->keys.count;
		gv_source_push_filter(outer->input->source, &self->filter, outer->attnos);
		self->filter_offered = true;
		MemoryContextSwitchTo(caller);
	}
	self->filter.select = select_rows;
}

/* The server's test of whether the outer side is worth a look before the build. */
static bool
looks_at_outer_first(const HashJoinSource *self)
{
	const GvJoin *join = self->join;

	if (join->spec.fills[GV_INNER] || join->shared != NULL)
		return false;
	return join->spec.fills[GV_OUTER] ||
		   (outerPlanState(self->node)->plan->startup_cost < self->hash->ps.plan->total_cost &&
			!self->outer_not_empty);
}

static void
build(HashJoinSource *self)
{
	PlanState *hash = &self->hash->ps;

	/* The server's join rescans its inner side only if it has a table of its own. */
	if (self->inner_read || hash->chgParam != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(hash->state->es_query_cxt);

		ExecReScan(hash);
		MemoryContextSwitchTo(caller);
	}
	self->inner_read = true;

	if (hash->instrument != NULL)
		InstrStartNode(hash->instrument);
	gv_join_build(self->join);
	if (hash->instrument != NULL)
		InstrStopNode(hash->instrument, (double) self->join->rows_built);
	gv_join_side_release(&self->sides[GV_INNER]);
	gv_source_release(self->sides[GV_INNER].input->source);
}

/* Returns false if the outer side is known to be empty. */
static bool
start(HashJoinSource *self)
{
	GvJoin *join = self->join;

	self->outer_rows = 1;
	self->outer_not_empty |= join->saw_outer_key;
	join->saw_outer_key = false;

	if (self->hash->ps.chgParam == NULL && gv_join_rewind(join))
		self->outer_not_empty = false;
	else
	{
		gv_join_reset(join);
		if (looks_at_outer_first(self))
		{
			self->outer_not_empty =
				gv_join_side_peek(&self->sides[GV_OUTER], self->limit.bytes);
			if (!self->outer_not_empty)
				return false;
		}
		build(self);

		/* It is forgotten only if the join goes on to probe. */
		self->outer_not_empty &= join->state == GV_JOIN_FILLING_INNER;
	}
	offer_filter(self);
	return true;
}

static void
report_table(HashJoinSource *self)
{
	HashState *hash = self->hash;
	GvJoinStats stats = self->join->stats;

	if (hash->ps.instrument == NULL || stats.npasses == 0)
		return;
	if (hash->hinstrument == NULL)
		hash->hinstrument =
			MemoryContextAllocZero(hash->ps.state->es_query_cxt, sizeof(HashInstrumentation));

	HashInstrumentation *shown = hash->hinstrument;

	shown->nbuckets = shown->nbuckets_original = Max(shown->nbuckets, (int) stats.nslots);
	shown->nbatch = shown->nbatch_original = Max(shown->nbatch, (int) stats.npasses);
	shown->space_peak = Max(shown->space_peak, stats.peak_bytes);
}

/* About what the pairs' by-reference values take, since whoever reads them may copy them. */
static Size
output_bytes(const HashJoinSource *self, int npairs)
{
	const GvJoin *join = self->join;
	const GvJoinTableHeader *header = join->table->header;
	Size outer = self->sides[GV_OUTER].bytes_per_row;
	Size inner = join->format.nvariable > 0 && header->summary.nrows > 0
					 ? header->totals.chunk_bytes / header->summary.nrows
					 : 0;

	return (outer + inner) * npairs;
}

static int
next_pairs(HashJoinSource *self)
{
	GvJoin *join = self->join;
	GvPairs *pairs = &join->probe->pairs;
	GvSide null_side;

	while (gv_join_next(join, self->limit.rows, &null_side))
	{
		if (null_side == GV_NO_SIDE)
		{
			gv_pairs_keep(pairs, gv_join_output_match(self->output, pairs->inner.count));
			gv_join_confirm(join);
		}
		gv_pairs_keep(pairs,
					  gv_join_output_filter(self->output, pairs->inner.count, null_side));
		if (pairs->inner.count == 0)
			continue;

		self->source.columns =
			gv_join_output_columns(self->output, pairs->inner.count, null_side);
		self->source.batch_bytes = output_bytes(self, pairs->inner.count);
		return pairs->inner.count;
	}
	return 0;
}

static int
hash_join_next(GvSource *source, GvBatchLimit limit)
{
	HashJoinSource *self = (HashJoinSource *) source;

	self->limit = limit;
	if (!self->running)
	{
		self->running = true;
		self->done = !start(self);
	}

	int nrows = self->done ? 0 : next_pairs(self);

	self->done = nrows == 0;
	report_table(self);
	return nrows;
}

static void
hash_join_open(GvSource *source)
{
	HashJoinSource *self = (HashJoinSource *) source;

	gv_join_open(self->join);
	gv_join_output_open(self->output);
}

static void
hash_join_rescan(GvSource *source)
{
	HashJoinSource *self = (HashJoinSource *) source;

	self->running = false;
	self->filter.select = NULL;
	gv_join_output_rescan(self->output);
	for (GvSide side = GV_OUTER; side < GV_NSIDES; side++)
		gv_join_side_rescan(&self->sides[side]);
}

/* A whole table stays, as the server's would. */
static void
hash_join_release(GvSource *source)
{
	HashJoinSource *self = (HashJoinSource *) source;

	if (!self->join->whole)
		gv_join_reset(self->join);
	gv_join_output_release(self->output);
	for (GvSide side = GV_OUTER; side < GV_NSIDES; side++)
		gv_join_side_release(&self->sides[side]);
}

static void
hash_join_close(GvSource *source)
{
	gv_join_reset(((HashJoinSource *) source)->join);
}

static void
hash_join_describe(GvSource *source, GvSourceInfo *info)
{
	HashJoinSource *self = (HashJoinSource *) source;

	for (GvSide side = GV_OUTER; side < GV_NSIDES; side++)
		gv_source_info_add_generic(info, self->node->js.ps.plan,
								   gv_join_side_generic_exprs(&self->sides[side]));
	gv_join_output_describe(self->output, info);
}

static const GvSourceMethods hash_join_methods = {
	.open = hash_join_open,
	.next = hash_join_next,
	.rescan = hash_join_rescan,
	.release = hash_join_release,
	.close = hash_join_close,
	.describe = hash_join_describe,
};

static Size
shared_size(GvSource *source, int nparticipants)
{
	return gv_join_shared_size(((HashJoinSource *) source)->join, nparticipants);
}

static void
init_shared(GvSource *source, void *shared, int nparticipants, dsm_segment *segment)
{
	gv_join_shared_init(((HashJoinSource *) source)->join, shared, nparticipants, segment);
}

static void
reinit_shared(GvSource *source, void *shared)
{
	GvJoin *join = ((HashJoinSource *) source)->join;

	gv_join_reset(join);
	gv_join_shared_reinit(join, shared);
}

static void
use_shared(GvSource *source, void *shared)
{
	GvJoin *join = ((HashJoinSource *) source)->join;

	gv_join_reset(join);
	join->shared = shared;
}

static const GvSharingMethods sharing_methods = {shared_size, init_shared, reinit_shared,
												 use_shared};

static GvRefusal
check_hash_join(const Plan *plan, const GvInputRules *rules)
{
	const HashJoin *join = (const HashJoin *) plan;
	ListCell *cell;

	if (rules->keep_order)
		return GV_REFUSED_ORDER_SHOWS;
	if (!gv_join_output_supported(&join->join, rules) ||
		!gv_rules_allow(rules, (Node *) join->hashclauses))
		return GV_REFUSED_EXPRESSION;
	if (plan->parallel_aware &&
		(!rules->shares_memory || gv_is_right_semi(join->join.jointype)))
		return GV_REFUSED_SHARED_TABLE;

	/* The server tests no pair whose inner row has matched; a batch might. */
	if (gv_is_right_semi(join->join.jointype) && gv_expr_may_fail((Node *) join->join.joinqual))
		return GV_REFUSED_CONDITION_MAY_FAIL;

	foreach(cell, join->hashclauses)
	{
		if (!op_strict(lfirst_node(OpExpr, cell)->opno))
			return GV_REFUSED_LAX_OPERATOR;
	}
	return GV_ACCEPTED;
}

static List *
joined_plans(const Plan *plan)
{
	return list_make2(outerPlan(plan), outerPlan(innerPlan(plan)));
}

static Expr *
unless_null(List *earlier_keys, Expr *key)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, earlier_keys)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = lfirst(cell);
		test->nulltesttype = IS_NOT_NULL;
		tests = lappend(tests, test);
	}
	when->expr = make_ands_explicit(tests);
	when->result = key;
	choice->casetype = exprType((Node *) key);
	choice->casecollid = exprCollation((Node *) key);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, choice->casecollid);
	return (Expr *) choice;
}

/* Unless it keeps such rows, the server stops at a row's first NULL key. */
static List *
key_expressions(List *clauses, GvSide side, bool fills)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		Expr *key = list_nth(lfirst_node(OpExpr, cell)->args, side);

		while (IsA(key, RelabelType))
			key = ((RelabelType *) key)->arg;
		if (keys != NIL && !fills && gv_expr_may_fail((Node *) key))
			key = unless_null(keys, key);
		keys = lappend(keys, key);
	}
	return keys;
}

static GvJoinSpec
describe_join(HashJoinSource *self)
{
	const HashJoin *plan = (const HashJoin *) self->node->js.ps.plan;
	const Hash *hash = (const Hash *) self->hash->ps.plan;
	JoinType type = plan->join.jointype;
	double rows = plan->join.plan.parallel_aware ? hash->rows_total : hash->plan.plan_rows;

	return (GvJoinSpec){
		.keys = gv_join_keys_create(plan->hashclauses),
		.read = read_side,
		.reader = self,
		.fills = {self->node->hj_NullInnerTupleSlot != NULL,
				  self->node->hj_NullOuterTupleSlot != NULL},
		.returns_matches = type != JOIN_ANTI && !gv_is_right_anti(type),
		.first_match = {self->node->js.single_match || type == JOIN_ANTI,
						gv_is_right_semi(type)},
		.condition_may_fail = gv_expr_may_fail((Node *) plan->join.joinqual),
		.expected_rows = rows,
		.expected_bytes = rows * (double) (hash->plan.plan_width + RECORD_OVERHEAD_BYTES),
		.capacity = self->source.context->capacity,
		.limit = get_hash_memory_limit(),
		.counters = self->source.context->counters,
	};
}

static GvSource *
create_hash_join(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	HashJoinSource *self = gv_source_alloc(sizeof(HashJoinSource), &hash_join_methods, context);
	List *clauses = ((HashJoin *) node->plan)->hashclauses;

	self->source.supply = GV_FROM_BATCH_JOIN;
	self->node = castNode(HashJoinState, node);
	self->hash = castNode(HashState, innerPlanState(node));
	self->output = gv_join_output_create(&self->source, &self->node->js, wanted, fetch_column);
	self->may_fail = gv_expr_may_fail((Node *) gv_plan_expressions(node->plan)) ||
					 gv_plan_may_fail(outerPlan(node->plan));

	GvJoinSpec spec = describe_join(self);

	for (GvSide side = GV_OUTER; side < GV_NSIDES; side++)
	{
		gv_join_side_init(&self->sides[side], &self->source, node,
						  side == GV_OUTER ? outerPlanState(node) : outerPlanState(self->hash),
						  key_expressions(clauses, side, spec.fills[side]),
						  gv_join_output_vars(self->output, side));
		self->sides[side].input->wanted.keys = gv_join_output_keys(self->output, side);
		spec.layouts[side] = self->sides[side].layout;
	}
	self->join = gv_join_create(&spec, node->state);
	if (node->plan->parallel_aware)
		gv_source_share(&self->source, node->plan, &sharing_methods);
	return gv_join_output_project(self->output);
}

const GvSourceKind gv_hash_join_kind = {GV_FROM_BATCH_JOIN, check_hash_join, joined_plans,
										create_hash_join};
