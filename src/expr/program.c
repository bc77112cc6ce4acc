/*
 * program.c
 *		A program's lifecycle, quals, and what all kinds of node have in common.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "expr/tree.h"

struct GvQual
{
	GvProgram *program;
	List *conditions; /* GvExprs */
	uint16 *buffer;
};

GvProgram *
gv_program_create(PlanState *parent, int capacity)
{
	GvProgram *program = palloc0(sizeof(GvProgram));

	Assert(capacity <= GV_MAX_BATCH_ROWS);
	program->estate = parent->state;
	program->context = CurrentMemoryContext;
	program->capacity = capacity;
	program->scan = 1;
	program->generation = 1;
	program->arena = &program->batch_arena;
	gv_arena_init(&program->batch_arena, CurrentMemoryContext);
	gv_arena_init(&program->slice_arena, CurrentMemoryContext);
	gv_arena_init(&program->scan_arena, CurrentMemoryContext);
	gv_arena_init(&program->constant_arena, CurrentMemoryContext);
	return program;
}

/* Begins on "nrows" rows of the inputs, from "first" on; see outputs.c. */
void
gv_program_start_piece(GvProgram *program, const GvColumn *const *inputs, int first, int nrows,
					   Size max_bytes)
{
	program->inputs = inputs;
	program->first = first;
	program->nkept = nrows;
	program->max_bytes = max_bytes;
	program->generation++;
	gv_arena_reset(&program->batch_arena);
}

void
gv_program_start_batch(GvProgram *program, const GvColumn *const *inputs)
{
	gv_program_start_piece(program, inputs, 0, 0, SIZE_MAX);
}

void
gv_program_rescan(GvProgram *program)
{
	program->scan++;
	program->generation++;
	gv_arena_reset(&program->scan_arena);
}

List *
gv_program_generic_exprs(const GvProgram *program)
{
	return program->generic_exprs;
}

/*
 * The context for calls into the server, which most programs never make.  The
 * executor's own kind would outlive the program, and an Append makes one for each
 * child in each scan.
 */
ExprContext *
gv_program_econtext(GvProgram *program)
{
	if (program->econtext == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(program->context);

		program->econtext = CreateStandaloneExprContext();
		program->econtext->ecxt_estate = program->estate;
		program->econtext->ecxt_param_exec_vals = program->estate->es_param_exec_vals;
		program->econtext->ecxt_param_list_info = program->estate->es_param_list_info;
		MemoryContextSwitchTo(outer);
	}
	return program->econtext;
}

static GvExpr *
compile_root(GvProgram *program, Expr *source, bool decimal)
{
	MemoryContext outer = MemoryContextSwitchTo(program->context);

	program->nbulky = 0;

	GvExpr *expr = gv_compile(program, source, decimal);

	/* The root's own values have to be kept, however large. */
	if (program->nbulky > (expr->bulky ? 1 : 0))
		expr = gv_slice(expr);
	MemoryContextSwitchTo(outer);
	return expr;
}

GvExpr *
gv_expr_compile(GvProgram *program, Expr *expr)
{
	return compile_root(program, expr, false);
}

GvExpr *
gv_expr_compile_decimal(GvProgram *program, Expr *expr)
{
	return compile_root(program, expr, true);
}

const GvColumn *
gv_expr_eval(GvExpr *expr, GvRows rows)
{
	if (unlikely(rows.count == 0))
		return gv_expr_result(expr);
	check_stack_depth();
	return expr->eval(expr, rows);
}

/* Selects the rows where a boolean expression is true.  "rows" may use "buffer". */
GvRows
gv_expr_filter(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	if (rows.count == 0)
		return rows;
	if (expr->filter != NULL)
		return expr->filter(expr, rows, buffer);
	return gv_rows_true(rows, gv_expr_eval(expr, rows), buffer);
}

GvQual *
gv_qual_compile(GvProgram *program, List *quals)
{
	MemoryContext outer = MemoryContextSwitchTo(program->context);
	GvQual *qual = palloc0(sizeof(GvQual));
	ListCell *cell;

	qual->program = program;
	foreach(cell, quals)
		qual->conditions = lappend(qual->conditions, gv_expr_compile(program, lfirst(cell)));
	MemoryContextSwitchTo(outer);
	return qual;
}

GvRows
gv_qual_eval(GvQual *qual, GvRows rows)
{
	GvProgram *program = qual->program;
	ListCell *cell;

	if (qual->buffer == NULL && qual->conditions != NIL)
		qual->buffer = MemoryContextAlloc(program->context, program->capacity * sizeof(uint16));
	foreach(cell, qual->conditions)
		rows = gv_expr_filter(lfirst(cell), rows, qual->buffer);
	return rows;
}

/* Allocates a zeroed struct of "size" bytes that begins with a GvExpr. */
void *
gv_expr_create(GvProgram *program, Size size, GvEvalFn eval, GvColumnType type)
{
	GvExpr *expr = palloc0(size);

	expr->eval = eval;
	expr->program = program;
	expr->type = type;
	return expr;
}

/* Records that a node makes new values of this type, rather than passing some on. */
void
gv_expr_note_values(GvExpr *expr, Oid type)
{
	/* A numeric has a limit on its size, and is nearly always far below it. */
	if (expr->type.typlen < 0 && type != NUMERICOID)
	{
		expr->bulky = true;
		expr->program->nbulky++;
	}
}

GvColumn *
gv_expr_result(GvExpr *expr)
{
	if (unlikely(expr->result == NULL))
	{
		MemoryContext outer = MemoryContextSwitchTo(expr->program->context);

		expr->result = gv_column_create(expr->program->capacity, expr->type.decimal);
		MemoryContextSwitchTo(outer);
	}
	return expr->result;
}

/* Returns the node's column with no row NULL, and every row's scale still to be set. */
GvColumn *
gv_expr_clear_result(GvExpr *expr, GvRows rows)
{
	GvColumn *result = gv_expr_result(expr);
	int first = rows.index[0];

	memset(result->nulls + first, false, rows.index[rows.count - 1] + 1 - first);
	result->has_nulls = false;
	result->scale = GV_DECIMAL_MIXED;
	return result;
}
