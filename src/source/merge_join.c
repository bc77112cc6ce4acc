/*
 * merge_join.c
 *		A source that merges two sorted inputs, a batch of each at a time.
 *
 * The inner rows that equal one outer row are a "group".  The server marks a group's
 * start and goes back to it for each equal outer row.  Here it is simply still in
 * the inner batch.  If a group outlasts a batch, and the next outer row is equal, its
 * earlier part is kept in a tuplestore.  The current outer row is in one of three states:
 *
 * SEEKING		Its group is being looked for.  That may be the last row's.
 * REPLAYING	It is being paired with the stored part of the group.
 * JOINING		It is being paired with the part in the inner batch, and in those after.
 *
 * The server stops when one side ends, and we have by then read further into the
 * other.  So a join is declined if reading on could raise an error.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"
#include "utils/tuplestore.h"

#include "expr/traits.h"
#include "source/kinds.h"
#include "source/ordered_join.h"
#include "source/slot_rows.h"

/* A join may end after very few rows, so each side's batches start small. */
#define FIRST_BATCH_ROWS 8

typedef enum State
{
	SEEKING,
	REPLAYING,
	JOINING,
} State;

/* Its sides are those of the plan. */
typedef struct Key
{
	AttrNumber attnos[GV_NSIDES];
	SortSupportData order;
} Key;

typedef struct Batch
{
	const GvColumn *const *columns;
	int count;
	Size row_bytes;
} Batch;

typedef struct Side
{
	GvSourceInput *input;
	Batch batch;
	int rows_to_ask;
	bool ended;
	PlanState *material; /* above the input, only so that the server can go back */
	bool ever_read;
	TupleTableSlot *slot; /* for copying a row */
	GvSlotRows copies;	  /* the held outer row, or some stored inner rows */
} Side;

typedef struct MergeJoinSource
{
	GvOrderedJoin join;
	Key *keys;
	int nkeys;
	Side outer;
	Side inner;

	State state;
	int row; /* of the outer batch */
	Batch
		after_held; /* the outer input's batch, while a copy of the row before it is current */

	/* In the inner batch.  Rows from group_end on have not been found equal. */
	int group_start;
	int group_end;
	int next_inner; /* to be paired */

	Tuplestorestate *stored; /* NULL unless the group began in an earlier batch */
	TupleTableSlot *stored_slot;
} MergeJoinSource;

static inline AttrNumber
key_attno(const MergeJoinSource *self, int k, GvSide side)
{
	return self->keys[k].attnos[gv_planned_side(self->join.exchanged, side)];
}

static inline bool
has_null_key(const MergeJoinSource *self, GvSide side, const Batch *batch, int row)
{
	for (int k = 0; k < self->nkeys; k++)
	{
		if (gv_column_is_null(batch->columns[key_attno(self, k, side) - 1], row))
			return true;
	}
	return false;
}

/* Do all rows from this one on have a NULL key? */
static bool
only_nulls_follow(const MergeJoinSource *self, GvSide side, const Batch *batch, int row)
{
	return !self->keys[0].order.ssup_nulls_first &&
		   gv_column_is_null(batch->columns[key_attno(self, 0, side) - 1], row);
}

/* The outer row has no NULL key.  An inner row that has one is less, and so passed over. */
static inline int
compare(const MergeJoinSource *self, const Batch *outer, int outer_row, const Batch *inner,
		int inner_row)
{
	if (has_null_key(self, GV_INNER, inner, inner_row))
		return 1;
	for (int k = 0; k < self->nkeys; k++)
	{
		Datum a = outer->columns[key_attno(self, k, GV_OUTER) - 1]->values[outer_row];
		Datum b = inner->columns[key_attno(self, k, GV_INNER) - 1]->values[inner_row];
		SortSupport support = &self->keys[k].order;
		int order = self->join.exchanged ? ApplySortComparator(b, false, a, false, support)
										 : ApplySortComparator(a, false, b, false, support);

		if (order != 0)
			return (order > 0) != self->join.exchanged ? 1 : -1;
	}
	return 0;
}

