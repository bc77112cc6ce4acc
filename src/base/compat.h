/*
 * compat.h
 *		Every difference between the supported server versions, 15 to 18.
 *
 * The rest of the code is written for the newest server.
 */
#ifndef GV_COMPAT_H
#define GV_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "groupvalues supports PostgreSQL 15 to 18"
#endif
#if SIZEOF_VOID_P != 8 || !defined(HAVE_INT128) || !defined(USE_FLOAT8_BYVAL)
#error "groupvalues needs a 64-bit platform whose compiler has 128-bit integers"
#endif

#include "access/genam.h"
#include "access/tableam.h"
#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "storage/buffile.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/datetime.h"
#include "utils/guc_tables.h"
#include "utils/pg_locale.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#else
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

static inline AclResult
gv_function_aclcheck(Oid function, Oid role)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE);
#else
	return pg_proc_aclcheck(function, role, ACL_EXECUTE);
#endif
}

/* Does the page that a bitmap heap scan is on need its index conditions checked again? */
static inline bool
gv_bitmap_page_needs_recheck(const BitmapHeapScanState *scan)
{
#if PG_VERSION_NUM >= 180000
	return scan->recheck;
#else
	return scan->tbmres->recheck;
#endif
}

/* Adds to a table's statistics the tuples that a scan has returned, or fetched by index. */
static inline void
gv_count_heap_tuples(Relation table, int returned, int fetched)
{
	if (!pgstat_should_count_relation(table))
		return;
#if PG_VERSION_NUM >= 160000
	table->pgstat_info->counts.tuples_returned += returned;
	table->pgstat_info->counts.tuples_fetched += fetched;
#else
	table->pgstat_info->t_counts.t_tuples_returned += returned;
	table->pgstat_info->t_counts.t_tuples_fetched += fetched;
#endif
}

#if PG_VERSION_NUM < 160000
static inline void
BufFileReadExact(BufFile *file, void *into, size_t size)
{
	if (BufFileRead(file, into, size) != size)
		ereport(ERROR,
				(errcode_for_file_access(), errmsg("could not read from temporary file")));
}
#endif

/* The GROUP BY and DISTINCT clauses, less any keys that the planner found redundant. */
#if PG_VERSION_NUM >= 160000
#define gv_group_clause(root) ((root)->processed_groupClause)
#define gv_distinct_clause(root) ((root)->processed_distinctClause)
#else
#define gv_group_clause(root) ((root)->parse->groupClause)
#define gv_distinct_clause(root) ((root)->parse->distinctClause)
#endif

/* The disabled nodes that a path or a plan counts.  Before 18, its cost shows them. */
#if PG_VERSION_NUM >= 180000
#define gv_disabled_nodes(plan) ((plan)->disabled_nodes)
#define gv_set_disabled_nodes(plan, count) ((plan)->disabled_nodes = (count))
#else
#define gv_disabled_nodes(plan) 0
#define gv_set_disabled_nodes(plan, count) ((void) 0)
#endif
#define gv_copy_disabled_nodes(to, from) gv_set_disabled_nodes(to, gv_disabled_nodes(from))

/* Returns TZ or DTZ with an offset, DYNTZ, or UNKNOWN_FIELD if it is no abbreviation. */
static inline int
gv_decode_zone_abbreviation(char *lowercase, int *offset)
{
	pg_tz *tz;

#if PG_VERSION_NUM >= 160000
	DateTimeErrorExtra extra;
	int type;

	/* Only an abbreviation that stands for a zone can fail. */
	return DecodeTimezoneAbbrev(0, lowercase, &type, offset, &tz, &extra) == 0 ? type : DYNTZ;
#else
	return DecodeTimezoneAbbrev(0, lowercase, offset, &tz);
#endif
}

/* How an operator serves ordered indexes: NIL unless it is a comparison. */
#if PG_VERSION_NUM >= 180000
#define gv_op_index_interpretation get_op_index_interpretation
#else
#define gv_op_index_interpretation get_op_btree_interpretation
#endif

