/*
 * nested_loop.c
 *		A source that runs a nested loop whose inner side depends on the outer row.
 *
 * The outer side is read in batches.  Where the inner side is a plain index scan,
 * it too is read in batches, for all those rows at once.  Any other inner plan, such
 * as a Memoize, is run for each outer row exactly as the server would run it, and
 * so is the join filter.  That is also how a join stops at its first match when
 * there are conditions to try first.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "source/index_probes.h"
#include "source/kinds.h"
#include "source/ordered_join.h"
#include "source/slot_rows.h"

/* As many places as a batch has rows. */
#define RECENT_KEY_BITS 10

/* The pairs that were found for a key.  It is out of date unless its "turn" is the loop's. */
typedef struct RecentKey
{
	Datum key;
	uint64 turn;
	uint16 first;
	uint16 count;
} RecentKey;

typedef struct NestedLoop
{
	GvOrderedJoin join;
	NestLoopState *node;
	GvSourceInput *outer;
	int nouter;

	/* If the inner side is read in batches. */
	GvIndexProbes *probes;
	GvSource *inner;

	/* If it is not. */
	GvSlotRows matches;
	TupleTableSlot *outer_slot; /* for the join filter, if there is one */
	bool scanning;				/* the inner plan, for the first row that is not settled */

	/* A key that repeats within a batch need not even ask a Memoize. */
	AttrNumber memoized_key; /* zero unless that is possible */
	RecentKey *recent;
	uint64 turn; /* counts the batches of matches */
} NestedLoop;

static bool
read_outer(NestedLoop *self, GvBatchLimit limit)
{
	self->nouter = gv_ordered_join_read(&self->join, GV_OUTER, self->outer->source, limit);
	return self->nouter > 0;
}

static bool
find_by_probes(GvOrderedJoin *join, GvBatchLimit limit)
{
	NestedLoop *self = (NestedLoop *) join;

	if (join->settled == self->nouter)
	{
		if (!read_outer(self, limit))
			return false;
		gv_index_probes_start(self->probes, join->columns[GV_OUTER], self->nouter);
	}

	int count = gv_ordered_join_read(join, GV_INNER, self->inner, limit);
	const uint16 *origins = gv_index_probes_origins(self->probes);

	memcpy(join->found.rows[GV_OUTER], origins, count * sizeof(uint16));
	memcpy(join->found.rows[GV_INNER], gv_row_numbers, count * sizeof(uint16));
	join->found.count = count;
	join->settled = count > 0 ? origins[count - 1] : self->nouter;
	return true;
}

static void
rescan_inner(NestedLoop *self, int row)
{
	PlanState *inner = innerPlanState(self->node);
	ListCell *cell;

	gv_set_loop_params(self->node, self->join.columns[GV_OUTER], row);
	foreach(cell, ((NestLoop *) self->node->js.ps.plan)->nestParams)
		inner->chgParam =
			bms_add_member(inner->chgParam, ((NestLoopParam *) lfirst(cell))->paramno);
	ExecReScan(inner);
	if (self->outer_slot != NULL)
		gv_slot_load(self->outer_slot, self->outer->wanted.columns,
					 self->join.columns[GV_OUTER], row);
}

static bool
passes_join_filter(NestedLoop *self, TupleTableSlot *inner)
{
	JoinState *node = &self->node->js;
	ExprContext *econtext = node->ps.ps_ExprContext;

	if (node->joinqual == NULL)
		return true;
	econtext->ecxt_outertuple = self->outer_slot;
	econtext->ecxt_innertuple = inner;
	if (ExecQualAndReset(node->joinqual, econtext))
		return true;
	InstrCountFiltered1(node, 1);
	return false;
}

static RecentKey *
recent_key(NestedLoop *self, Datum *key)
{
	if (self->memoized_key == 0)
		return NULL;

	const GvColumn *column = self->join.columns[GV_OUTER][self->memoized_key - 1];

	if (gv_column_is_null(column, self->join.settled))
		return NULL;
	*key = column->values[self->join.settled];
	return &self->recent[murmurhash32((uint32) *key) >> (32 - RECENT_KEY_BITS)];
}

/* The Memoize counts it as the hit that it would have been. */
static void
repeat_matches(NestedLoop *self, const RecentKey *recent)
{
	MemoizeState *memoize = (MemoizeState *) innerPlanState(self->node);
	GvRowPairs *found = &self->join.found;

	for (int i = 0; i < recent->count; i++)
		gv_add_pair(found, self->join.settled, found->rows[GV_INNER][recent->first + i]);
	self->join.settled++;
	memoize->stats.cache_hits++;
	if (memoize->ss.ps.instrument != NULL)
	{
		memoize->ss.ps.instrument->nloops++;
		memoize->ss.ps.instrument->ntuples += recent->count;
	}
}

/* Runs the inner plan until the current outer row is settled, or there is no more room. */
static void
scan_inner(NestedLoop *self, GvBatchLimit limit)
{
	GvOrderedJoin *join = &self->join;

	if (!self->scanning)
		rescan_inner(self, join->settled);
	do
	{
		CHECK_FOR_INTERRUPTS();

		TupleTableSlot *slot = ExecProcNode(innerPlanState(self->node));

		self->scanning = !TupIsNull(slot);
		if (self->scanning && passes_join_filter(self, slot))
		{
			gv_add_pair(&join->found, join->settled, self->matches.count);
			gv_slot_rows_add(&self->matches, slot);
			self->scanning = !join->first_match_only;
		}
	} while (self->scanning && join->found.count < limit.rows &&
			 gv_slot_rows_have_room(&self->matches, limit));
	join->settled += !self->scanning;
}