/* For a lone comparison, outside the memory context of merge_batches(). */
static bool
keys_equal(const MergeJoinSource *self, const Batch *outer, int outer_row, const Batch *inner,
		   int inner_row)
{
	MemoryContext caller =
		MemoryContextSwitchTo(self->join.node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	bool equal = !has_null_key(self, GV_OUTER, outer, outer_row) &&
				 compare(self, outer, outer_row, inner, inner_row) == 0;

	MemoryContextSwitchTo(caller);
	return equal;
}

static void
use_batch(MergeJoinSource *self, GvSide side, const Batch *batch)
{
	self->join.columns[side] = batch->columns;
	self->join.row_bytes[side] = batch->row_bytes;
}

/* A Material that has stored nothing leaves its child as it is. */
static void
restart_material(Side *side)
{
	PlanState *child = outerPlanState(side->material);
	MemoryContext caller = MemoryContextSwitchTo(child->state->es_query_cxt);

	if (side->material->chgParam != NULL)
		ExecReScan(side->material);
	if (side->ever_read && child->chgParam == NULL)
		ExecReScan(child);
	MemoryContextSwitchTo(caller);
}

static Batch
read_side(Side *side, GvBatchLimit limit)
{
	GvSource *input = side->input->source;
	Instrumentation *counts = side->material != NULL ? side->material->instrument : NULL;

	if (side->material != NULL && !input->started)
		restart_material(side);
	side->ever_read = true;
	limit.rows = Min(limit.rows, side->rows_to_ask);
	side->rows_to_ask = Min(side->rows_to_ask * 2, GV_MAX_BATCH_ROWS);
	if (counts != NULL)
		InstrStartNode(counts);

	int count = side->ended ? 0 : gv_source_next(input, limit);

	if (counts != NULL)
		InstrStopNode(counts, count);
	side->ended = count == 0;
	return (Batch){input->columns, count, count > 0 ? input->batch_bytes / count : 0};
}

static Batch
copied_batch(Side *side)
{
	GvSlotRows *copies = &side->copies;

	gv_slot_rows_finish(copies);
	return (Batch){copies->columns, copies->count,
				   gv_arena_used(&copies->arena) / Max(copies->count, 1)};
}

static void
read_outer(MergeJoinSource *self, GvBatchLimit limit)
{
	self->outer.batch =
		self->after_held.count > 0 ? self->after_held : read_side(&self->outer, limit);
	self->after_held.count = 0;
	self->row = self->join.next_outer = self->join.settled = 0;
	use_batch(self, GV_OUTER, &self->outer.batch);
}

static void
read_inner(MergeJoinSource *self, GvBatchLimit limit)
{
	self->inner.batch = read_side(&self->inner, limit);
	self->group_start = self->group_end = self->next_inner = 0;
}

/* Sets the batch's last row aside, so as to see the row after it. */
static void
hold_outer_row(MergeJoinSource *self, GvBatchLimit limit)
{
	Side *outer = &self->outer;

	gv_slot_load(outer->slot, outer->input->wanted.columns, outer->batch.columns, self->row);
	gv_slot_rows_clear(&outer->copies);
	gv_slot_rows_add(&outer->copies, outer->slot);
	outer->batch = copied_batch(outer);
	use_batch(self, GV_OUTER, &outer->batch);
	self->join.next_outer = self->join.next_outer > self->row;
	self->row = self->join.settled = 0;
	self->after_held = read_side(outer, limit);
}

static bool
group_may_be_needed_again(MergeJoinSource *self, GvBatchLimit limit)
{
	Side *outer = &self->outer;

	if (self->row + 1 == outer->batch.count && self->after_held.count == 0 && !outer->ended)
	{
		if (limit.rows == 1)
			return true;
		hold_outer_row(self, limit);
	}

	if (self->row + 1 < outer->batch.count)
		return keys_equal(self, &outer->batch, self->row + 1, &self->inner.batch,
						  self->group_start);
	return self->after_held.count > 0 &&
		   keys_equal(self, &self->after_held, 0, &self->inner.batch, self->group_start);
}

static void
store_group(MergeJoinSource *self)
{
	Side *inner = &self->inner;
	MemoryContext caller = MemoryContextSwitchTo(self->join.node->ps.state->es_query_cxt);

	if (self->stored == NULL)
		self->stored = tuplestore_begin_heap(false, false, work_mem);
	MemoryContextSwitchTo(caller);
	for (int row = self->group_start; row < self->group_end; row++)
	{
		gv_slot_load(inner->slot, inner->input->wanted.columns, inner->batch.columns, row);
		tuplestore_puttupleslot(self->stored, inner->slot);
	}
}

static void
forget_stored(MergeJoinSource *self)
{
	if (self->stored == NULL)
		return;
	ExecClearTuple(self->stored_slot);
	tuplestore_end(self->stored);
	self->stored = NULL;
}

static Batch
read_stored(MergeJoinSource *self, GvBatchLimit limit)
{
	GvSlotRows *copies = &self->inner.copies;

	gv_slot_rows_clear(copies);
	while (gv_slot_rows_have_room(copies, limit) &&
		   tuplestore_gettupleslot(self->stored, true, false, self->stored_slot))
		gv_slot_rows_add(copies, self->stored_slot);
	ExecClearTuple(self->stored_slot);
	return copied_batch(&self->inner);
}

/* Returns false if the stored rows are used up. */
static bool
replay(MergeJoinSource *self, GvBatchLimit limit)
{
	Batch batch = read_stored(self, limit);

	use_batch(self, GV_INNER, &batch);
	for (int row = 0; row < batch.count; row++)
		gv_add_pair(&self->join.found, self->row, row);
	if (batch.count > 0)
		return true;
	self->state = JOINING;
	self->next_inner = self->group_start;
	return false;
}

static void
seek_in_stored(MergeJoinSource *self, GvBatchLimit limit)
{
	tuplestore_rescan(self->stored);

	Batch first = read_stored(self, (GvBatchLimit){1, limit.bytes});

	tuplestore_rescan(self->stored);
	if (keys_equal(self, &self->outer.batch, self->row, &first, 0))
		self->state = REPLAYING;
	else
		forget_stored(self);
}

/* Returns false if there is no more room for pairs, or the group may go on in another batch. */
static inline bool
join_group(MergeJoinSource *self, int most)
{
	const Batch *inner = &self->inner.batch;
	GvRowPairs *found = &self->join.found;
	int row = self->next_inner;

	while (row < inner->count && found->count < most &&
		   (row < self->group_end ||
			compare(self, &self->outer.batch, self->row, inner, row) == 0))
		gv_add_pair(found, self->row, row++);
	self->next_inner = row;
	self->group_end = Max(self->group_end, row);
	if (row == inner->count ? !self->inner.ended : found->count == most)
		return false;
	self->row++;
	self->state = SEEKING;
	return true;
}

/* Takes one step, and returns false if it needs another inner batch for that. */
static inline bool
seek_group(MergeJoinSource *self)
{
	const Batch *inner = &self->inner.batch;
	int start = self->group_start;

	if (has_null_key(self, GV_OUTER, &self->outer.batch, self->row))
	{
		if (!self->join.fills_outer &&
			only_nulls_follow(self, GV_OUTER, &self->outer.batch, self->row))
			self->outer.ended = true;
		self->row++;
		return true;
	}
	if (start == inner->count)
	{
		if (self->inner.ended)
			self->row = self->outer.batch.count;
		return false;
	}

	int order = compare(self, &self->outer.batch, self->row, inner, start);

	if (order > 0)
	{
		self->inner.ended |= only_nulls_follow(self, GV_INNER, inner, start);
		self->group_start = self->group_end = Max(self->group_end, start + 1);
	}
	else if (order < 0)
		self->row++;
	else if (self->join.first_match_only)
		gv_add_pair(&self->join.found, self->row++, start);
	else
	{
		self->state = JOINING;
		self->next_inner = start;
		self->group_end = Max(self->group_end, start + 1);
	}
	return true;
}

/* Goes as far as the two batches allow.  Returns true if it stopped for the next inner one. */
static bool
merge_batches(MergeJoinSource *self, int most)
{
	while (self->row < self->outer.batch.count && self->join.found.count < most)
	{
		if (self->state == JOINING && !join_group(self, most))
			return self->next_inner == self->inner.batch.count;
		if (self->stored != NULL || self->row == self->outer.batch.count ||
			self->join.found.count == most)
			break;
		if (!seek_group(self))
			return !self->inner.ended;
	}
	return false;
}

static bool
inner_is_used_up(const MergeJoinSource *self)
{
	return self->inner.ended && self->group_start == self->inner.batch.count &&
		   self->state == SEEKING && self->stored == NULL;
}

/* What a comparison allocates is freed once a batch. */
static bool
find_pairs(GvOrderedJoin *join, GvBatchLimit limit)
{
	MergeJoinSource *self = (MergeJoinSource *) join;
	ExprContext *econtext = join->node->ps.ps_ExprContext;

	if (inner_is_used_up(self) && !join->fills_outer)
		return false;
	if (self->row == self->outer.batch.count)
		read_outer(self, limit);

	/* The server starts on its own outer side, whatever the other holds. */
	if (join->exchanged && !self->inner.input->source->started)
		read_inner(self, limit);
	if (self->outer.batch.count == 0)
		return false;

	if (self->state == SEEKING && self->stored != NULL)
		seek_in_stored(self, limit);
	if (self->state == REPLAYING && replay(self, limit))
		return true;

	ResetExprContext(econtext);

	int first_row = self->row;
	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool needs_inner = merge_batches(self, limit.rows);

	MemoryContextSwitchTo(caller);
	join->settled = self->row;

	/* Neither batch may be replaced while there is something of it to return. */
	if (needs_inner && join->found.count == 0 && self->row == first_row)
	{
		if (self->state == JOINING && group_may_be_needed_again(self, limit))
			store_group(self);
		read_inner(self, limit);
	}
	use_batch(self, GV_INNER, &self->inner.batch);
	return true;
}

static void
merge_open(GvSource *source)
{
	MergeJoinSource *self = (MergeJoinSource *) source;

	gv_ordered_join_open(source);
	gv_slot_rows_open(&self->outer.copies, 1);
	gv_slot_rows_open(&self->inner.copies, source->context->capacity);
}

static void
restart_side(Side *side)
{
	side->batch.count = 0;
	side->rows_to_ask = FIRST_BATCH_ROWS;
	side->ended = false;
}

static void
merge_rescan(GvSource *source)
{
	MergeJoinSource *self = (MergeJoinSource *) source;

	gv_ordered_join_rescan(source);
	restart_side(&self->outer);
	restart_side(&self->inner);
	forget_stored(self);
	self->state = SEEKING;
	self->row = self->after_held.count = self->group_start = self->group_end = 0;
}

static void
merge_close(GvSource *source)
{
	forget_stored((MergeJoinSource *) source);
}

static const GvSourceMethods merge_methods = {
	.open = merge_open,
	.next = gv_ordered_join_next,
	.rescan = merge_rescan,
	.release = gv_ordered_join_release,
	.close = merge_close,
	.describe = gv_ordered_join_describe,
};

/* The column that one side of a merge condition reads, or NULL if it computes something. */
static Var *
key_column(const OpExpr *condition, GvSide side)
{
	Node *key = list_nth(condition->args, side == GV_OUTER ? 0 : 1);

	while (IsA(key, RelabelType))
		key = (Node *) ((RelabelType *) key)->arg;
	return IsA(key, Var) ? (Var *) key : NULL;
}

static bool
is_skipped(const Plan *plan)
{
	return IsA(plan, Material) && plan->initPlan == NIL;
}

static Plan *
input_plan(const Plan *plan, GvSide side)
{
	bool exchanged = gv_join_is_exchanged((const Join *) plan);
	Plan *child =
		gv_planned_side(exchanged, side) == GV_OUTER ? outerPlan(plan) : innerPlan(plan);

	return is_skipped(child) ? outerPlan(child) : child;
}

/* A Sort has run all that is beneath it by its first row. */
static bool
may_fail_later(Plan *plan)
{
	return !IsA(plan, Sort) && gv_plan_may_fail(plan);
}

static GvRefusal
check_merge(const Plan *plan, const GvInputRules *rules)
{
	const MergeJoin *merge = (const MergeJoin *) plan;
	const Join *join = &merge->join;
	ListCell *cell;

	if (merge->mergeclauses == NIL)
		return GV_REFUSED_PLAN_FORM;

	/* The first match would have to be sought a row at a time. */
	if (join->joinqual != NIL && (join->inner_unique || gv_join_stops_at_first_match(join)))
		return GV_REFUSED_FIRST_MATCH;
	foreach(cell, merge->mergeclauses)
	{
		if (key_column(lfirst(cell), GV_OUTER) == NULL ||
			key_column(lfirst(cell), GV_INNER) == NULL)
			return GV_REFUSED_COMPUTED_KEY;
	}
	if (may_fail_later(input_plan(plan, GV_INNER)) ||
		(!gv_join_fills_outer(join) && may_fail_later(input_plan(plan, GV_OUTER))))
		return GV_REFUSED_INPUT_MAY_FAIL;
	return gv_check_ordered_join(join, rules);
}

static List *
merged_plans(const Plan *plan)
{
	return list_make2(input_plan(plan, GV_OUTER), input_plan(plan, GV_INNER));
}

static void
prepare_key(Key *key, const MergeJoin *plan, int k)
{
	const OpExpr *condition = list_nth(plan->mergeclauses, k);
	Oid family = plan->mergeFamilies[k];
	int strategy;
	Oid outer_type;
	Oid inner_type;

	*key = (Key){
		{key_column(condition, GV_OUTER)->varattno, key_column(condition, GV_INNER)->varattno},
		{.ssup_cxt = CurrentMemoryContext,
		 .ssup_collation = plan->mergeCollations[k],
		 .ssup_reverse = gv_merge_key_descends(plan, k),
		 .ssup_nulls_first = plan->mergeNullsFirst[k]}};
	get_op_opfamily_properties(condition->opno, family, false, &strategy, &outer_type,
							   &inner_type);

	Oid support = get_opfamily_proc(family, outer_type, inner_type, BTSORTSUPPORT_PROC);

	/* The server's own node has found one of the two. */
	if (OidIsValid(support))
		OidFunctionCall1(support, PointerGetDatum(&key->order));
	if (key->order.comparator == NULL)
		PrepareSortSupportComparisonShim(
			get_opfamily_proc(family, outer_type, inner_type, BTORDER_PROC), &key->order);
}

static void
prepare_side(MergeJoinSource *self, Side *side, GvSide which)
{
	GvSide planned = gv_planned_side(self->join.exchanged, which);
	PlanState *node =
		planned == GV_OUTER ? outerPlanState(self->join.node) : innerPlanState(self->join.node);
	GvWanted wanted = gv_ordered_join_needs(&self->join, which);

	if (is_skipped(node->plan))
	{
		side->material = node;
		node = outerPlanState(node);
	}
	for (int k = 0; k < self->nkeys; k++)
		gv_want_column(&wanted, self->keys[k].attnos[planned], true);
	side->input = gv_source_add_input(&self->join.source, node, wanted);
	side->slot = gv_slot_create(ExecGetResultType(node));
	gv_slot_rows_init(&side->copies, ExecGetResultType(node), wanted);
	restart_side(side);
}

static GvSource *
create_merge(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	const MergeJoin *plan = (const MergeJoin *) node->plan;
	MergeJoinSource *self = gv_ordered_join_alloc(sizeof(MergeJoinSource), &merge_methods,
												  find_pairs, node, wanted, context);

	self->nkeys = list_length(plan->mergeclauses);
	self->keys = palloc(self->nkeys * sizeof(Key));
	for (int k = 0; k < self->nkeys; k++)
		prepare_key(&self->keys[k], plan, k);
	prepare_side(self, &self->outer, GV_OUTER);
	prepare_side(self, &self->inner, GV_INNER);
	self->stored_slot =
		MakeSingleTupleTableSlot(self->inner.slot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
	return gv_join_output_project(self->join.output);
}

const GvSourceKind gv_merge_join_kind = {GV_FROM_BATCH_JOIN, check_merge, merged_plans,
										 create_merge};