#define GV_HAS_LOGIN_TRIGGERS (PG_VERSION_NUM >= 170000)

/* The record of one of the server's own settings. */
static inline const struct config_generic *
gv_find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, false, ERROR);
#else
	struct config_generic **setting = get_guc_variables();

	while (strcmp((*setting)->name, name) != 0)
		setting++;
	return *setting;
#endif
}

/* Does EXPLAIN prefix a column with its table's name? */
static inline bool
gv_explain_qualifies_names(const ExplainState *es)
{
#if PG_VERSION_NUM >= 180000
	return es->rtable_size > 1 || es->verbose;
#else
	return list_length(es->rtable) > 1 || es->verbose;
#endif
}

/* Is this JSON_VALUE() or its like? */
#if PG_VERSION_NUM >= 170000
#define gv_is_json_expr(node) IsA(node, JsonExpr)
#else
#define gv_is_json_expr(node) false
#endif

/* The parameters of ExecutorRun_hook, and the same as arguments. */
#if PG_VERSION_NUM >= 180000
#define GV_EXECUTOR_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count
#define GV_EXECUTOR_RUN_ARGUMENTS query, direction, count
#else
#define GV_EXECUTOR_RUN_PARAMETERS                                                             \
	QueryDesc *query, ScanDirection direction, uint64 count, bool once
#define GV_EXECUTOR_RUN_ARGUMENTS query, direction, count, once
#endif

/* Does an Append or a MergeAppend prune its children at run time? */
#if PG_VERSION_NUM >= 180000
#define gv_prunes_partitions(append) ((append)->part_prune_index >= 0)
#else
#define gv_prunes_partitions(append) ((append)->part_prune_info != NULL)
#endif

/* 15 has no flag that keeps the executor from pruning, so the plan is changed instead. */
#if PG_VERSION_NUM >= 160000
#define gv_forgo_pruning(plan) ((void) (plan))
#else
#define EXEC_FLAG_EXPLAIN_GENERIC 0

static inline void
gv_forgo_pruning(Plan *plan)
{
	if (IsA(plan, Append))
		((Append *) plan)->part_prune_info = NULL;
	else if (IsA(plan, MergeAppend))
		((MergeAppend *) plan)->part_prune_info = NULL;
}
#endif

/* Before 16, every member of a role may become it. */
#if PG_VERSION_NUM < 160000
#define check_can_set_role check_is_member_of_role
#endif

/* Does a DISTINCT or ordered aggregate rely on the order of the Agg's input? */
#if PG_VERSION_NUM >= 160000
#define gv_aggref_is_presorted(aggref) ((aggref)->aggpresorted)
#else
#define gv_aggref_is_presorted(aggref) ((void) (aggref), false)
#endif

/* The joins that return inner rows alone. */
#if PG_VERSION_NUM >= 160000
#define gv_is_right_anti(type) ((type) == JOIN_RIGHT_ANTI)
#else
#define gv_is_right_anti(type) false
#endif
#if PG_VERSION_NUM >= 180000
#define gv_is_right_semi(type) ((type) == JOIN_RIGHT_SEMI)
#else
#define gv_is_right_semi(type) false
#endif

/* 15 also wants the number of groups, which it does not use. */
#if PG_VERSION_NUM >= 160000
#define gv_create_groupingsets_path create_groupingsets_path
#else
#define gv_create_groupingsets_path(...) create_groupingsets_path(__VA_ARGS__, 0)
#endif

/* Begins a scan on behalf of an index or index-only scan node, which counts its searches. */
static inline IndexScanDesc
gv_index_beginscan(ScanState *node, Relation index, int nkeys)
{
	Snapshot snapshot = node->ps.state->es_snapshot;

#if PG_VERSION_NUM >= 180000
	return index_beginscan(node->ss_currentRelation, index, snapshot,
						   IsA(node, IndexScanState)
							   ? &((IndexScanState *) node)->iss_Instrument
							   : &((IndexOnlyScanState *) node)->ioss_Instrument,
						   nkeys, 0);
#else
	return index_beginscan(node->ss_currentRelation, index, snapshot, nkeys, 0);
#endif
}