static void
match_outer_row(NestedLoop *self, GvBatchLimit limit)
{
	int first = self->join.found.count;
	Datum key = 0;
	RecentKey *recent = self->scanning ? NULL : recent_key(self, &key);

	if (recent != NULL && recent->turn == self->turn && recent->key == key &&
		first + recent->count <= limit.rows)
	{
		repeat_matches(self, recent);
		return;
	}
	scan_inner(self, limit);

	/* If the scan is unfinished, so is the turn. */
	if (recent != NULL)
		*recent = (RecentKey){key, self->turn, first, self->join.found.count - first};
}

static bool
find_by_rows(GvOrderedJoin *join, GvBatchLimit limit)
{
	NestedLoop *self = (NestedLoop *) join;
	GvSlotRows *matches = &self->matches;

	if (join->settled == self->nouter && !read_outer(self, limit))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(join->node->ps.state->es_query_cxt);

	gv_slot_rows_clear(matches);
	self->turn++;
	while (join->settled < self->nouter && join->found.count < limit.rows &&
		   gv_slot_rows_have_room(matches, limit))
		match_outer_row(self, limit);
	MemoryContextSwitchTo(caller);

	gv_slot_rows_finish(matches);
	join->row_bytes[GV_INNER] = gv_arena_used(&matches->arena) / Max(matches->count, 1);
	join->source.context->counters->of[GV_ROWS_FROM_CHILD_PLAN] += matches->count;
	return true;
}

static void
loop_open(GvSource *source)
{
	NestedLoop *self = (NestedLoop *) source;

	gv_ordered_join_open(source);
	if (self->probes == NULL)
		gv_slot_rows_open(&self->matches, source->context->capacity);
	if (self->memoized_key != 0)
		self->recent = palloc0(sizeof(RecentKey) << RECENT_KEY_BITS);
}

static void
loop_rescan(GvSource *source)
{
	NestedLoop *self = (NestedLoop *) source;

	gv_ordered_join_rescan(source);
	self->nouter = 0;
	self->scanning = false;
}

static void
loop_close(GvSource *source)
{
	NestedLoop *self = (NestedLoop *) source;

	if (self->probes != NULL)
		gv_index_probes_close(self->probes);
}

static const GvSourceMethods loop_methods = {
	.open = loop_open,
	.next = gv_ordered_join_next,
	.rescan = loop_rescan,
	.release = gv_ordered_join_release,
	.close = loop_close,
	.describe = gv_ordered_join_describe,
};

static GvRefusal
check_loop(const Plan *plan, const GvInputRules *rules)
{
	const NestLoop *loop = (const NestLoop *) plan;

	return loop->nestParams != NIL ? gv_check_ordered_join(&loop->join, rules)
								   : GV_REFUSED_UNPARAMETERIZED;
}

static List *
outer_plan(const Plan *plan)
{
	return list_make1(outerPlan(plan));
}

static AttrNumber
memoized_key(const NestLoop *plan)
{
	const Var *key = linitial_node(NestLoopParam, plan->nestParams)->paramval;

	if (!IsA(innerPlan(plan), Memoize) || list_length(plan->nestParams) > 1 ||
		plan->join.joinqual != NIL || !get_typbyval(key->vartype))
		return 0;
	return key->varattno;
}

static void
prepare_rows(NestedLoop *self, GvWanted wanted)
{
	gv_slot_rows_init(&self->matches, ExecGetResultType(innerPlanState(self->node)), wanted);
	self->join.columns[GV_INNER] = self->matches.columns;
	self->join.prefiltered = true;
	self->memoized_key = memoized_key((const NestLoop *) self->node->js.ps.plan);
	if (self->node->js.joinqual != NULL)
		self->outer_slot = gv_slot_create(ExecGetResultType(outerPlanState(self->node)));
}

static GvSource *
create_loop(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	const NestLoop *plan = (const NestLoop *) node->plan;
	bool probes = gv_can_probe_index(plan, &context->rules);
	NestedLoop *self =
		gv_ordered_join_alloc(sizeof(NestedLoop), &loop_methods,
							  probes ? find_by_probes : find_by_rows, node, wanted, context);
	GvSource *source = &self->join.source;
	GvWanted outer = gv_ordered_join_needs(&self->join, GV_OUTER);
	GvWanted inner = gv_ordered_join_needs(&self->join, GV_INNER);
	ListCell *cell;

	self->node = castNode(NestLoopState, node);
	foreach(cell, plan->nestParams)
		gv_want_column(&outer, lfirst_node(NestLoopParam, cell)->paramval->varattno, true);
	self->outer = gv_source_add_input(source, outerPlanState(node), outer);

	if (probes)
	{
		self->probes = gv_index_probes_create(self->node, inner, context, &self->inner);
		gv_source_add_input(source, innerPlanState(node), inner)->source = self->inner;
	}
	else
		prepare_rows(self, inner);
	return gv_join_output_project(self->join.output);
}

const GvSourceKind gv_nested_loop_kind = {GV_FROM_BATCH_JOIN, check_loop, outer_plan,
										  create_loop};
