/*
 * index_cursor.c
 *		Stepping through the entries that an index or index-only scan finds.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "source/index_cursor.h"
#include "source/kinds.h"

Oid
gv_scanned_index(const Plan *plan)
{
	return IsA(plan, IndexScan) ? ((const IndexScan *) plan)->indexid
								: ((const IndexOnlyScan *) plan)->indexid;
}

bool
gv_scans_btree(const Plan *plan)
{
	Oid index = gv_scanned_index(plan);
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", index);

	Oid method = ((Form_pg_class) GETSTRUCT(tuple))->relam;

	ReleaseSysCache(tuple);
	return method == BTREE_AM_OID;
}

/* A B-tree is always sure, so its conditions need not be fit for batches. */
List *
gv_index_recheck_quals(const Plan *plan)
{
	if (gv_scans_btree(plan))
		return NIL;
	return IsA(plan, IndexScan) ? ((const IndexScan *) plan)->indexqualorig
								: ((const IndexOnlyScan *) plan)->recheckqual;
}

GvRefusal
gv_check_index_scan(const Plan *plan, const GvInputRules *rules)
{
	Oid table = rt_fetch(((const Scan *) plan)->scanrelid, rules->rtable)->relid;
	Node *exprs =
		(Node *) list_make3(plan->targetlist, plan->qual, gv_index_recheck_quals(plan));

	if (IsA(plan, IndexScan))
		return ((const IndexScan *) plan)->indexorderby != NIL
				   ? GV_REFUSED_DISTANCE_ORDER
				   : gv_check_heap_scan(table, exprs, rules);

	/* These Vars are the index's columns. */
	if (((const IndexOnlyScan *) plan)->indexorderby != NIL)
		return GV_REFUSED_DISTANCE_ORDER;
	return gv_rules_allow(rules, exprs) ? gv_check_heap_scan(table, NULL, rules)
										: GV_REFUSED_EXPRESSION;
}

void *
gv_index_cursor_alloc(Size size, const GvSupplierMethods *methods, PlanState *node)
{
	GvIndexCursor *cursor = palloc0(size);
	ScanDirection direction = IsA(node, IndexScanState)
								  ? ((IndexScan *) node->plan)->indexorderdir
								  : ((IndexOnlyScan *) node->plan)->indexorderdir;

	cursor->supplier.methods = methods;
	cursor->node = (ScanState *) node;
	cursor->direction = ScanDirectionIsBackward(direction) ? direction : ForwardScanDirection;
	gv_map_init(&cursor->map, cursor->node->ss_currentRelation);
	return cursor;
}

GvSource *
gv_index_source_create(GvIndexCursor *cursor, GvWanted wanted, GvSourceContext *context)
{
	cursor->capacity = context->capacity;
	return gv_scan_create(cursor->node, &cursor->supplier,
						  gv_index_recheck_quals(cursor->node->ps.plan), wanted, context);
}

void
gv_index_cursor_open(GvSupplier *supplier, int nattributes)
{
	GvIndexCursor *cursor = (GvIndexCursor *) supplier;

	cursor->staging.page = palloc(BLCKSZ);
	if (cursor->step != NULL)
	{
		cursor->staging.origins = palloc(MaxHeapTuplesPerPage * sizeof(uint16));
		supplier->origins = palloc(cursor->capacity * sizeof(uint16));
	}
}

void
gv_index_cursor_rescan(GvSupplier *supplier)
{
	GvIndexCursor *cursor = (GvIndexCursor *) supplier;

	cursor->scan = NULL;
	cursor->position = GV_BEFORE_ENTRY;
}

void
gv_index_cursor_release(GvSupplier *supplier)
{
	gv_map_release(&((GvIndexCursor *) supplier)->map);
}

/* A parallel scan has been begun for us. */
static IndexScanDesc
begin_index_scan(IndexScanState *node)
{
	if (node->iss_NumRuntimeKeys > 0 && !node->iss_RuntimeKeysReady)
		ExecReScan(&node->ss.ps);
	if (node->iss_ScanDesc == NULL)
	{
		node->iss_ScanDesc =
			gv_index_beginscan(&node->ss, node->iss_RelationDesc, node->iss_NumScanKeys);
		index_rescan(node->iss_ScanDesc, node->iss_ScanKeys, node->iss_NumScanKeys, NULL, 0);
	}
	return node->iss_ScanDesc;
}

static IndexScanDesc
begin_index_only_scan(IndexOnlyScanState *node)
{
	if (node->ioss_NumRuntimeKeys > 0 && !node->ioss_RuntimeKeysReady)
		ExecReScan(&node->ss.ps);
	if (node->ioss_ScanDesc == NULL)
	{
		node->ioss_ScanDesc =
			gv_index_beginscan(&node->ss, node->ioss_RelationDesc, node->ioss_NumScanKeys);
		node->ioss_ScanDesc->xs_want_itup = true;
		index_rescan(node->ioss_ScanDesc, node->ioss_ScanKeys, node->ioss_NumScanKeys, NULL, 0);
	}
	return node->ioss_ScanDesc;
}

void
gv_index_cursor_resume(GvIndexCursor *cursor)
{
	gv_staging_clear(&cursor->staging);
	if (cursor->scan == NULL)
		cursor->scan = IsA(cursor->node, IndexScanState)
						   ? begin_index_scan((IndexScanState *) cursor->node)
						   : begin_index_only_scan((IndexOnlyScanState *) cursor->node);
}