#if PG_VERSION_NUM >= 160000
#define gv_relation_locator(relation) ((relation)->rd_locator)
#else
#define gv_relation_locator(relation) ((relation)->rd_node)
#endif

/* A shared buffer's usage count, read without a lock. */
static inline uint32
gv_buffer_usage(Buffer buffer)
{
	return BUF_STATE_GET_USAGECOUNT(
		pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state));
}

/* Pins a table's page if it is still in that buffer, and counts the hit. */
static inline bool
gv_pin_recent_page(Relation table, BlockNumber block, Buffer buffer)
{
	if (!ReadRecentBuffer(gv_relation_locator(table), MAIN_FORKNUM, block, buffer))
		return false;
	pgstat_count_buffer_read(table);
	pgstat_count_buffer_hit(table);
	return true;
}

#define GV_HAS_READ_STREAMS (PG_VERSION_NUM >= 170000)
#define GV_HAS_IO_WORKERS (PG_VERSION_NUM >= 180000)

/* The flags of a sequential scan's read stream. */
#if PG_VERSION_NUM >= 180000
#define GV_SEQUENTIAL_STREAM (READ_STREAM_SEQUENTIAL | READ_STREAM_USE_BATCHING)
#else
#define GV_SEQUENTIAL_STREAM READ_STREAM_SEQUENTIAL
#endif

/* Raises "snapshot too old" if it must. */
#if PG_VERSION_NUM >= 170000
#define gv_test_for_old_snapshot(snapshot, table, page) ((void) 0)
#else
#define gv_test_for_old_snapshot TestForOldSnapshot
#endif

/* What the buffer manager knows one of a table's pages by. */
static inline BufferTag
gv_buffer_tag(Relation table, BlockNumber block)
{
	BufferTag tag;

#if PG_VERSION_NUM >= 160000
	InitBufferTag(&tag, &table->rd_locator, MAIN_FORKNUM, block);
#else
	INIT_BUFFERTAG(tag, table->rd_node, MAIN_FORKNUM, block);
#endif
	return tag;
}

/* Reading a bitmap that no other process shares, and counting its pages for EXPLAIN. */
#if PG_VERSION_NUM >= 180000
#define gv_bitmap_stats(scan) (&(scan)->stats)
#else
#define TBMPrivateIterator TBMIterator
#define tbm_begin_private_iterate tbm_begin_iterate
#define tbm_end_private_iterate tbm_end_iterate
#define gv_bitmap_stats(scan) (scan)
#endif

/* Gives the next page, and returns its number of lines: 0 if it is lossy, -1 at the end. */
static inline int
gv_next_bitmap_page(TBMPrivateIterator *iterator, BlockNumber *block, OffsetNumber *lines,
					bool *recheck)
{
#if PG_VERSION_NUM >= 180000
	TBMIterateResult result;
	TBMIterateResult *page = &result;

	if (!tbm_private_iterate(iterator, page))
		return -1;

	int count = page->lossy ? 0 : tbm_extract_page_tuple(page, lines, MaxHeapTuplesPerPage);
#else
	TBMIterateResult *page = tbm_iterate(iterator);

	if (page == NULL)
		return -1;

	int count = Max(page->ntuples, 0);

	memcpy(lines, page->offsets, count * sizeof(OffsetNumber));
#endif
	*block = page->blockno;
	*recheck = page->recheck;
	return count;
}

#if PG_VERSION_NUM >= 180000
#define gv_merge_key_descends(plan, k) ((plan)->mergeReversals[k])
#else
#define gv_merge_key_descends(plan, k) ((plan)->mergeStrategies[k] == BTGreaterStrategyNumber)
#endif

/* Does a collation order strings by their bytes? */
#if PG_VERSION_NUM >= 180000
#define gv_collates_as_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#else
#define gv_collates_as_c(collation) lc_collate_is_c(collation)
#endif

#endif /* GV_COMPAT_H */
