/*
 * index_probes.c
 *		The inner index scan of a nested loop, run for a whole batch of outer rows.
 *
 * The scan's cursor is made to step through the entries for one outer row after
 * another.  So the rows of many probes are fetched, filtered and decoded together,
 * and each is marked with the outer row that it came from.
 *
 * What is left is the descent of the index for each probe.  But outer keys often
 * ascend in small steps, as where both tables are stored in the order of the key.
 * Such a stretch of integer keys is served by one scan of its range, which passes over
 * the entries between them.  If those turn out to be too many the range is given up,
 * and later stretches must have smaller steps.
 */
#include "postgres.h"

#include "access/itup.h"
#include "access/nbtree.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "executor/nodeIndexscan.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/plans.h"
#include "batch/integer.h"
#include "source/index_only.h"
#include "source/index_probes.h"
#include "source/index_rows.h"
#include "source/ordered_join.h"

/* Passing over so many entries costs about as much as a descent. */
#define MAX_ENTRIES_PASSED 64

/* After so many probes, larger steps are given another try. */
#define PROBES_BEFORE_RETRY 512

/* What IndexScanState and IndexOnlyScanState have under different names. */
typedef struct ScanKeys
{
	Relation index;
	ScanKey keys;
	int nkeys;
	IndexRuntimeKeyInfo *runtime_keys;
	int nruntime_keys;
	ExprContext *econtext;
} ScanKeys;

typedef struct Ranges
{
	AttrNumber attno; /* of the outer key; zero if no range can be scanned */
	int outer_width;
	int inner_width;
	ScanKeyData bounds[2];
	IndexScanDesc scan; /* made at first use */
	uint64 max_step;
	int probes_since_retry;
} Ranges;

struct GvIndexProbes
{
	NestLoopState *loop;
	GvSource *source;
	GvIndexCursor *cursor;
	ScanKeys keys;
	Ranges ranges;

	const GvColumn *const *outer;
	int nrows;

	/* The scan under way is for the outer rows from the cursor's origin up to this one. */
	int end;
	bool scanning;
};

static List *
index_conditions(const Plan *scan)
{
	return IsA(scan, IndexScan) ? ((const IndexScan *) scan)->indexqual
								: ((const IndexOnlyScan *) scan)->indexqual;
}

NestLoopParam *
gv_as_loop_param(Node *node, const NestLoop *loop)
{
	ListCell *cell;

	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return NULL;
	foreach(cell, loop->nestParams)
	{
		if (lfirst_node(NestLoopParam, cell)->paramno == ((Param *) node)->paramid)
			return lfirst(cell);
	}
	return NULL;
}

static bool
reads_loop_param(Node *node, void *loop)
{
	return node != NULL && (gv_as_loop_param(node, loop) != NULL ||
							expression_tree_walker(node, reads_loop_param, loop));
}

static Oid
column_family(Oid index, int column)
{
	return get_opclass_family(get_index_column_opclass(index, column));
}

/* The condition that a column of a B-tree equals something, if there is one. */
static OpExpr *
find_equality(const Plan *scan, int column)
{
	ListCell *cell;

	foreach(cell, index_conditions(scan))
	{
		OpExpr *op = lfirst(cell);

		if (IsA(op, OpExpr) && IsA(linitial(op->args), Var) &&
			((Var *) linitial(op->args))->varattno == column &&
			get_op_opfamily_strategy(op->opno, column_family(gv_scanned_index(scan), column)) ==
				BTEqualStrategyNumber)
			return op;
	}
	return NULL;
}

static HeapTuple
index_catalog_tuple(const Plan *scan)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(gv_scanned_index(scan)));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", gv_scanned_index(scan));
	return tuple;
}

static bool
finds_one_row(const Plan *scan)
{
	HeapTuple tuple = index_catalog_tuple(scan);
	Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);
	bool unique = form->indisunique && form->indimmediate && gv_scans_btree(scan);

	for (int column = 1; unique && column <= form->indnkeyatts; column++)
		unique = find_equality(scan, column) != NULL;
	ReleaseSysCache(tuple);
	return unique;
}

