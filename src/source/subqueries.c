/*
 * subqueries.c
 *		The hashed subqueries that a pipeline's expressions look values up in.
 *
 * Each is read through a pipeline of its own, into a key store.  Like the server's
 * table, that holds each value once, never spills, and is no part of the aggregation's
 * memory.  Unlike the server's, one serves all the partitions that a test was copied to.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "eval/lookup.h"
#include "keys/groups.h"
#include "source/pipeline.h"
#include "source/subqueries.h"

/* The catalog gives these no names. */
#define INT8_EQUAL_OPERATOR 410
#define FLOAT8_EQUAL_OPERATOR 670

/* Small, since a table of a few values is too. */
#define BATCH_BYTES (64 * 1024)

/* Nothing is refused, but a store trades memory for speed in proportion to its limit. */
#define NOMINAL_LIMIT_FACTOR 3

/* A bitmap this sparse takes less than the header of each of the server's tuples. */
#define BITS_PER_VALUE 128

typedef struct Subquery
{
	GvMembers members;
	int plan_id;
	PlanState *node;
	GvSourceContext context;
	GvBudget budget;
	GvSource *source;
	GvOutputs *outputs; /* the right side of the test */

	GvKey key;
	bool widens; /* the two sides' types differ, and the key is the widest of their kind */
	int16 left_width;
	int16 right_width;

	/* These are made at the first row. */
	GvArena arena;
	GvGroups *groups;
	GvColumn *widened;

	/* For an integer key.  Bit i stands for low + i, and bit nbits for all beyond. */
	int64 low;
	int64 high;
	uint64 nbits;
	uint64 *bitmap; /* or NULL */
} Subquery;

typedef struct Subqueries
{
	GvSubqueries base;
	GvSourceContext *context;
	EState *estate;
	List *list; /* of Subquery */
} Subqueries;

static const GvColumn *
as_key(Subquery *subquery, const GvColumn *column, int width, GvRows rows)
{
	if (!subquery->widens || width == sizeof(int64))
		return column;

	for (int i = 0; i < rows.count; i++)
	{
		Datum value = column->values[rows.index[i]];

		subquery->widened->values[rows.index[i]] = subquery->key.kind->integer
													   ? Int64GetDatum(gv_widen(value, width))
													   : Float8GetDatum(DatumGetFloat4(value));
	}
	return subquery->widened;
}

static void
note_range(Subquery *subquery, const GvColumn *keys, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
	{
		int64 key = gv_widen(keys->values[rows.index[i]], subquery->key.type.typlen);

		subquery->low = Min(subquery->low, key);
		subquery->high = Max(subquery->high, key);
	}
}

static void
add_values(Subquery *subquery, const GvColumn *values, int nrows)
{
	uint16 buffer[GV_MAX_BATCH_ROWS];
	uint32 ids[GV_MAX_BATCH_ROWS];
	GvRows rows = gv_rows_not_null(gv_rows_first(nrows), values, buffer);

	subquery->members.has_null |= rows.count < nrows;
	if (rows.count == 0)
		return;

	const GvColumn *keys = as_key(subquery, values, subquery->right_width, rows);
	GvRows missing = gv_groups_find(subquery->groups, &keys, rows, ids);

	if (missing.count == 0)
		return;
	if (subquery->key.kind->integer)
		note_range(subquery, keys, missing);
	if (subquery->groups->ngroups == 0)
		gv_groups_fit_values(subquery->groups, &keys, missing);
	subquery->budget.limit = gv_budget_used(&subquery->budget) * NOMINAL_LIMIT_FACTOR;
	if (!gv_groups_reserve(subquery->groups, &keys, missing))
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("hashed subquery has too many distinct values")));
	gv_arena_reserve(&subquery->arena, gv_groups_bytes_needed(subquery->groups, &keys, missing),
					 NULL);
	gv_groups_insert(subquery->groups, &keys, missing, ids);
}

static inline uint64
bit_of(uint64 low, uint64 nbits, Datum value, int width)
{
	return Min((uint64) gv_widen(value, width) - low, nbits);
}

