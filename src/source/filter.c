/*
 * filter.c
 *		A source that applies a node's quals to another source.
 *
 * A source's batches are dense, so the rows that pass are moved up.  Their
 * by-reference values stay where the input has them.
 */
#include "postgres.h"

#include "expr/vars.h"
#include "source/filter.h"
#include "source/projection.h"

typedef struct Filter
{
	GvSource source;
	GvSource *input;
	GvSelection selection;
	GvProgram *program;
	GvQual *qual;
	Bitmapset *passed_on;
	GvColumn **kept; /* while it is open; by attribute number - 1 */
} Filter;

static void
filter_open(GvSource *source)
{
	Filter *filter = (Filter *) source;

	filter->kept = palloc0(Max(bms_prev_member(filter->passed_on, -1), 0) * sizeof(GvColumn *));
	for (int attno = -1; (attno = bms_next_member(filter->passed_on, attno)) >= 0;)
		filter->kept[attno - 1] = gv_column_create(source->context->capacity, false);
}

static void
move_up(const GvColumn *from, GvRows rows, GvColumn *to)
{
	for (int i = 0; i < rows.count; i++)
		to->values[i] = from->values[rows.index[i]];
	to->has_nulls = from->has_nulls;
	for (int i = 0; from->has_nulls && i < rows.count; i++)
		to->nulls[i] = from->nulls[rows.index[i]];
}

static int
filter_next(GvSource *source, GvBatchLimit limit)
{
	Filter *filter = (Filter *) source;
	GvSource *input = filter->input;
	GvRows rows = {0};

	while (rows.count == 0)
	{
		int nrows = gv_source_next(input, limit);

		if (nrows == 0)
			return 0;
		gv_program_start_batch(filter->program, input->columns);
		rows = gv_qual_eval(filter->qual, gv_rows_first(nrows));
		InstrCountFiltered1(filter->selection.counted, nrows - rows.count);

		/* Whoever sizes batches by their bytes asks for rows before they are filtered. */
		source->batch_bytes = input->batch_bytes * rows.count / nrows;
	}

	for (int attno = -1; (attno = bms_next_member(filter->passed_on, attno)) >= 0;)
		move_up(input->columns[attno - 1], rows, filter->kept[attno - 1]);
	source->columns = (const GvColumn **) filter->kept;
	return rows.count;
}

static void
filter_rescan(GvSource *source)
{
	gv_program_rescan(((Filter *) source)->program);
}

static void
filter_release(GvSource *source)
{
	gv_program_release(((Filter *) source)->program);
}

static void
filter_describe(GvSource *source, GvSourceInfo *info)
{
	Filter *filter = (Filter *) source;
	List *generic = gv_program_generic_exprs(filter->program);

	if (filter->selection.vars != NIL)
		generic = (List *) gv_restore_vars((Node *) generic, filter->selection.vars);
	gv_source_info_add_generic(info, filter->selection.node->plan, generic);
}

static const GvSourceMethods filter_methods = {
	.open = filter_open,
	.next = filter_next,
	.rescan = filter_rescan,
	.release = filter_release,
	.describe = filter_describe,
};

static GvSource *
create_filter(const GvSelection *selection, GvWanted wanted, GvSource *input)
{
	GvSourceContext *context = input->context;
	Filter *filter = gv_source_alloc(sizeof(Filter), &filter_methods, context);

	filter->input = input;
	filter->selection = *selection;
	filter->passed_on = gv_projection_needs(selection->tlist, wanted).columns;
	filter->program = gv_source_program(context, selection->node, context->capacity);
	filter->qual = gv_qual_compile(filter->program, selection->quals);
	gv_source_add_input(&filter->source, NULL, (GvWanted){0})->source = input;
	return &filter->source;
}

GvWanted
gv_selection_needs(const GvSelection *selection, GvWanted wanted)
{
	GvWanted needed = gv_projection_needs(selection->tlist, wanted);

	gv_want_vars(&needed, (Node *) selection->quals);
	return needed;
}

GvSource *
gv_selection_create(const GvSelection *selection, GvWanted wanted, GvSource *input)
{
	if (selection->quals != NIL)
		input = create_filter(selection, wanted, input);
	return gv_projection_create(selection->node, selection->tlist, selection->vars, wanted,
								input);
}