static bool
first_row_is_a_match(const NestLoop *loop)
{
	const Plan *scan = innerPlan(loop);

	return scan->qual == NIL && loop->join.joinqual == NIL &&
		   gv_index_recheck_quals(scan) == NIL;
}

bool
gv_can_probe_index(const NestLoop *loop, const GvInputRules *rules)
{
	const Plan *scan = innerPlan(loop);
	ListCell *cell;

	/* A subquery must be told of each change of a parameter. */
	if (!(IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan)) || scan->initPlan != NIL ||
		contain_subplans((Node *) gv_plan_expressions(scan)) ||
		gv_check_index_scan(scan, rules) != GV_ACCEPTED ||
		reads_loop_param((Node *) list_make2(scan->qual, gv_index_recheck_quals(scan)),
						 unconstify(NestLoop *, loop)))
		return false;

	/* A projection that computes may hand on a batch in pieces, and lose the origins. */
	foreach(cell, scan->targetlist)
	{
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var))
			return false;
	}
	return !gv_join_stops_at_first_match(&loop->join) || first_row_is_a_match(loop) ||
		   finds_one_row(scan);
}

void
gv_set_loop_params(NestLoopState *loop, const GvColumn *const *outer, int row)
{
	ParamExecData *params = loop->js.ps.state->es_param_exec_vals;
	ListCell *cell;

	foreach(cell, ((NestLoop *) loop->js.ps.plan)->nestParams)
	{
		const NestLoopParam *param = lfirst(cell);
		const GvColumn *column = outer[param->paramval->varattno - 1];

		params[param->paramno].value = column->values[row];
		params[param->paramno].isnull = gv_column_is_null(column, row);
	}
}

static void
begin_probe(GvIndexProbes *probes, int row)
{
	GvIndexCursor *cursor = probes->cursor;
	const ScanKeys *keys = &probes->keys;

	cursor->scan = gv_index_own_scan(cursor->node);
	probes->end = row + 1;

	/* The node itself has been rescanned for the first row. */
	if (row == 0)
		return;
	gv_set_loop_params(probes->loop, probes->outer, row);
	if (keys->nruntime_keys > 0)
	{
		ResetExprContext(keys->econtext);
		ExecIndexEvalRuntimeKeys(keys->econtext, keys->runtime_keys, keys->nruntime_keys);
	}
	index_rescan(cursor->scan, keys->keys, keys->nkeys, NULL, 0);
}

static inline int64
outer_key(const GvIndexProbes *probes, int row)
{
	return gv_widen(probes->outer[probes->ranges.attno - 1]->values[row],
					probes->ranges.outer_width);
}

/* The end of the stretch of keys that begins at this row. */
static int
stretch_end(const GvIndexProbes *probes, int row)
{
	const GvColumn *column = probes->outer[probes->ranges.attno - 1];
	int end = row + 1;

	if (gv_column_is_null(column, row))
		return end;
	while (end < probes->nrows && !gv_column_is_null(column, end) &&
		   outer_key(probes, end) > outer_key(probes, end - 1) &&
		   (uint64) outer_key(probes, end) - outer_key(probes, end - 1) <=
			   probes->ranges.max_step)
		end++;
	return end;
}

static void
begin_range(GvIndexProbes *probes, int row, int end)
{
	Ranges *ranges = &probes->ranges;

	if (ranges->scan == NULL)
	{
		ranges->scan = gv_index_beginscan(probes->cursor->node, probes->keys.index,
										  lengthof(ranges->bounds));
		ranges->scan->xs_want_itup = true;
	}
	ranges->bounds[0].sk_argument = Int64GetDatum(outer_key(probes, row));
	ranges->bounds[1].sk_argument = Int64GetDatum(outer_key(probes, end - 1));
	index_rescan(ranges->scan, ranges->bounds, lengthof(ranges->bounds), NULL, 0);
	probes->cursor->scan = ranges->scan;
	probes->end = end;
}