/* Most look-ups in a store are slowest when they miss, which here is the usual case. */
static void
consider_bitmap(Subquery *subquery)
{
	uint32 count = subquery->groups->ngroups;
	uint64 span = (uint64) subquery->high - (uint64) subquery->low;
	int capacity = subquery->context.capacity;
	uint32 ids[GV_MAX_BATCH_ROWS];

	if (!subquery->key.kind->integer || span >= (uint64) count * BITS_PER_VALUE)
		return;

	subquery->nbits = span + 1;
	subquery->bitmap = palloc_extended((subquery->nbits / 64 + 1) * sizeof(uint64),
									   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (uint32 first = 0; first < count; first += capacity)
	{
		GvRows rows = gv_rows_first((int) Min(count - first, (uint32) capacity));

		for (int row = 0; row < rows.count; row++)
			ids[row] = first + row;
		gv_values_gather(&subquery->groups->values[0], ids, rows, subquery->widened);
		for (int row = 0; row < rows.count; row++)
		{
			uint64 bit = bit_of(subquery->low, subquery->nbits, subquery->widened->values[row],
								subquery->key.type.typlen);

			subquery->bitmap[bit / 64] |= UINT64CONST(1) << (bit % 64);
		}
	}
}

static void
empty_table(Subquery *subquery)
{
	if (subquery->groups == NULL)
	{
		GvGroupsSpec spec = {&subquery->key, 1, 1, &subquery->key.type,
							 subquery->node->plan->plan_rows};

		gv_arena_init(&subquery->arena, CurrentMemoryContext);
		subquery->groups =
			gv_groups_create(&spec, &subquery->arena, &subquery->budget,
							 subquery->context.capacity, palloc0(sizeof(GvCounters)));
		subquery->widened = gv_column_create(subquery->context.capacity, false);
	}
	gv_groups_reset(subquery->groups);
	gv_arena_reset(&subquery->arena);
	if (subquery->bitmap != NULL)
		pfree(subquery->bitmap);
	subquery->bitmap = NULL;
	subquery->low = PG_INT64_MAX;
	subquery->high = PG_INT64_MIN;
	subquery->members.has_null = false;
}

static void
refresh(GvMembers *members)
{
	Subquery *subquery = (Subquery *) members;
	GvSource *source = subquery->source;
	GvBatchLimit limit = {subquery->context.capacity, BATCH_BYTES};
	int nrows;

	if (likely(subquery->groups != NULL && subquery->node->chgParam == NULL))
		return;

	MemoryContext caller = MemoryContextSwitchTo(subquery->node->state->es_query_cxt);

	gv_source_rescan(source);
	ExecReScan(subquery->node);

	MemoryContextSwitchTo(subquery->budget.context);
	empty_table(subquery);
	while ((nrows = gv_source_next(source, limit)) > 0)
	{
		gv_outputs_start(subquery->outputs, source->columns, nrows, limit.bytes);
		while ((nrows = gv_outputs_next(subquery->outputs)) > 0)
			add_values(subquery, gv_outputs_column(subquery->outputs, 0), nrows);
	}
	gv_outputs_release(subquery->outputs);
	gv_source_release(source);
	members->has_values = subquery->groups->ngroups > 0;
	consider_bitmap(subquery);
	MemoryContextSwitchTo(caller);
}

static GvRows
select_in_bitmap(const Subquery *subquery, const Datum *values, GvRows rows, bool present,
				 uint16 *buffer)
{
	const uint64 *bitmap = subquery->bitmap;
	uint64 low = subquery->low;
	uint64 nbits = subquery->nbits;
	int width = subquery->left_width;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 bit = bit_of(low, nbits, values[row], width);

		marks[i] = ((bitmap[bit / 64] >> (bit % 64)) & 1) == present;
	}
	return gv_rows_marked(rows, marks, buffer);
}

static GvRows
select_members(GvMembers *members, const GvColumn *values, GvRows rows, bool present,
			   uint16 *buffer)
{
	Subquery *subquery = (Subquery *) members;
	uint32 ids[GV_MAX_BATCH_ROWS];

	subquery->context.counters->of[GV_ROWS_FROM_BATCH_JOIN] += rows.count;
	if (!members->has_values || rows.count == 0)
		return present ? gv_rows_first(0) : rows;
	if (subquery->bitmap != NULL)
		return select_in_bitmap(subquery, values->values, rows, present, buffer);

	const GvColumn *keys = as_key(subquery, values, subquery->left_width, rows);
	MemoryContext caller = MemoryContextSwitchTo(subquery->budget.context);

	gv_groups_find(subquery->groups, &keys, rows, ids);
	MemoryContextSwitchTo(caller);
	return gv_rows_by_group(rows, ids, present, buffer);
}

/* Finds a type, and its equality, that can stand for both sides of the test. */
static bool
choose_key_type(const SubPlan *subplan, Oid *type, Oid *equality)
{
	const OpExpr *test = (const OpExpr *) subplan->testexpr;

	if (!subplan->useHashTable || list_length(subplan->paramIds) != 1 || !IsA(test, OpExpr))
		return false;

	switch (test->opfuncid)
	{
		case F_INT24EQ:
		case F_INT28EQ:
		case F_INT42EQ:
		case F_INT48EQ:
		case F_INT82EQ:
		case F_INT84EQ:
			*type = INT8OID;
			*equality = INT8_EQUAL_OPERATOR;
			return true;
		case F_FLOAT48EQ:
		case F_FLOAT84EQ:
			*type = FLOAT8OID;
			*equality = FLOAT8_EQUAL_OPERATOR;
			return true;
		default:
			*type = exprType(linitial(test->args));
			*equality = test->opno;
			return *type == exprType(lsecond(test->args)) && *type != RECORDOID;
	}
}

