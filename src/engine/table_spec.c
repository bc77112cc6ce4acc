/*
 * table_spec.c
 *		The hash tables that an aggregation needs, and what flows into each.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/nodeAgg.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/regproc.h"

#include "engine/table_spec.h"

/* An argument that one or more aggregates want the distinct values of. */
typedef struct Distinct
{
	int input;
	int filter;
	Oid equality;
	List *transnos;
} Distinct;

typedef struct Planning
{
	const GvAggregation *aggregation;
	const GvStatesSpec *states;
	GvInputs *inputs;
	List *distincts;
} Planning;

static Aggref *
state_aggref(const Planning *planning, int transno)
{
	return planning->aggregation->aggstate->pertrans[transno].aggref;
}

static int
attribute_input(Planning *planning, AttrNumber attno)
{
	Form_pg_attribute form =
		TupleDescAttr(ExecGetResultType(planning->aggregation->child), attno - 1);
	Var *var =
		makeVar(OUTER_VAR, attno, form->atttypid, form->atttypmod, form->attcollation, 0);

	return gv_inputs_add(planning->inputs, (Expr *) var, GV_UNFILTERED, false);
}

static void
add_distinct(Planning *planning, int transno)
{
	Aggref *aggref = state_aggref(planning, transno);
	Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
	Distinct wanted = {.equality = linitial_node(SortGroupClause, aggref->aggdistinct)->eqop};
	ListCell *cell;

	wanted.filter = gv_inputs_add_filter(planning->inputs, aggref->aggfilter);
	wanted.input = gv_inputs_add(planning->inputs, argument, wanted.filter, false);
	foreach(cell, planning->distincts)
	{
		Distinct *known = lfirst(cell);

		if (known->input == wanted.input && known->filter == wanted.filter &&
			known->equality == wanted.equality)
		{
			known->transnos = lappend_int(known->transnos, transno);
			return;
		}
	}

	Distinct *distinct = palloc(sizeof(Distinct));

	*distinct = wanted;
	distinct->transnos = list_make1_int(transno);
	planning->distincts = lappend(planning->distincts, distinct);
}

/* The position of an input among a feed's columns, which grow to hold it. */
static int
feed_column(List **columns, int input)
{
	ListCell *cell;

	if (input == GV_UNFILTERED)
		return GV_UNFILTERED;
	foreach(cell, *columns)
	{
		if (lfirst_int(cell) == input)
			return foreach_current_index(cell);
	}
	*columns = lappend_int(*columns, input);
	return list_length(*columns) - 1;
}

static GvUpdate *
make_update(int transno, int filter, int nargs)
{
	GvUpdate *update = palloc(offsetof(GvUpdate, args) + nargs * sizeof(int));

	update->transno = transno;
	update->filter = filter;
	update->nargs = nargs;
	return update;
}

static GvUpdate *
plan_update(Planning *planning, int transno, List **columns)
{
	Aggref *aggref = state_aggref(planning, transno);
	bool decimal = gv_states_traits(planning->states, transno).decimal_args;
	int filter = gv_inputs_add_filter(planning->inputs, aggref->aggfilter);
	GvUpdate *update =
		make_update(transno, feed_column(columns, filter), list_length(aggref->args));
	ListCell *cell;

	foreach(cell, aggref->args)
	{
		Expr *argument = lfirst_node(TargetEntry, cell)->expr;

		update->args[foreach_current_index(cell)] =
			feed_column(columns, gv_inputs_add(planning->inputs, argument, filter, decimal));
	}
	return update;
}

static GvLayout
make_layout(Planning *planning, List *columns)
{
	GvColumnType *types = palloc(list_length(columns) * sizeof(GvColumnType));
	ListCell *cell;

	foreach(cell, columns)
		types[foreach_current_index(cell)] = gv_input(planning->inputs, lfirst_int(cell))->type;
	return (GvLayout){list_length(columns), types};
}

/* The first "nvalues" columns are the ones that the table keeps. */
static GvTableSpec *
make_table(Planning *planning, List *columns, int nkeys, int nvalues, int nfeeds)
{
	GvTableSpec *table = palloc0(sizeof(GvTableSpec));
	ListCell *cell;

	table->nfeeds = nfeeds;
	table->feeds = palloc0(nfeeds * sizeof(GvFeed));
	table->feeds[GV_FEED_INPUT].layout = make_layout(planning, columns);
	table->inputs = palloc(list_length(columns) * sizeof(int));
	foreach(cell, columns)
		table->inputs[foreach_current_index(cell)] = lfirst_int(cell);

	table->groups.keys = palloc(nkeys * sizeof(GvKey));
	table->groups.nkeys = nkeys;
	table->groups.ncolumns = nvalues;
	table->groups.types = table->feeds[GV_FEED_INPUT].layout.types;
	table->filter = GV_UNFILTERED;
	table->finer = GV_NO_TABLE;
	return table;
}

static void
init_key(Planning *planning, GvTableSpec *table, int k, Oid equality, Oid collation)
{
	Node *expr = (Node *) gv_input(planning->inputs, table->inputs[k])->expr;

	gv_key_init(&table->groups.keys[k], exprType(expr), equality, collation,
				planning->aggregation->aggstate->tmpcontext->ecxt_per_tuple_memory);
}

static List *
key_columns(Planning *planning, const GvGroupingSet *set)
{
	List *columns = NIL;

	for (int k = 0; k < set->nkeys; k++)
		columns = lappend_int(columns, attribute_input(planning, set->attnos[k]));
	return columns;
}

