/*
 * labels.c
 *		Names for the parts of a plan, by which a user can find them in the query.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/plans.h"
#include "node/firsts.h"
#include "node/sieve.h"
#include "planner/labels.h"

/* In a label, this much of an expression is enough to know it by. */
#define MAX_EXPR_CHARACTERS 60

struct GvLabeller
{
	List *rtable;
	List *aliases; /* for each entry of that, unique */
	List *deparse_context;
	bool qualifies; /* columns, by their tables */
};

typedef struct NodeKind
{
	NodeTag tag;
	GvPart part;
	const char *name;
} NodeKind;

const char *const gv_part_names[] = {
	[GV_PART_AGGREGATION] = "aggregation",
	[GV_PART_JOIN] = "join",
	[GV_PART_SCAN] = "scan",
	[GV_PART_WINDOW] = "window",
	[GV_PART_SET_OPERATION] = "set operation",
	[GV_PART_PROJECTION] = "projection",
};

/* EXPLAIN keeps its own names to itself. */
static const NodeKind kinds[] = {
	{T_Agg, GV_PART_AGGREGATION, "Aggregate"},
	{T_Group, GV_PART_AGGREGATION, "Group"},
	{T_Unique, GV_PART_AGGREGATION, "Unique"},
	{T_HashJoin, GV_PART_JOIN, "Hash Join"},
	{T_MergeJoin, GV_PART_JOIN, "Merge Join"},
	{T_NestLoop, GV_PART_JOIN, "Nested Loop"},
	{T_BitmapHeapScan, GV_PART_SCAN, "Bitmap Heap Scan"},
	{T_CteScan, GV_PART_SCAN, "CTE Scan"},
	{T_CustomScan, GV_PART_SCAN, "Custom Scan"},
	{T_ForeignScan, GV_PART_SCAN, "Foreign Scan"},
	{T_FunctionScan, GV_PART_SCAN, "Function Scan"},
	{T_IndexOnlyScan, GV_PART_SCAN, "Index Only Scan"},
	{T_IndexScan, GV_PART_SCAN, "Index Scan"},
	{T_NamedTuplestoreScan, GV_PART_SCAN, "Named Tuplestore Scan"},
	{T_SampleScan, GV_PART_SCAN, "Sample Scan"},
	{T_SeqScan, GV_PART_SCAN, "Seq Scan"},
	{T_SubqueryScan, GV_PART_SCAN, "Subquery Scan"},
	{T_TableFuncScan, GV_PART_SCAN, "Table Function Scan"},
	{T_TidRangeScan, GV_PART_SCAN, "Tid Range Scan"},
	{T_TidScan, GV_PART_SCAN, "Tid Scan"},
	{T_ValuesScan, GV_PART_SCAN, "Values Scan"},
	{T_WorkTableScan, GV_PART_SCAN, "WorkTable Scan"},
	{T_WindowAgg, GV_PART_WINDOW, "WindowAgg"},
	{T_RecursiveUnion, GV_PART_SET_OPERATION, "Recursive Union"},
	{T_SetOp, GV_PART_SET_OPERATION, "SetOp"},
	{T_Append, GV_NO_PART, "Append"},
	{T_Gather, GV_NO_PART, "Gather"},
	{T_GatherMerge, GV_NO_PART, "Gather Merge"},
	{T_IncrementalSort, GV_NO_PART, "Incremental Sort"},
	{T_Limit, GV_NO_PART, "Limit"},
	{T_LockRows, GV_NO_PART, "LockRows"},
	{T_Material, GV_NO_PART, "Materialize"},
	{T_Memoize, GV_NO_PART, "Memoize"},
	{T_MergeAppend, GV_NO_PART, "Merge Append"},
	{T_ProjectSet, GV_NO_PART, "ProjectSet"},
	{T_Result, GV_NO_PART, "Result"},
	{T_Sort, GV_NO_PART, "Sort"},
};

static NodeKind
kind_of(const Plan *plan)
{
	bool ours = gv_is_node(plan) || gv_is_firsts(plan) || gv_is_sieve(plan);

	for (Size i = 0; !ours && i < lengthof(kinds); i++)
	{
		if (kinds[i].tag == nodeTag(plan))
			return kinds[i];
	}
	return (NodeKind){nodeTag(plan), GV_NO_PART, "node"};
}

GvPart
gv_plan_part(const Plan *plan)
{
	return kind_of(plan).part;
}

const char *
gv_plan_name(const Plan *plan)
{
	AggSplit split = IsA(plan, Agg) ? ((const Agg *) plan)->aggsplit : AGGSPLIT_SIMPLE;

	if (split != AGGSPLIT_SIMPLE)
		return DO_AGGSPLIT_COMBINE(split) ? "Finalize Aggregate" : "Partial Aggregate";
	return kind_of(plan).name;
}

GvGroupingSet
gv_plan_keys(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	switch (nodeTag(plan))
	{
		case T_Agg:
			return (GvGroupingSet){agg->numCols, agg->grpColIdx, agg->grpOperators};
		case T_Group:
			return (GvGroupingSet){group->numCols, group->grpColIdx, group->grpOperators};
		case T_Unique:
			return (GvGroupingSet){unique->numCols, unique->uniqColIdx, unique->uniqOperators};
		case T_WindowAgg:
			return (GvGroupingSet){window->partNumCols, window->partColIdx,
								   window->partOperators};
		default:
			return (GvGroupingSet){0};
	}
}

