/*
 * join_output.c
 *		What any join does with pairs of rows: its conditions, and its output.
 *
 * The two sides' Vars are renumbered as the columns of one joined row.
 */
#include "postgres.h"

#include "expr/expr.h"
#include "expr/vars.h"
#include "source/join_output.h"
#include "source/projection.h"

/* A list of conditions, and the joined columns that it reads. */
typedef struct Test
{
	GvQual *qual; /* NULL if there are none */
	Bitmapset *columns;
} Test;

struct GvJoinOutput
{
	GvSource *join;
	JoinState *node;
	GvFetchColumn fetch;
	GvWanted wanted;

	List *vars; /* the original Var of each joined column */
	List *tlist;
	Bitmapset *projected;
	GvProgram *program; /* NULL if both tests are empty */
	Test join_filter;
	Test other_quals;
	const GvColumn **columns;

	/* While the join is open.  Each is made at first use. */
	GvColumn **buffers;
	GvColumn *nulls;
};

bool
gv_join_output_supported(const Join *plan, const GvInputRules *rules)
{
	return gv_rules_allow(
		rules, (Node *) list_make3(plan->plan.targetlist, plan->plan.qual, plan->joinqual));
}

static Test
compile_test(GvJoinOutput *output, List *quals)
{
	GvSourceContext *context = output->join->context;
	GvWanted wanted = {0};

	if (quals == NIL)
		return (Test){NULL};
	if (output->program == NULL)
		output->program = gv_source_program(context, &output->node->ps, context->capacity);
	quals = (List *) gv_number_vars((Node *) quals, &output->vars);
	gv_want_vars(&wanted, (Node *) quals);
	return (Test){gv_qual_compile(output->program, quals), wanted.columns};
}

GvJoinOutput *
gv_join_output_create(GvSource *join, JoinState *node, GvWanted wanted, GvFetchColumn fetch)
{
	GvJoinOutput *output = palloc(sizeof(GvJoinOutput));
	const Join *plan = (const Join *) node->ps.plan;

	*output = (GvJoinOutput){join, node, fetch, wanted};
	output->join_filter = compile_test(output, plan->joinqual);
	output->other_quals = compile_test(output, plan->plan.qual);
	output->tlist = (List *) gv_number_vars((Node *) plan->plan.targetlist, &output->vars);
	output->projected = gv_projection_needs(output->tlist, wanted).columns;
	output->columns = palloc0(list_length(output->vars) * sizeof(GvColumn *));
	return output;
}

static GvSide
side_of(const Var *var)
{
	return var->varno == INNER_VAR ? GV_INNER : GV_OUTER;
}

List *
gv_join_output_vars(const GvJoinOutput *output, GvSide side)
{
	List *vars = NIL;
	ListCell *cell;

	foreach(cell, output->vars)
	{
		int number = foreach_current_index(cell) + 1;

		if (side_of(lfirst(cell)) == side &&
			(bms_is_member(number, output->projected) ||
			 bms_is_member(number, output->join_filter.columns) ||
			 bms_is_member(number, output->other_quals.columns)))
			vars = lappend(vars, lfirst(cell));
	}
	return vars;
}

Bitmapset *
gv_join_output_keys(const GvJoinOutput *output, GvSide side)
{
	Bitmapset *numbers = gv_projection_needs(output->tlist, output->wanted).keys;
	Bitmapset *attnos = NULL;

	for (int number = -1; (number = bms_next_member(numbers, number)) >= 0;)
	{
		const Var *var = list_nth(output->vars, number - 1);

		if (side_of(var) == side)
			attnos = bms_add_member(attnos, var->varattno);
	}
	return attnos;
}

GvSource *
gv_join_output_project(GvJoinOutput *output)
{
	return gv_projection_create(&output->node->ps, output->tlist, output->vars, output->wanted,
								output->join);
}

static GvColumn *
ensure_column(GvJoinOutput *output, GvColumn **column)
{
	if (unlikely(*column == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(output->join->memory);

		*column = gv_column_create(output->join->context->capacity, false);
		MemoryContextSwitchTo(caller);
	}
	return *column;
}

static const GvColumn *
null_column(GvJoinOutput *output)
{
	GvColumn *column = ensure_column(output, &output->nulls);

	if (!column->has_nulls)
		memset(column->nulls, true, output->join->context->capacity);
	column->has_nulls = true;
	return column;
}

static void
gather(GvJoinOutput *output, const Bitmapset *numbers, GvSide null_side)
{
	for (int number = -1; (number = bms_next_member(numbers, number)) >= 0;)
	{
		const Var *var = list_nth(output->vars, number - 1);

		output->columns[number - 1] =
			side_of(var) == null_side
				? null_column(output)
				: output->fetch(output->join, side_of(var), var->varattno,
								ensure_column(output, &output->buffers[number - 1]));
	}
}

static GvRows
apply(GvJoinOutput *output, Test test, int npairs, GvSide null_side)
{
	if (test.qual == NULL || npairs == 0)
		return gv_rows_first(npairs);

	gather(output, test.columns, null_side);
	gv_program_start_batch(output->program, output->columns);
	return gv_qual_eval(test.qual, gv_rows_first(npairs));
}

GvRows
gv_join_output_match(GvJoinOutput *output, int npairs)
{
	GvRows passed = apply(output, output->join_filter, npairs, GV_NO_SIDE);

	InstrCountFiltered1(output->node, npairs - passed.count);
	return passed;
}

GvRows
gv_join_output_filter(GvJoinOutput *output, int npairs, GvSide null_side)
{
	GvRows passed = apply(output, output->other_quals, npairs, null_side);

	InstrCountFiltered2(output->node, npairs - passed.count);
	return passed;
}

const GvColumn **
gv_join_output_columns(GvJoinOutput *output, int npairs, GvSide null_side)
{
	if (npairs > 0)
		gather(output, output->projected, null_side);
	return output->columns;
}

void
gv_join_output_open(GvJoinOutput *output)
{
	output->buffers = palloc0(list_length(output->vars) * sizeof(GvColumn *));
	output->nulls = NULL;
}

void
gv_join_output_rescan(GvJoinOutput *output)
{
	if (output->program != NULL)
		gv_program_rescan(output->program);
}

void
gv_join_output_release(GvJoinOutput *output)
{
	if (output->program != NULL)
		gv_program_release(output->program);
}

void
gv_join_output_describe(GvJoinOutput *output, GvSourceInfo *info)
{
	if (output->program != NULL)
		gv_source_info_add_generic(
			info, output->node->ps.plan,
			(List *) gv_restore_vars((Node *) gv_program_generic_exprs(output->program),
									 output->vars));
}
