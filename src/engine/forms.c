/*
 * forms.c
 *		The form in which input rows wait: evaluated, or as the child returned them.
 *
 * The server writes the child's attributes to disk, and evaluates the aggregates'
 * arguments when it reads them back.  Writing the arguments is quicker, and they
 * are usually about as short.  But they may be far longer than a compressed column
 * that they come from, or there may be many of them.  So a writer keeps a tally
 * against what the server would have written, and turns to the stored form rather
 * than go beyond it.
 *
 * A stored row is evaluated once more when it is read.  The server too evaluates it
 * then, so nothing can fail that would not there.
 */
#include "postgres.h"

#include "engine/forms.h"

/* What a sort writes with each row.  A hash aggregate writes twice as much. */
#define SERVER_ROW_OVERHEAD 10

void
gv_forms_init(GvForms *forms, const GvWorkspace *workspace, double allowance,
			  MemoryContext context)
{
	*forms = (GvForms){.workspace = workspace, .context = context, .allowance = allowance};
}

void
gv_forms_reset(GvForms *forms)
{
	forms->stored = false;
	forms->bytes = forms->server_bytes = 0;
}

/* An argument holds nothing where its FILTER failed, so it is written as NULL there. */
static const GvColumn *
mask_column(GvForms *forms, GvColumn *masked, const GvColumn *column, const GvColumn *filter,
			GvRows rows)
{
	bool *nulls = masked->nulls;

	if (nulls == NULL)
		nulls = MemoryContextAlloc(forms->context, forms->workspace->capacity);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		nulls[row] = gv_column_is_null(filter, row) || !DatumGetBool(filter->values[row]) ||
					 gv_column_is_null(column, row);
	}
	*masked = *column;
	masked->codes.dictionary = 0;
	masked->nulls = nulls;
	masked->has_nulls = true;
	return masked;
}

const GvColumn *const *
gv_forms_evaluated(GvForms *forms, const GvFeed *feed, GvRows rows)
{
	int ncolumns = feed->layout.ncolumns;

	if (forms->columns == NULL)
	{
		forms->columns = MemoryContextAlloc(forms->context, ncolumns * sizeof(GvColumn *));
		forms->masked = MemoryContextAllocZero(forms->context, ncolumns * sizeof(GvColumn));
	}

	const GvColumn **columns = forms->columns;

	gv_feed_columns(forms->workspace, feed, columns);
	for (int c = 0; c < ncolumns; c++)
	{
		if (feed->guards[c] != GV_UNFILTERED)
			columns[c] = mask_column(forms, &forms->masked[c], columns[c],
									 columns[feed->guards[c]], rows);
	}
	return columns;
}

const GvColumn *const *
gv_forms_choose(GvForms *forms, const GvFeed *feed, GvRows rows)
{
	const GvWorkspace *workspace = forms->workspace;
	const GvFeed *stored = &workspace->spec.stored;
	const GvColumn *const *attributes =
		gv_feed_columns(workspace, stored, workspace->stored_columns);
	double stored_bytes = (double) gv_block_bytes(stored->layout, attributes, rows);

	forms->server_bytes += stored_bytes + (double) rows.count * SERVER_ROW_OVERHEAD;
	if (!forms->stored)
	{
		const GvColumn *const *columns = gv_forms_evaluated(forms, feed, rows);
		double bytes = (double) gv_block_bytes(feed->layout, columns, rows);

		if (bytes <= stored_bytes ||
			forms->bytes + bytes <= forms->server_bytes * forms->allowance)
		{
			forms->bytes += bytes;
			return columns;
		}
		forms->stored = true;
	}
	forms->bytes += stored_bytes;
	return attributes;
}
