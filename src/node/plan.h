/*
 * plan.h
 *		The shape of a GroupValuesAgg plan node.
 *
 * It is a CustomScan whose left child is the Agg that it stands for.  That Agg runs
 * only as handover.c says.  It is there to describe the work, and to be numbered, copied
 * and deparsed by the server like any other; the Agg's child is the node's real input.
 */
#ifndef GV_PLAN_H
#define GV_PLAN_H

#include "nodes/extensible.h"
#include "nodes/plannodes.h"

#include "engine/aggregation.h"

extern const CustomScanMethods gv_scan_methods;

/* One key of a Sort above the node. */
typedef struct GvSortKey
{
	AttrNumber resno;
	Oid ordering;
	Oid collation;
	bool nulls_first;
} GvSortKey;

/* What the planner adds to the Agg.  It travels in custom_private. */
typedef struct GvPlanOptions
{
	GvStreaming streaming;
	bool exchanges;		/* its processes exchange their groups */
	GvInputRules rules; /* those that the executor cannot tell for itself */
	bool replaces_sort; /* it hashes where the server might have sorted */
	int top_n;			/* how many rows the Sort above keeps; 0 if unknown */
	int nsort_keys;
	GvSortKey *sort_keys;
} GvPlanOptions;

extern List *gv_encode_options(const GvPlanOptions *options);

/* Raises an error if another build encoded them. */
extern GvPlanOptions gv_decode_options(List *encoded);

/* Adds to the planner's rules what only the executor knows. */
extern GvInputRules gv_complete_rules(GvInputRules rules, const Plan *plan,
									  const EState *estate);

/* Registers what a worker needs to read them. */
extern void gv_plan_startup(void);

static inline bool
gv_is_node(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &gv_scan_methods;
}

/* The Agg that a node stands for.  The executor may have moved it; see node.c. */
static inline const Agg *
gv_described_agg(const Plan *node)
{
	List *moved = ((const CustomScan *) node)->custom_plans;

	return moved != NIL ? linitial_node(Agg, moved) : castNode(Agg, outerPlan(node));
}

/*
 * A target list that repeats each of a plan's columns.  Constants stay, since an
 * INSERT insists on a NULL one for a dropped or generated column.
 */
extern List *gv_repeat_columns(const Plan *plan, int varno, List *labels);

/* An Agg's grouping sets, as GvGroupingSets. */
extern List *gv_grouping_sets(const Agg *agg);

/* The attributes of an Agg's input that its output and HAVING use once for each group. */
extern Bitmapset *gv_output_attnos(const Agg *agg);

/* The Aggrefs in an expression or a list. */
extern List *gv_find_aggrefs(Node *exprs);

#endif /* GV_PLAN_H */
