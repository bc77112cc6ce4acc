/*
 * table_spec.c
 *		The hash tables that an aggregation needs, and what flows into each.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/nodeAgg.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/regproc.h"

#include "engine/table_spec.h"

#define NFORMS (GV_FEED_STORED + 1)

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

/* A state that collects its rows drops their repeats itself. */
static bool
needs_filter(const Planning *planning, int transno)
{
	return state_aggref(planning, transno)->aggdistinct != NIL &&
		   !gv_states_traits(planning->states, transno).collects;
}

static Expr *
attribute_var(Planning *planning, AttrNumber attno)
{
	Form_pg_attribute form =
		TupleDescAttr(ExecGetResultType(planning->aggregation->child), attno - 1);

	return (Expr *) makeVar(OUTER_VAR, attno, form->atttypid, form->atttypmod,
							form->attcollation, 0);
}

static int
attribute_input(Planning *planning, AttrNumber attno)
{
	return gv_inputs_add(planning->inputs, attribute_var(planning, attno), GV_UNFILTERED,
						 false);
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

/* The position of an input among a feed's columns, or else GV_UNFILTERED. */
static int
find_column(const List *columns, int input)
{
	for (int c = 0; input != GV_UNFILTERED && c < list_length(columns); c++)
	{
		if (list_nth_int(columns, c) == input)
			return c;
	}
	return GV_UNFILTERED;
}

/* The same, but the columns grow to hold it. */
static int
feed_column(List **columns, int input)
{
	int column = find_column(*columns, input);

	if (column != GV_UNFILTERED || input == GV_UNFILTERED)
		return column;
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

static bool
only_counts(const Planning *planning, int transno)
{
	return planning->aggregation->aggstate->pertrans[transno].transfn_oid == F_INT8INC_ANY &&
		   !gv_states_traits(planning->states, transno).collects;
}

static GvUpdate *
plan_update(Planning *planning, int transno, List **columns)
{
	Aggref *aggref = state_aggref(planning, transno);
	bool decimal = gv_states_traits(planning->states, transno).decimal_args;
	bool counts = only_counts(planning, transno);
	int filter = gv_inputs_add_filter(planning->inputs, aggref->aggfilter);
	GvUpdate *update =
		make_update(transno, feed_column(columns, filter), list_length(aggref->args));
	ListCell *cell;

	foreach(cell, aggref->args)
	{
		Expr *argument = lfirst_node(TargetEntry, cell)->expr;
		int input = counts ? gv_inputs_add_nulls(planning->inputs, argument, filter)
						   : gv_inputs_add(planning->inputs, argument, filter, decimal);

		update->args[foreach_current_index(cell)] = feed_column(columns, input);
	}
	return update;
}

static bool
is_computed(const GvInput *input)
{
	return !IsA(input->expr, Var) || input->type.decimal;
}

/* "columns" are input numbers.  Only a filter table's may lack their guards. */
static GvFeed
make_feed(Planning *planning, List *columns)
{
	int ncolumns = list_length(columns);
	GvColumnType *types = palloc(ncolumns * sizeof(GvColumnType));
	GvFeed feed = {
		.layout = {ncolumns, types},
		.inputs = palloc(ncolumns * sizeof(int)),
		.guards = palloc(ncolumns * sizeof(int)),
	};

	for (int c = 0; c < ncolumns; c++)
	{
		const GvInput *input = gv_input(planning->inputs, list_nth_int(columns, c));

		types[c] = input->type;
		feed.inputs[c] = list_nth_int(columns, c);
		feed.guards[c] = find_column(columns, input->filter);
		feed.computed |= is_computed(input);
	}
	return feed;
}

/* The first "nvalues" columns are the ones that the table keeps. */
static GvTableSpec
make_table(Planning *planning, GvRole role, List *columns, int nkeys, int nvalues, int nfeeds)
{
	GvFeed *feeds = palloc0(nfeeds * sizeof(GvFeed));

	feeds[GV_FEED_INPUT] = make_feed(planning, columns);
	return (GvTableSpec){
		.role = role,
		.groups = {.keys = palloc(nkeys * sizeof(GvKey)),
				   .nkeys = nkeys,
				   .ncolumns = nvalues,
				   .types = feeds[GV_FEED_INPUT].layout.types},
		.nfeeds = nfeeds,
		.feeds = feeds,
		.finer = GV_NO_TABLE,
		.filter = GV_UNFILTERED,
		.target = GV_NO_TABLE,
	};
}

static void
init_key(Planning *planning, GvTableSpec *table, int k, Oid equality, Oid collation)
{
	const GvInput *input = gv_input(planning->inputs, table->feeds[GV_FEED_INPUT].inputs[k]);

	table->computed_keys |= is_computed(input);
	gv_key_init(&table->groups.keys[k], exprType((Node *) input->expr), equality, collation,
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

static GvLayout
states_layout(const Planning *planning, const GvGroupsSpec *groups)
{
	GvColumnType *exported;
	int ncolumns = groups->ncolumns + gv_states_export_types(planning->states, &exported);
	GvColumnType *types = palloc(ncolumns * sizeof(GvColumnType));

	for (int c = 0; c < ncolumns; c++)
		types[c] = c < groups->ncolumns ? groups->types[c] : exported[c - groups->ncolumns];
	return (GvLayout){ncolumns, types};
}

static GvTableSpec
plan_set_table(Planning *planning, const GvGroupingSet *set)
{
	const GvAggregation *aggregation = planning->aggregation;
	int nvalues = set->nkeys + bms_num_members(aggregation->carried);
	AttrNumber *attnos = palloc(nvalues * sizeof(AttrNumber));
	List *columns = key_columns(planning, set);
	List *updates = NIL;
	ListCell *cell;

	for (int k = 0; k < set->nkeys; k++)
		attnos[k] = set->attnos[k];
	for (int attno = -1; (attno = bms_next_member(aggregation->carried, attno)) >= 0;)
	{
		attnos[list_length(columns)] = (AttrNumber) attno;
		columns = lappend_int(columns, attribute_input(planning, (AttrNumber) attno));
	}
	for (int transno = 0; transno < aggregation->aggstate->numtrans; transno++)
	{
		if (!needs_filter(planning, transno))
			updates = lappend(updates, plan_update(planning, transno, &columns));
	}

	foreach(cell, planning->distincts)
	{
		feed_column(&columns, ((Distinct *) lfirst(cell))->filter);
		feed_column(&columns, ((Distinct *) lfirst(cell))->input);
	}

	int per_filter = aggregation->exchanges_states ? 1 + NFORMS : 1;
	int nfeeds = GV_FEED_DISTINCT + list_length(planning->distincts) * per_filter;
	GvTableSpec table =
		make_table(planning, GV_ROLE_GROUPS, columns, set->nkeys, nvalues, nfeeds);

	table.set = set;
	table.attnos = attnos;
	table.groups.expected_groups = set->expected_groups;
	table.groups.clustered = aggregation->streaming == GV_STREAM_CLUSTERED;
	for (int k = 0; k < set->nkeys; k++)
		init_key(planning, &table, k, set->operators[k], set->collations[k]);

	table.feeds[GV_FEED_INPUT].updates = updates;
	if (aggregation->exchanges_states)
		table.feeds[GV_FEED_STATES].layout = states_layout(planning, &table.groups);
	return table;
}

/* A value that has passed its filter and is only counted need not travel, however long. */
static GvLayout
distinct_layout(const Planning *planning, const Distinct *distinct, GvLayout filtered)
{
	ListCell *cell;

	foreach(cell, distinct->transnos)
	{
		if (!only_counts(planning, lfirst_int(cell)))
			return filtered;
	}

	Size size = filtered.ncolumns * sizeof(GvColumnType);
	GvColumnType *types = memcpy(palloc(size), filtered.types, size);

	types[filtered.ncolumns - 1] = (GvColumnType){sizeof(bool), .byval = true};
	return (GvLayout){filtered.ncolumns, types};
}

static bool
has_long_keys(const GvGroupsSpec *groups)
{
	Size bytes = 0;

	for (int k = 0; k < groups->nkeys; k++)
	{
		if (!groups->types[k].byval)
			return true;
		bytes += groups->types[k].typlen;
	}
	return bytes > sizeof(Datum);
}

static GvLayout
numbered_layout(GvColumnType value)
{
	GvColumnType *types = palloc(2 * sizeof(GvColumnType));

	types[0] = (GvColumnType){sizeof(uint32), .byval = true};
	types[1] = value;
	return (GvLayout){2, types};
}

static GvTableSpec
plan_filter_table(Planning *planning, GvTableSpec *target, const Distinct *distinct,
				  int target_feed)
{
	const GvGroupingSet *set = target->set;
	List *columns = lappend_int(key_columns(planning, set), distinct->input);
	bool numbered = list_length(planning->distincts) > 1 && has_long_keys(&target->groups);
	GvTableSpec table = make_table(planning, GV_ROLE_FILTER, columns, set->nkeys + 1,
								   set->nkeys + 1, NFORMS + numbered);
	GvFeed *feed = &target->feeds[target_feed];
	Node *argument = (Node *) gv_input(planning->inputs, distinct->input)->expr;
	ListCell *cell;

	for (int k = 0; k < set->nkeys; k++)
		init_key(planning, &table, k, set->operators[k], set->collations[k]);
	init_key(planning, &table, set->nkeys, distinct->equality, exprCollation(argument));
	table.groups.expected_groups = planning->aggregation->child->plan->plan_rows;
	table.filter = distinct->filter;
	table.target_feed = target_feed;
	table.numbered = numbered;
	if (numbered)
		table.feeds[GV_FEED_NUMBERED].layout = numbered_layout(table.groups.types[set->nkeys]);

	feed->layout = distinct_layout(planning, distinct, table.feeds[GV_FEED_INPUT].layout);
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
find_finer(const GvTableSpec *tables, int ntables, const GvGroupingSet *set)
{
	for (int t = ntables - 1; set->nkeys > 0 && t >= 0; t--)
	{
		int k = 0;

		while (k < set->nkeys && has_key(tables[t].set, set, k))
			k++;
		if (k == set->nkeys)
			return t;
	}
	return GV_NO_TABLE;
}

/* Where rows are collected, a parallel query sends those and no states.  See parallel.c. */
static bool
sends_rows(const Planning *planning)
{
	const List *sets = planning->aggregation->sets;

	for (int transno = 0; transno < planning->aggregation->aggstate->numtrans; transno++)
	{
		if (needs_filter(planning, transno))
			return false;
	}
	return gv_states_sorters(planning->states) > 0 && list_length(sets) == 1 &&
		   ((const GvGroupingSet *) linitial(sets))->nkeys > 0;
}

/* The planner saw to this, but a worker reads the catalogs later than its leader did. */
static void
check_unchanged(const Planning *planning, int transno)
{
	const Aggref *aggref = state_aggref(planning, transno);
	GvAccumulatorTraits traits = gv_states_traits(planning->states, transno);

	if (planning->aggregation->exchanges_states && !traits.mergeable && !sends_rows(planning))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("aggregate %s was redefined after the query was planned",
							   format_procedure(aggref->aggfnoid))));
}

/* The attributes become inputs too, so that they are cut into pieces with the others. */
static void
plan_forms(Planning *planning, GvTablesSpec *spec)
{
	List *evaluated = NIL;
	List *stored = NIL;
	GvWanted wanted = gv_inputs_wanted(planning->inputs);

	for (int input = 0; input < list_length(planning->inputs->inputs); input++)
		evaluated = lappend_int(evaluated, input);
	for (int attno = -1; (attno = bms_next_member(wanted.columns, attno)) >= 0;)
		stored = lappend_int(
			stored, bms_is_member(attno, wanted.values)
						? attribute_input(planning, (AttrNumber) attno)
						: gv_inputs_add_nulls(planning->inputs,
											  attribute_var(planning, (AttrNumber) attno),
											  GV_UNFILTERED));

	spec->evaluated = make_feed(planning, evaluated);
	spec->stored = make_feed(planning, stored);
	spec->stored.stored = true;
	for (int t = 0; t < spec->ntables; t++)
		spec->tables[t].feeds[GV_FEED_STORED] = spec->stored;
}

static void
plan_values_feeds(GvTablesSpec *spec, int t)
{
	GvTableSpec *filter = &spec->tables[t];
	int f = t - gv_first_filter(spec, filter->target);

	filter->values_feed = GV_FEED_DISTINCT + spec->nfilters + f * NFORMS;
	for (int number = 0; number < NFORMS; number++)
	{
		GvFeed *feed = &spec->tables[filter->target].feeds[filter->values_feed + number];

		*feed = filter->feeds[number];
		feed->filter_table = t;
	}
}

static bool
may_overflow(const GvTablesSpec *spec)
{
	const GvGroupsSpec *first = &spec->tables[0].groups;

	return spec->ntables > 1 || (first->nkeys > 0 && !first->clustered);
}

GvTablesSpec
gv_plan_tables(const GvAggregation *aggregation, const GvStatesSpec *states, GvInputs *inputs)
{
	Planning planning = {aggregation, states, inputs};

	for (int transno = 0; transno < aggregation->aggstate->numtrans; transno++)
	{
		check_unchanged(&planning, transno);
		if (needs_filter(&planning, transno))
			add_distinct(&planning, transno);
	}

	GvTablesSpec spec = {.nsets = list_length(aggregation->sets),
						 .nfilters = list_length(planning.distincts)};

	spec.ntables = gv_first_filter(&spec, spec.nsets);
	spec.tables = palloc(spec.ntables * sizeof(GvTableSpec));
	for (int t = 0; t < spec.nsets; t++)
	{
		GvTableSpec *table = &spec.tables[t];
		GvTableSpec *filters = &spec.tables[gv_first_filter(&spec, t)];

		*table = plan_set_table(&planning, list_nth(aggregation->sets, t));
		table->finer = find_finer(spec.tables, t, table->set);
		for (int f = 0; f < spec.nfilters; f++)
		{
			filters[f] = plan_filter_table(&planning, table, list_nth(planning.distincts, f),
										   GV_FEED_DISTINCT + f);
			filters[f].target = t;
		}
	}
	if (may_overflow(&spec))
		plan_forms(&planning, &spec);
	for (int t = spec.nsets; aggregation->exchanges_states && t < spec.ntables; t++)
		plan_values_feeds(&spec, t);
	return spec;
}
