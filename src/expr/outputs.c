/*
 * outputs.c
 *		Evaluating a list of expressions over a batch, a piece at a time.
 *
 * Nothing tells how large an expression's results will be: repeat(x, n) may be
 * a byte in one row and a megabyte in the next.  The server holds one row's
 * results at a time, and we must not hold a thousand of those.  So a batch is
 * evaluated in pieces, and a piece is cut short as soon as its results outgrow
 * their allowance.  A batch goes through these states:
 *
 * USED UP.  There is no batch, or all of its rows have been returned.
 * gv_outputs_start() makes a new one PENDING.
 *
 * PENDING.  Rows from "first" on have not been returned.  gv_outputs_next() frees
 * the last piece's results, chooses how many rows to try, and begins EVALUATING.
 * A large program has short columns, and tries no more than those hold.
 * The piece's row 0 is the batch's row "first"; only Vars need know that.
 *
 * EVALUATING.  Each output runs in turn on the piece's rows.  A node that makes
 * values of any size asks after each whether the piece is too large.  If so it
 * cuts the piece: that row becomes the last, the node stops, and later outputs
 * never see the rows behind it.  Only the root of an expression may cut, so no
 * other node finds its arguments missing.  Values on the way to a root are bounded
 * by slices instead (eval/slice.c).  A piece always keeps a row, which ensures
 * progress.  After the last output, the batch is USED UP if the piece reached its
 * end, and otherwise PENDING again.
 *
 * What earlier outputs computed behind a cut is thrown away, and computed again
 * for the next piece.  That cannot be seen, since no output is volatile.
 */
#include "postgres.h"

#include "expr/outputs.h"

/* Sources size their batches by the last, so a cut is only for a sudden change. */
#define OVERSHOOT 4

typedef struct GvOutputColumn
{
	GvExpr *expr;
	int filter;
	const GvColumn *column;
	GvRows rows; /* that it was evaluated on, and once "narrowed" those where it is true */
	bool narrowed;
	uint16 *buffer; /* for "rows" */
} GvOutputColumn;

struct GvOutputs
{
	GvProgram *program;
	List *columns; /* of GvOutputColumn */

	const GvColumn *const *inputs;
	int nrows;
	int first;	/* the first row not yet returned */
	int ntried; /* the most rows that the next piece takes */
	Size max_bytes;
};

static GvOutputColumn *
output_column(const GvOutputs *outputs, int number)
{
	return list_nth(outputs->columns, number);
}

GvOutputs *
gv_outputs_create(PlanState *parent, int capacity)
{
	GvOutputs *outputs = palloc0(sizeof(GvOutputs));

	outputs->program = gv_program_create(parent, capacity);
	return outputs;
}

void
gv_outputs_join_budget(GvOutputs *outputs, GvBudget *budget)
{
	gv_program_join_budget(outputs->program, budget);
}

void
gv_outputs_use_subqueries(GvOutputs *outputs, struct GvSubqueries *subqueries)
{
	outputs->program->subqueries = subqueries;
}

int
gv_outputs_add(GvOutputs *outputs, Expr *expr, bool decimal, int filter)
{
	GvProgram *program = outputs->program;
	MemoryContext outer = MemoryContextSwitchTo(program->context);
	GvOutputColumn *output = palloc0(sizeof(GvOutputColumn));

	output->expr = gv_expr_compile(program, expr, decimal);
	output->filter = filter;
	outputs->columns = lappend(outputs->columns, output);
	MemoryContextSwitchTo(outer);
	return list_length(outputs->columns) - 1;
}

void
gv_outputs_start(GvOutputs *outputs, const GvColumn *const *inputs, int nrows, Size bytes)
{
	outputs->inputs = inputs;
	outputs->first = 0;
	outputs->nrows = outputs->ntried = nrows;
	outputs->max_bytes = bytes * OVERSHOOT;
}

/* Removes the rows that have been cut off. */
static GvRows
kept(const GvProgram *program, GvRows rows)
{
	while (rows.count > 0 && rows.index[rows.count - 1] >= program->nkept)
		rows.count--;
	return rows;
}

static void
evaluate(GvOutputs *outputs, GvOutputColumn *output)
{
	output->rows = output->filter == GV_UNFILTERED ? gv_rows_first(outputs->program->nkept)
												   : gv_outputs_passed(outputs, output->filter);
	output->narrowed = false;
	output->column = gv_expr_eval(output->expr, output->rows);
}

int
gv_outputs_next(GvOutputs *outputs)
{
	GvProgram *program = outputs->program;
	int nrows = Min(outputs->ntried, outputs->nrows - outputs->first);
	ListCell *cell;

	if (nrows == 0)
		return 0;

	gv_program_start_piece(program, outputs->inputs, outputs->first, nrows, outputs->max_bytes);
	foreach(cell, outputs->columns)
		evaluate(outputs, lfirst(cell));
	outputs->first += program->nkept;

	/* Work done beyond a cut is lost, so take few more rows than fitted last time. */
	outputs->ntried = 2 * program->nkept;
	return program->nkept;
}

const GvColumn *
gv_outputs_column(const GvOutputs *outputs, int number)
{
	return output_column(outputs, number)->column;
}

GvRows
gv_outputs_passed(GvOutputs *outputs, int number)
{
	GvProgram *program = outputs->program;
	GvOutputColumn *output = output_column(outputs, number);

	output->rows = kept(program, output->rows);
	if (!output->narrowed)
	{
		if (output->buffer == NULL)
			gv_program_scratch(program, &output->buffer, program->capacity * sizeof(uint16));
		output->rows = gv_rows_true(output->rows, output->column, output->buffer);
		output->narrowed = true;
	}
	return output->rows;
}

Size
gv_outputs_bytes(const GvOutputs *outputs)
{
	return gv_arena_used(&outputs->program->batch_arena) + outputs->program->toast_bytes;
}

void
gv_outputs_rescan(GvOutputs *outputs)
{
	outputs->first = outputs->nrows = 0;
	gv_program_rescan(outputs->program);
}

void
gv_outputs_release(GvOutputs *outputs)
{
	outputs->first = outputs->nrows = 0;
	gv_program_release(outputs->program);
}

List *
gv_outputs_generic_exprs(const GvOutputs *outputs)
{
	return gv_program_generic_exprs(outputs->program);
}