static void
begin_scan(GvIndexProbes *probes)
{
	int row = probes->end;
	int end = probes->ranges.attno != 0 ? stretch_end(probes, row) : row + 1;

	CHECK_FOR_INTERRUPTS();
	if (end > row + 1)
		begin_range(probes, row, end);
	else
		begin_probe(probes, row);
	probes->cursor->origin = row;
	probes->scanning = true;
}

static inline int64
entry_key(const GvIndexProbes *probes)
{
	IndexTuple entry = probes->ranges.scan->xs_itup;
	int width = probes->ranges.inner_width;

	return gv_widen(
		fetch_att((char *) entry + IndexInfoFindDataOffset(entry->t_info), true, width), width);
}

/* The rows from this one on get a scan of their own. */
static void
give_up_range(GvIndexProbes *probes, int row)
{
	probes->ranges.max_step =
		((uint64) outer_key(probes, row) - outer_key(probes, row - 1)) / 2;
	probes->end = row;
}

/* Finds the next entry whose key is that of an outer row, from this row on. */
static bool
step_in_range(GvIndexProbes *probes, int row)
{
	GvIndexCursor *cursor = probes->cursor;

	for (int passed = 0; index_getnext_tid(cursor->scan, ForwardScanDirection) != NULL;
		 passed++)
	{
		int64 key = entry_key(probes);

		/* The last row's key is the range's bound. */
		while (outer_key(probes, row) < key && row + 1 < probes->end)
			row++;
		if (outer_key(probes, row) == key)
		{
			cursor->origin = row;
			return true;
		}
		if (passed == MAX_ENTRIES_PASSED)
		{
			give_up_range(probes, row);
			break;
		}
	}
	return false;
}

static bool
step(GvIndexCursor *cursor)
{
	GvIndexProbes *probes = cursor->stepper;

	for (;;)
	{
		int row = cursor->origin + cursor->found_row;

		cursor->found_row = false;
		if (probes->scanning && row < probes->end &&
			(cursor->scan == probes->ranges.scan
				 ? step_in_range(probes, row)
				 : index_getnext_tid(cursor->scan, cursor->direction) != NULL))
			return true;
		probes->scanning = false;
		if (probes->end == probes->nrows)
			return false;
		begin_scan(probes);
	}
}

void
gv_index_probes_start(GvIndexProbes *probes, const GvColumn *const *outer, int nrows)
{
	PlanState *inner = &probes->cursor->node->ps;
	MemoryContext caller = MemoryContextSwitchTo(inner->state->es_query_cxt);
	Ranges *ranges = &probes->ranges;

	gv_source_rescan(probes->source);
	gv_set_loop_params(probes->loop, outer, 0);
	ExecReScan(inner);
	MemoryContextSwitchTo(caller);
	if (inner->instrument != NULL)
		inner->instrument->nloops += nrows - 1;

	probes->outer = outer;
	probes->nrows = nrows;
	probes->end = 0;
	probes->scanning = false;
	ranges->probes_since_retry += nrows;
	if (ranges->probes_since_retry >= PROBES_BEFORE_RETRY && ranges->max_step < PG_INT64_MAX)
	{
		ranges->max_step += ranges->max_step / 4 + 1;
		ranges->probes_since_retry = 0;
	}
}

const uint16 *
gv_index_probes_origins(const GvIndexProbes *probes)
{
	return probes->cursor->supplier.origins;
}

void
gv_index_probes_close(GvIndexProbes *probes)
{
	if (probes->ranges.scan != NULL)
		index_endscan(probes->ranges.scan);
	probes->ranges.scan = NULL;
}

