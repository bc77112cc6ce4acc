/*
 * output.c
 *		Turns a table's groups into tuples.
 *
 * Keys are read a batch at a time.  Final functions, HAVING and the projection
 * run one group at a time, in that order, as a LIMIT may stop short of a group
 * that would fail.  Only where nothing can fail are groups weeded out earlier.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "node/having.h"
#include "node/output.h"
#include "node/top_n.h"

/* A key or carried column that the output uses. */
typedef struct Column
{
	int number; /* in the table */
	AttrNumber attno;
	GvColumn *values; /* made at first use */
} Column;

struct GvOutput
{
	PlanState *node;
	AggState *aggstate;
	GvCounters *counters;
	Bitmapset *attnos;
	int capacity;
	GvHaving *having; /* each NULL if there is none */
	GvTopN *top_n;
	MemoryContext context;

	GvTable *table;
	GvStates *states;
	Column *columns;
	int ncolumns;

	/* The current batch is the groups first + row. */
	uint32 first;
	uint32 next_first;
	GvRows rows;
	uint16 *selection; /* made at first use */
	int position;
};

GvOutput *
gv_output_create(PlanState *node, const Agg *agg, const GvPlanOptions *options,
				 const GvAggregation *aggregation, GvEngine *engine)
{
	MemoryContext caller = MemoryContextSwitchTo(gv_engine_budget(engine)->context);
	GvOutput *output = palloc0(sizeof(GvOutput));

	output->node = node;
	output->aggstate = aggregation->aggstate;
	output->counters = aggregation->counters;
	output->attnos = gv_output_attnos(agg);
	output->capacity = gv_engine_capacity(engine);
	output->context = CurrentMemoryContext;
	output->columns = palloc0(bms_num_members(output->attnos) * sizeof(Column));
	output->having = gv_having_create(node, agg->plan.qual, output->capacity);

	/* A group that HAVING may yet reject must not push another out of the top N. */
	if (agg->plan.qual == NIL ||
		(output->having != NULL && gv_having_is_complete(output->having)))
		output->top_n =
			gv_top_n_create(agg, options, output->capacity, gv_engine_output_bytes(engine));
	MemoryContextSwitchTo(caller);
	return output;
}

int
gv_output_top_n(const GvOutput *output)
{
	return output->top_n != NULL ? gv_top_n_bound(output->top_n) : 0;
}

void
gv_output_set_table(GvOutput *output, GvTable *table)
{
	output->table = table;
	output->next_first = 0;
	output->rows = gv_rows_first(0);
	output->position = 0;
	output->ncolumns = 0;
	if (table == NULL || table->groups->ngroups == 0)
		return;

	const GvTableSpec *spec = table->spec;
	AggState *aggstate = output->aggstate;
	MemoryContext caller = MemoryContextSwitchTo(output->context);
	Bitmapset *wanted = bms_copy(output->attnos);

	output->states = gv_table_states(table);
	if (output->selection == NULL)
		output->selection = palloc(output->capacity * sizeof(uint16));

	/* GROUPING() reads this.  The other sets' keys stay NULL. */
	bms_free(aggstate->grouped_cols);
	aggstate->grouped_cols = NULL;
	for (int k = 0; k < spec->groups.nkeys; k++)
		aggstate->grouped_cols = bms_add_member(aggstate->grouped_cols, spec->attnos[k]);
	ExecStoreAllNullTuple(aggstate->ss.ss_ScanTupleSlot);

	for (int c = 0; c < spec->groups.ncolumns; c++)
	{
		if (!bms_is_member(spec->attnos[c], wanted))
			continue;
		wanted = bms_del_member(wanted, spec->attnos[c]);

		Column *column = &output->columns[output->ncolumns++];

		column->number = c;
		column->attno = spec->attnos[c];
		if (column->values == NULL)
			column->values = gv_column_create(output->capacity, false);
	}
	bms_free(wanted);
	MemoryContextSwitchTo(caller);
}

static bool
next_batch(GvOutput *output)
{
	GvTable *table = output->table;

	if (table == NULL || output->next_first >= table->groups->ngroups)
		return false;

	uint32 first = output->next_first;
	bool weeds = (output->having != NULL || output->top_n != NULL) &&
				 gv_states_cannot_fail(output->states);
	int count = weeds ? gv_table_fitting(table, first)
					  : (int) Min(table->groups->ngroups - first, (uint32) output->capacity);
	GvRows rows = gv_table_groups(table, first, count, output->selection);

	CHECK_FOR_INTERRUPTS();
	output->next_first += count;

	if (weeds && rows.count > 0)
	{
		ExprContext *econtext = output->aggstate->ss.ps.ps_ExprContext;
		MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		int ngroups = rows.count;

		ResetExprContext(econtext);
		if (output->having != NULL)
			rows = gv_having_filter(output->having, table, first, rows);
		InstrCountFiltered1(output->node, ngroups - rows.count);
		output->counters->of[GV_GROUPS_DROPPED_BY_HAVING] += ngroups - rows.count;
		ngroups = rows.count;
		if (output->top_n != NULL)
			rows = gv_top_n_filter(output->top_n, table, first, rows);
		output->counters->of[GV_GROUPS_DROPPED_BY_TOP_N] += ngroups - rows.count;
		MemoryContextSwitchTo(caller);
	}

	for (int c = 0; c < output->ncolumns; c++)
		gv_table_read_column(table, output->columns[c].number, first, rows,
							 output->columns[c].values);
	output->first = first;
	output->rows = rows;
	output->position = 0;
	return true;
}

static TupleTableSlot *
project_group(GvOutput *output, int row)
{
	PlanState *agg = &output->aggstate->ss.ps;
	ExprContext *econtext = agg->ps_ExprContext;
	TupleTableSlot *keys = output->aggstate->ss.ss_ScanTupleSlot;

	ResetExprContext(econtext);
	for (int c = 0; c < output->ncolumns; c++)
	{
		const Column *column = &output->columns[c];

		keys->tts_values[column->attno - 1] = column->values->values[row];
		keys->tts_isnull[column->attno - 1] = gv_column_is_null(column->values, row);
	}
	econtext->ecxt_outertuple = keys;

	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	gv_states_finalize(output->states, output->first + row, econtext->ecxt_aggvalues,
					   econtext->ecxt_aggnulls);
	MemoryContextSwitchTo(caller);

	if (ExecQual(agg->qual, econtext))
		return ExecProject(agg->ps_ProjInfo);
	InstrCountFiltered1(output->node, 1);
	return NULL;
}

TupleTableSlot *
gv_output_next(GvOutput *output)
{
	do
	{
		while (output->position < output->rows.count)
		{
			CHECK_FOR_INTERRUPTS();

			TupleTableSlot *slot =
				project_group(output, output->rows.index[output->position++]);

			if (slot != NULL)
				return slot;
		}
	} while (next_batch(output));
	return NULL;
}

void
gv_output_rescan(GvOutput *output)
{
	ReScanExprContext(output->aggstate->ss.ps.ps_ExprContext);
	gv_output_set_table(output, NULL);
	if (output->having != NULL)
		gv_having_rescan(output->having);
	if (output->top_n != NULL)
		gv_top_n_rescan(output->top_n);
}