/* The range table's entries that EXPLAIN counts as the node's, in making aliases unique. */
static Bitmapset *
named_relations(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->apprelids;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->apprelids;
		case T_CustomScan:
			return gv_plan_part(plan) == GV_PART_SCAN
					   ? ((const CustomScan *) plan)->custom_relids
					   : NULL;
		case T_ForeignScan:
			return ((const ForeignScan *) plan)->fs_relids;
		case T_ModifyTable:
			return bms_make_singleton((int) ((const ModifyTable *) plan)->nominalRelation);
		default:
			return gv_plan_part(plan) == GV_PART_SCAN
					   ? bms_make_singleton((int) ((const Scan *) plan)->scanrelid)
					   : NULL;
	}
}

GvLabeller *
gv_labeller_create(PlannedStmt *planned, List *plans)
{
	GvLabeller *labeller = palloc(sizeof(GvLabeller));
	Bitmapset *named = NULL;
	ListCell *cell;

	foreach(cell, plans)
		named = bms_add_members(named, named_relations(lfirst(cell)));

	List *aliases = select_rtable_names_for_explain(planned->rtable, named);

	*labeller =
		(GvLabeller){planned->rtable, aliases, deparse_context_for_plan_tree(planned, aliases),
					 bms_membership(named) == BMS_MULTIPLE};
	return labeller;
}

char *
gv_label_expr(const GvLabeller *labeller, GvPlace place, Expr *expr)
{
	/* Through a reference to it, a computed column would be shown in parentheses. */
	if (IsA(expr, Var) && ((Var *) expr)->varno == OUTER_VAR)
	{
		place = (GvPlace){outerPlan(place.plan), lcons(place.plan, list_copy(place.ancestors))};
		expr = get_tle_by_resno(place.plan->targetlist, ((Var *) expr)->varattno)->expr;
	}
	return deparse_expression(
		(Node *) expr,
		set_deparse_context_plan(labeller->deparse_context, place.plan, place.ancestors),
		labeller->qualifies, false);
}

static void
add_expr(StringInfo label, const GvLabeller *labeller, GvPlace place, const char *before,
		 void *expr)
{
	const char *text = gv_label_expr(labeller, place, expr);
	int length = pg_mbcharcliplen(text, (int) strlen(text), MAX_EXPR_CHARACTERS);

	appendStringInfo(label, "%s%.*s%s", before, length, text,
					 text[length] != '\0' ? "..." : "");
}

/* Finds the first relation that a plan reads.  A subquery's alias may be a made-up one. */
static bool
first_relation(Plan *root, int *relation)
{
	Plan *plan = root;

	while ((plan != root && IsA(plan, SubqueryScan)) ||
		   !bms_get_singleton_member(named_relations(plan), relation))
	{
		List *children = gv_plan_children(plan);

		if (children == NIL)
			return false;
		plan = *(Plan **) linitial(children);
	}
	return true;
}

/* Names that, if there is one, after a word such as "on". */
static void
add_relation(StringInfo label, const GvLabeller *labeller, const char *word, Plan *plan)
{
	int relation;

	if (!first_relation(plan, &relation))
		return;

	const RangeTblEntry *entry = rt_fetch(relation, labeller->rtable);
	const char *alias = list_nth(labeller->aliases, relation - 1);
	const char *table = entry->rtekind == RTE_RELATION ? get_rel_name(entry->relid) : NULL;

	appendStringInfo(label, " %s", word);
	if (table != NULL)
		appendStringInfo(label, " %s", quote_identifier(table));
	if (alias != NULL && (table == NULL || strcmp(alias, table) != 0))
		appendStringInfo(label, " %s", quote_identifier(alias));
}

static void
add_keys(StringInfo label, const GvLabeller *labeller, GvPlace place)
{
	GvGroupingSet keys = gv_plan_keys(place.plan);
	List *sets =
		IsA(place.plan, Agg) ? gv_grouping_sets((Agg *) place.plan) : list_make1(&keys);
	List *attnos = NIL;
	ListCell *cell;

	foreach(cell, sets)
	{
		const GvGroupingSet *set = lfirst(cell);

		for (int k = 0; k < set->nkeys; k++)
			attnos = list_append_unique_int(attnos, set->attnos[k]);
	}
	foreach(cell, attnos)
	{
		TargetEntry *key =
			get_tle_by_resno(outerPlan(place.plan)->targetlist, (AttrNumber) lfirst_int(cell));

		add_expr(label, labeller, place, foreach_current_index(cell) == 0 ? " by " : ", ",
				 makeVarFromTargetEntry(OUTER_VAR, key));
	}
}

/* The first is enough to tell one aggregation from another. */
static void
add_aggregates(StringInfo label, const GvLabeller *labeller, GvPlace place)
{
	List *aggrefs =
		gv_find_aggrefs((Node *) list_make2(place.plan->targetlist, place.plan->qual));

	if (aggrefs == NIL)
		return;

	Aggref first = *linitial_node(Aggref, aggrefs);

	/* The node's name already says if it is partial. */
	first.aggsplit &= ~AGGSPLITOP_SKIPFINAL;
	add_expr(label, labeller, place, " ", &first);
	if (list_length(aggrefs) > 1)
		appendStringInfoString(label, ", ...");
}

char *
gv_label(const GvLabeller *labeller, GvPlace place)
{
	StringInfoData label;

	initStringInfo(&label);
	appendStringInfoString(&label, gv_plan_name(place.plan));
	if (gv_is_join(place.plan))
	{
		add_relation(&label, labeller, "of", outerPlan(place.plan));
		add_relation(&label, labeller, "with", innerPlan(place.plan));
		return label.data;
	}
	if (IsA(place.plan, Agg))
		add_aggregates(&label, labeller, place);
	add_keys(&label, labeller, place);
	add_relation(&label, labeller, "on", place.plan);
	return label.data;
}
