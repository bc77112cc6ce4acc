/*
 * program.c
 *		What a set of expressions over the same input columns shares.
 */
#include "postgres.h"

#include "eval/program.h"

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
