/*
 * kinds.h
 *		The kinds of source, among which pipeline.c chooses.
 *
 * A new kind is one file that defines a GvSourceKind, and a line in pipeline.c.
 */
#ifndef GV_KINDS_H
#define GV_KINDS_H

#include "base/refusal.h"
#include "source/source.h"

typedef struct GvSourceKind
{
	GvSupply supply;

	/* Can it stand in for this plan node?  The children are judged by themselves. */
	GvRefusal (*check)(const Plan *plan, const GvInputRules *rules);

	/* The plans that it reads through other sources.  Optional. */
	List *(*input_plans)(const Plan *plan);

	/* Compiles a source of the node's output, in the current memory context. */
	GvSource *(*create)(PlanState *node, GvWanted wanted, GvSourceContext *context);

	/* The server's node still runs, and so keeps its own counts. */
	bool runs_node;

	/* It pays only if some of its rows come straight from a join that we run. */
	bool only_over_join;
} GvSourceKind;

extern const GvSourceKind gv_append_kind;
extern const GvSourceKind gv_hash_join_kind;
extern const GvSourceKind gv_heap_pages_kind;
extern const GvSourceKind gv_index_only_kind;
extern const GvSourceKind gv_index_rows_kind;
extern const GvSourceKind gv_merge_join_kind;
extern const GvSourceKind gv_nested_loop_kind;
extern const GvSourceKind gv_result_kind;
extern const GvSourceKind gv_sort_kind;
extern const GvSourceKind gv_subquery_scan_kind;
extern const GvSourceKind gv_tuples_kind; /* takes any plan */

/* The part of the check for heap pages that a path can be put to. */
extern GvRefusal gv_check_heap_scan(Oid table, Node *exprs, const GvInputRules *rules);

#endif /* GV_KINDS_H */