/* Are these families' values ordered as signed integers are, across the two types? */
static bool
compares_as_integers(Oid family, Oid inner_type, Oid outer_type)
{
	if (family == INTEGER_BTREE_FAM_OID)
		return true;
	return inner_type == outer_type && family < FirstUnpinnedObjectId &&
		   (inner_type == DATEOID || inner_type == TIMESTAMPOID ||
			inner_type == TIMESTAMPTZOID);
}

static bool
first_column_ascends(const Plan *scan)
{
	HeapTuple tuple = index_catalog_tuple(scan);
	bool isnull;
	Datum options = SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indoption, &isnull);
	bool ascends = !(((int2vector *) DatumGetPointer(options))->values[0] & INDOPTION_DESC);

	ReleaseSysCache(tuple);
	return ascends;
}

/* Ranges need the only condition to be that the first column equals an outer column. */
static void
prepare_ranges(GvIndexProbes *probes)
{
	const NestLoop *loop = (const NestLoop *) probes->loop->js.ps.plan;
	const Plan *scan = innerPlan(loop);

	if (list_length(index_conditions(scan)) != 1 || !gv_scans_btree(scan) ||
		probes->cursor->direction != ForwardScanDirection || !first_column_ascends(scan))
		return;

	const OpExpr *op = find_equality(scan, 1);
	const NestLoopParam *param = op != NULL ? gv_as_loop_param(lsecond(op->args), loop) : NULL;
	Oid family = column_family(gv_scanned_index(scan), 1);
	Oid inner_type;
	Oid outer_type;

	if (param == NULL)
		return;
	op_input_types(op->opno, &inner_type, &outer_type);
	if (!compares_as_integers(family, inner_type, outer_type))
		return;

	Ranges *ranges = &probes->ranges;

	*ranges = (Ranges){param->paramval->varattno, get_typlen(outer_type),
					   get_typlen(inner_type), .max_step = PG_INT64_MAX};
	for (int i = 0; i < lengthof(ranges->bounds); i++)
	{
		StrategyNumber strategy =
			i == 0 ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber;

		ScanKeyEntryInitialize(
			&ranges->bounds[i], 0, 1, strategy, outer_type, InvalidOid,
			get_opcode(get_opfamily_member(family, inner_type, outer_type, (int16) strategy)),
			0);
	}
}

static ScanKeys
scan_keys(PlanState *node)
{
	IndexScanState *rows = (IndexScanState *) node;
	IndexOnlyScanState *only = (IndexOnlyScanState *) node;

	if (IsA(node, IndexScanState))
		return (ScanKeys){rows->iss_RelationDesc,	rows->iss_ScanKeys,
						  rows->iss_NumScanKeys,	rows->iss_RuntimeKeys,
						  rows->iss_NumRuntimeKeys, rows->iss_RuntimeContext};
	return (ScanKeys){only->ioss_RelationDesc,	 only->ioss_ScanKeys,
					  only->ioss_NumScanKeys,	 only->ioss_RuntimeKeys,
					  only->ioss_NumRuntimeKeys, only->ioss_RuntimeContext};
}

GvIndexProbes *
gv_index_probes_create(NestLoopState *loop, GvWanted wanted, GvSourceContext *context,
					   GvSource **source)
{
	const NestLoop *plan = (const NestLoop *) loop->js.ps.plan;
	PlanState *inner = innerPlanState(loop);
	GvIndexCursor *cursor =
		IsA(inner, IndexScanState) ? gv_index_rows_create(inner) : gv_index_only_create(inner);
	GvIndexProbes *probes = palloc(sizeof(GvIndexProbes));

	cursor->step = step;
	cursor->stepper = probes;
	cursor->first_row_only = gv_join_stops_at_first_match(&plan->join) &&
							 first_row_is_a_match(plan) &&
							 (IsA(inner, IndexOnlyScanState) || !finds_one_row(inner->plan));
	*source = gv_index_source_create(cursor, wanted, context);
	(*source)->bypassed = inner;
	*probes = (GvIndexProbes){loop, *source, cursor, scan_keys(inner)};
	prepare_ranges(probes);
	return probes;
}