bool
gv_can_look_up(const SubPlan *subplan)
{
	Oid type;
	Oid equality;

	return choose_key_type(subplan, &type, &equality);
}

/* The test names the subquery's column by a Param. */
static Node *
param_to_var(Node *node, void *subplan)
{
	const Param *param = (const Param *) node;

	if (node == NULL || !IsA(node, Param) || param->paramkind != PARAM_EXEC ||
		param->paramid != linitial_int(((SubPlan *) subplan)->paramIds))
		return expression_tree_mutator(node, param_to_var, subplan);
	return (Node *) makeVar(OUTER_VAR, 1, param->paramtype, param->paramtypmod,
							param->paramcollid, 0);
}

GvInputRules
gv_subquery_rules(const Plan *plan, GvInputRules rules)
{
	/* Others may read the same plan, and a join that we have run is not left fit for them. */
	rules.keep_order = false;
	rules.by_rows |= gv_survey_plan(plan, &rules).supplies[GV_FROM_BATCH_JOIN];
	return rules;
}

static void
compile_reading(Subquery *subquery, const SubPlan *subplan)
{
	GvSourceContext *context = &subquery->context;
	Node *value = param_to_var(lsecond(((OpExpr *) subplan->testexpr)->args),
							   unconstify(SubPlan *, subplan));
	GvWanted wanted = {0};

	context->rules = gv_subquery_rules(subquery->node->plan, context->rules);
	context->budget = &subquery->budget;

	gv_want_vars(&wanted, value);
	subquery->source = gv_pipeline_create(subquery->node, wanted, context);
	subquery->outputs = gv_source_outputs(context, subquery->node);
	gv_outputs_add(subquery->outputs, (Expr *) value, false, GV_UNFILTERED);
}

static Subquery *
create_subquery(const Subqueries *subqueries, const SubPlan *subplan, Oid type, Oid equality)
{
	EState *estate = subqueries->estate;
	const OpExpr *test = (const OpExpr *) subplan->testexpr;
	MemoryContext memory = AllocSetContextCreate(estate->es_query_cxt, "GroupValues subquery",
												 ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Subquery *subquery = palloc(sizeof(Subquery));

	*subquery = (Subquery){
		.members = {refresh, select_members},
		.plan_id = subplan->plan_id,
		.node = list_nth(estate->es_subplanstates, subplan->plan_id - 1),
		.context = *subqueries->context,
		.widens = equality != test->opno,
		.left_width = get_typlen(exprType(linitial(test->args))),
		.right_width = get_typlen(exprType(lsecond(test->args))),
	};

	gv_budget_init(&subquery->budget, NULL, memory, get_hash_memory_limit());
	subquery->budget.insist = true;
	gv_key_init(
		&subquery->key, type, equality, test->inputcollid,
		AllocSetContextCreate(memory, "GroupValues subquery key", ALLOCSET_SMALL_SIZES));
	compile_reading(subquery, subplan);
	MemoryContextSwitchTo(caller);
	return subquery;
}

static GvMembers *
members_of(GvSubqueries *base, const SubPlan *subplan)
{
	Subqueries *subqueries = (Subqueries *) base;
	Oid type;
	Oid equality;
	ListCell *cell;

	if (!choose_key_type(subplan, &type, &equality))
		return NULL;

	foreach(cell, subqueries->list)
	{
		if (((Subquery *) lfirst(cell))->plan_id == subplan->plan_id)
			return lfirst(cell);
	}

	Subquery *subquery = create_subquery(subqueries, subplan, type, equality);

	subqueries->list = lappend(subqueries->list, subquery);
	return &subquery->members;
}

void
gv_subqueries_attach(GvSourceContext *context, EState *estate)
{
	Subqueries *subqueries = palloc(sizeof(Subqueries));

	*subqueries = (Subqueries){{members_of}, context, estate};
	context->subqueries = &subqueries->base;
}

List *
gv_subqueries_sources(const GvSourceContext *context)
{
	List *sources = NIL;
	ListCell *cell;

	foreach(cell, ((const Subqueries *) context->subqueries)->list)
		sources = lappend(sources, ((Subquery *) lfirst(cell))->source);
	return sources;
}

void
gv_subqueries_describe(const GvSourceContext *context, GvSourceInfo *info)
{
	if (((const Subqueries *) context->subqueries)->list != NIL)
		info->supplies[GV_FROM_BATCH_JOIN] = true;
}
