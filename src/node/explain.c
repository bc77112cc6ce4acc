/*
 * explain.c
 *		What EXPLAIN shows for a GroupValuesAgg node.
 *
 * Where a hash aggregate has the same field, it has the same name here.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/ruleutils.h"

#include "node/explain.h"
#include "source/subqueries.h"

typedef struct Explaining
{
	GvNode *node;
	List *ancestors; /* the node included */
	ExplainState *es;
} Explaining;

/* The trace cannot name expressions, and adds the counters itself. */
static bool
is_for_trace(const ExplainState *es)
{
	return es->pstmt == NULL;
}

static char *
deparse(Explaining *explaining, const Plan *plan, Expr *expr)
{
	ExplainState *es = explaining->es;

	if (is_for_trace(es))
		return "?";

	List *context =
		set_deparse_context_plan(es->deparse_cxt, (Plan *) plan, explaining->ancestors);

	return deparse_expression((Node *) expr, context, gv_explain_qualifies_names(es), false);
}

static char *
deparse_key(Explaining *explaining, AttrNumber attno)
{
	Plan *child = outerPlan(explaining->node->agg);

	return deparse(explaining, child, get_tle_by_resno(child->targetlist, attno)->expr);
}

static List *
deparse_keys(Explaining *explaining, const GvGroupingSet *set)
{
	List *keys = NIL;

	for (int k = 0; k < set->nkeys; k++)
		keys = lappend(keys, deparse_key(explaining, set->attnos[k]));
	return keys;
}

static void
show_keys(Explaining *explaining)
{
	ExplainState *es = explaining->es;
	List *sets = explaining->node->aggregation.sets;
	ListCell *cell;

	if (explaining->node->agg->groupingSets == NIL)
	{
		List *keys = deparse_keys(explaining, linitial(sets));

		if (keys != NIL)
			ExplainPropertyList("Group Key", keys, es);
		return;
	}

	ExplainOpenGroup("Grouping Sets", "Grouping Sets", false, es);
	foreach(cell, sets)
	{
		List *keys = deparse_keys(explaining, lfirst(cell));

		ExplainOpenGroup("Grouping Set", NULL, true, es);
		if (keys == NIL && es->format == EXPLAIN_FORMAT_TEXT)
			keys = list_make1("()");
		ExplainPropertyList("Group Key", keys, es);
		ExplainCloseGroup("Grouping Set", NULL, true, es);
	}
	ExplainCloseGroup("Grouping Sets", "Grouping Sets", false, es);
}

static void
show_filter(Explaining *explaining)
{
	ExplainState *es = explaining->es;
	const Plan *agg = &explaining->node->agg->plan;
	const Instrumentation *counts = explaining->node->custom.ss.ps.instrument;

	if (agg->qual == NIL)
		return;
	ExplainPropertyText("Filter", deparse(explaining, agg, make_ands_explicit(agg->qual)), es);
	if (es->analyze && counts != NULL &&
		(counts->nfiltered1 > 0 || es->format != EXPLAIN_FORMAT_TEXT))
		ExplainPropertyFloat("Rows Removed by Filter", NULL,
							 counts->nloops > 0 ? counts->nfiltered1 / counts->nloops : 0, 0,
							 es);
}

static List *
add_new_string(List *strings, const char *string)
{
	ListCell *cell;

	foreach(cell, strings)
	{
		if (strcmp(lfirst(cell), string) == 0)
			return strings;
	}
	return lappend(strings, pstrdup(string));
}

static void
show_stores(Explaining *explaining, GvEngine *engine)
{
	StringInfoData text;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, gv_engine_store_names(engine))
		names = add_new_string(names, lfirst(cell));

	initStringInfo(&text);
	foreach(cell, names)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "", (char *) lfirst(cell));
	ExplainPropertyText("Key Store", text.data, explaining->es);
}

static List *
generic_keys(Explaining *explaining, GvEngine *engine)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, gv_engine_generic_keys(engine))
	{
		Expr *expr = lfirst(cell);

		names = add_new_string(
			names, IsA(expr, Var) ? deparse_key(explaining, ((Var *) expr)->varattno)
								  : deparse(explaining, &explaining->node->agg->plan, expr));
	}
	return names;
}

static List *
generic_aggregates(Explaining *explaining, GvEngine *engine)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, gv_engine_generic_aggregates(engine))
		names = add_new_string(names,
							   deparse(explaining, &explaining->node->agg->plan, lfirst(cell)));
	return names;
}

static List *
generic_expressions(Explaining *explaining, GvEngine *engine, GvSourceInfo *source)
{
	List *names = NIL;
	ListCell *cell;

	gv_source_info_add_generic(source, (Plan *) explaining->node->agg,
							   gv_engine_generic_exprs(engine));
	foreach(cell, source->generic)
	{
		const GvGenericExpr *generic = lfirst(cell);

		names = add_new_string(names, deparse(explaining, generic->plan, generic->expr));
	}
	return names;
}