static GvTableSpec *
plan_set_table(Planning *planning, const GvGroupingSet *set)
{
	const GvAggregation *aggregation = planning->aggregation;
	int nvalues = set->nkeys + bms_num_members(aggregation->carried);
	AttrNumber *attnos = palloc(nvalues * sizeof(AttrNumber));
	List *columns = key_columns(planning, set);
	List *updates = NIL;

	for (int k = 0; k < set->nkeys; k++)
		attnos[k] = set->attnos[k];
	for (int attno = -1; (attno = bms_next_member(aggregation->carried, attno)) >= 0;)
	{
		attnos[list_length(columns)] = (AttrNumber) attno;
		columns = lappend_int(columns, attribute_input(planning, (AttrNumber) attno));
	}
	for (int transno = 0; transno < aggregation->aggstate->numtrans; transno++)
	{
		if (state_aggref(planning, transno)->aggdistinct == NIL)
			updates = lappend(updates, plan_update(planning, transno, &columns));
	}

	GvTableSpec *table = make_table(planning, columns, set->nkeys, nvalues,
									GV_FEED_DISTINCT + list_length(planning->distincts));
	GvFeed *feed = &table->feeds[GV_FEED_INPUT];

	table->set = set;
	table->attnos = attnos;
	table->groups.expected_groups = set->expected_groups;
	table->groups.clustered = aggregation->streaming == GV_STREAM_CLUSTERED;
	for (int k = 0; k < set->nkeys; k++)
		init_key(planning, table, k, set->operators[k], set->collations[k]);

	feed->updates = updates;
	feed->guards = palloc(feed->layout.ncolumns * sizeof(int));
	for (int c = 0; c < feed->layout.ncolumns; c++)
		feed->guards[c] =
			feed_column(&columns, gv_input(planning->inputs, table->inputs[c])->filter);
	return table;
}

static GvTableSpec *
plan_distinct_table(Planning *planning, GvTableSpec *target, const Distinct *distinct,
					int target_feed)
{
	const GvGroupingSet *set = target->set;
	List *columns = lappend_int(key_columns(planning, set), distinct->input);
	GvTableSpec *table = make_table(planning, columns, set->nkeys + 1, set->nkeys + 1, 1);
	GvFeed *feed = &target->feeds[target_feed];
	Node *argument = (Node *) gv_input(planning->inputs, distinct->input)->expr;
	ListCell *cell;

	for (int k = 0; k < set->nkeys; k++)
		init_key(planning, table, k, set->operators[k], set->collations[k]);
	init_key(planning, table, set->nkeys, distinct->equality, exprCollation(argument));
	table->groups.expected_groups = planning->aggregation->child->plan->plan_rows;
	table->filter = distinct->filter;
	table->target_feed = target_feed;

	feed->layout = table->feeds[GV_FEED_INPUT].layout;
	foreach(cell, distinct->transnos)
	{
		GvUpdate *update = make_update(lfirst_int(cell), GV_UNFILTERED, 1);

		update->args[0] = set->nkeys;
		feed->updates = lappend(feed->updates, update);
	}
	return table;
}

static bool
has_key(const GvGroupingSet *set, const GvGroupingSet *other, int other_k)
{
	for (int k = 0; k < set->nkeys; k++)
	{
		if (set->attnos[k] == other->attnos[other_k] &&
			set->operators[k] == other->operators[other_k])
			return true;
	}
	return false;
}

/* The latest such table, which in a rollup has the fewest groups. */
static int
find_finer(List *tables, const GvGroupingSet *set)
{
	for (int t = list_length(tables) - 1; set->nkeys > 0 && t >= 0; t--)
	{
		int k = 0;

		while (k < set->nkeys && has_key(((GvTableSpec *) list_nth(tables, t))->set, set, k))
			k++;
		if (k == set->nkeys)
			return t;
	}
	return GV_NO_TABLE;
}

/* The planner saw to this, but a worker reads the catalogs later than its leader did. */
static void
check_unchanged(const Planning *planning, int transno)
{
	const Aggref *aggref = state_aggref(planning, transno);
	GvAccumulatorTraits traits = gv_states_traits(planning->states, transno);

	if ((planning->aggregation->exchanges_states && !traits.mergeable) ||
		(aggref->aggdistinct != NIL && (!traits.order_free || traits.decimal_args)))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("aggregate %s was redefined after the query was planned",
							   format_procedure(aggref->aggfnoid))));
}

List *
gv_plan_tables(const GvAggregation *aggregation, const GvStatesSpec *states, GvInputs *inputs)
{
	Planning planning = {aggregation, states, inputs};
	List *tables = NIL;
	ListCell *cell;

	for (int transno = 0; transno < aggregation->aggstate->numtrans; transno++)
	{
		check_unchanged(&planning, transno);
		if (state_aggref(&planning, transno)->aggdistinct != NIL)
			add_distinct(&planning, transno);
	}
	foreach(cell, aggregation->sets)
	{
		GvTableSpec *table = plan_set_table(&planning, lfirst(cell));

		table->finer = find_finer(tables, table->set);
		tables = lappend(tables, table);
	}

	for (int target = 0; target < list_length(aggregation->sets); target++)
	{
		foreach(cell, planning.distincts)
		{
			GvTableSpec *table =
				plan_distinct_table(&planning, list_nth(tables, target), lfirst(cell),
									GV_FEED_DISTINCT + foreach_current_index(cell));

			table->target = target;
			tables = lappend(tables, table);
		}
	}
	return tables;
}