const char *
gv_source_name(const GvSourceInfo *source)
{
	const bool *supplies = source->supplies;

	if (supplies[GV_FROM_BATCH_JOIN])
		return "batch join";
	if (supplies[GV_FROM_CHILD_PLAN] + supplies[GV_FROM_HEAP_PAGES] + supplies[GV_FROM_INDEX] >
		1)
		return "mixed";
	if (supplies[GV_FROM_INDEX])
		return "index";
	return supplies[GV_FROM_HEAP_PAGES] ? "heap pages" : "child plan";
}

static void
show_list(const char *label, List *items, ExplainState *es)
{
	if (items != NIL)
		ExplainPropertyList(label, items, es);
}

static int64
kilobytes(int64 bytes)
{
	return (bytes + 1023) / 1024;
}

static void
show_stats(GvEngineStats stats, int worker, ExplainState *es)
{
	if (es->format != EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyInteger("HashAgg Batches", NULL, stats.batches, es);
		ExplainPropertyInteger("Peak Memory Usage", "kB", kilobytes(stats.peak_memory), es);
		ExplainPropertyInteger("Disk Usage", "kB", kilobytes(stats.peak_disk), es);
		return;
	}

	appendStringInfoSpaces(es->str, es->indent * 2);
	if (worker >= 0)
		appendStringInfo(es->str, "Worker %d:  ", worker);
	appendStringInfo(es->str,
					 "Batches: " INT64_FORMAT "  Peak Memory Usage: " INT64_FORMAT "kB",
					 stats.batches, kilobytes(stats.peak_memory));
	if (stats.peak_disk > 0)
		appendStringInfo(es->str, "  Disk Usage: " INT64_FORMAT "kB",
						 kilobytes(stats.peak_disk));
	appendStringInfoChar(es->str, '\n');
}

/* The server keeps the "Workers" group to itself, so these have one of their own. */
static void
show_worker_stats(GvNode *node, ExplainState *es)
{
	if (node->nworkers == 0 || es->hide_workers)
		return;

	ExplainOpenGroup("Worker Usage", "Worker Usage", false, es);
	for (int worker = 0; worker < node->nworkers; worker++)
	{
		if (node->worker_stats[worker].batches == 0)
			continue;
		ExplainOpenGroup("Worker", NULL, true, es);
		if (es->format != EXPLAIN_FORMAT_TEXT)
			ExplainPropertyInteger("Worker Number", NULL, worker, es);
		show_stats(node->worker_stats[worker], worker, es);
		ExplainCloseGroup("Worker", NULL, true, es);
	}
	ExplainCloseGroup("Worker Usage", "Worker Usage", false, es);
}

void
gv_explain_counters(const GvCounters *counters, ExplainState *es)
{
	if (!es->analyze || !es->verbose || is_for_trace(es))
		return;
	for (int c = 0; c < GV_NCOUNTERS; c++)
	{
		if (counters->of[c] > 0 || es->format != EXPLAIN_FORMAT_TEXT)
			ExplainPropertyInteger(gv_counter_labels[c], NULL, counters->of[c], es);
	}
}

/* Totals over the processes, as far as the leader knows of them. */
static void
show_counters(GvNode *node, ExplainState *es)
{
	GvCounters totals = *node->aggregation.counters;

	for (int worker = 0; worker < node->nworkers; worker++)
	{
		for (int c = 0; c < GV_NCOUNTERS; c++)
			totals.of[c] += node->worker_stats[worker].counters.of[c];
	}
	gv_explain_counters(&totals, es);
}

void
gv_node_explain(CustomScanState *state, List *ancestors, ExplainState *es)
{
	GvNode *node = (GvNode *) state;
	GvEngine *engine = node->engine;
	Explaining explaining = {node, lcons(state->ss.ps.plan, list_copy(ancestors)), es};
	GvSourceInfo source = {0};

	if (node->agg->aggsplit != AGGSPLIT_SIMPLE)
		ExplainPropertyText("Partial Mode",
							DO_AGGSPLIT_COMBINE(node->agg->aggsplit) ? "Finalize" : "Partial",
							es);
	if (!is_for_trace(es))
		show_keys(&explaining);
	show_filter(&explaining);
	show_stores(&explaining, engine);

	gv_source_describe(gv_engine_source(engine), &source);
	gv_subqueries_describe(gv_engine_source(engine)->context, &source);
	ExplainPropertyText("Source", gv_source_name(&source), es);
	if (gv_output_top_n(node->output) > 0)
		ExplainPropertyInteger("Top-N", NULL, gv_output_top_n(node->output), es);

	if (es->verbose)
	{
		show_list("Generic Keys", generic_keys(&explaining, engine), es);
		show_list("Generic Aggregates", generic_aggregates(&explaining, engine), es);
		show_list("Generic Expressions", generic_expressions(&explaining, engine, &source), es);
	}
	show_counters(node, es);
	if (es->analyze && gv_engine_stats(engine).batches > 0)
		show_stats(gv_engine_stats(engine), -1, es);
	if (es->analyze)
		show_worker_stats(node, es);
}
