/*
 * program.c
 *		What a set of expressions over the same input columns shares.
 *
 * A program has two kinds of memory.  What was compiled is small, is made while the
 * executor starts, and is the only part that needs the catalog.  Working memory is
 * made when rows arrive, and can be released whenever they pause: of a thousand
 * partitions' programs, one at a time needs any.
 *
 * Working memory has these bounds:
 *
 * - Columns: most nodes of a large program take turns with a few (turns.c).  If there
 *   are still many, fewer rows are evaluated at a time.
 * - Values in them: pieces are cut (expr/outputs.c) and sliced (slice.c).
 * - Memos share a fixed allowance (memo.c), and so do detoasted inputs (toast.c).
 * - The table for an array asks the budget (set.c), as do a regular expression's.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "eval/program.h"

/* The parts of the node's budget for one program's working memory, and for its columns. */
#define WORKING_DIVISOR 2
#define COLUMNS_DIVISOR 8

/* More columns than this, a megabyte with full batches, would not stay in cache. */
#define MAX_OWN_COLUMNS 96

/* A column this short takes little more than its node, and fewer rows would be slow. */
#define MIN_CAPACITY 16

typedef struct GvScratch
{
	struct GvScratch *next;
	void **pointer;
	char data[FLEXIBLE_ARRAY_MEMBER];
} GvScratch;

/* How many rows all of a program's columns together may have. */
static Size
max_column_rows(void)
{
	return get_hash_memory_limit() / COLUMNS_DIVISOR / GV_COLUMN_BYTES_PER_ROW;
}

GvProgram *
gv_program_create(PlanState *parent, int capacity)
{
	GvProgram *program = palloc0(sizeof(GvProgram));

	Assert(capacity <= GV_MAX_BATCH_ROWS);
	program->parent = parent;
	program->estate = parent->state;
	program->context = CurrentMemoryContext;
	program->max_rows = capacity;
	program->life = program->scan = program->generation = 1;
	program->columns.max_own = (int) Min(max_column_rows() / capacity, MAX_OWN_COLUMNS);
	gv_arena_init(&program->nodes, CurrentMemoryContext);
	return program;
}

void
gv_program_join_budget(GvProgram *program, GvBudget *budget)
{
	program->budget.parent = budget;
}

static void
begin_working(GvProgram *program)
{
	GvBudget *parent = program->budget.parent;
	MemoryContext context =
		AllocSetContextCreate(parent != NULL ? parent->context : program->context,
							  "GroupValues expressions", ALLOCSET_SMALL_SIZES);
	Size fitting = max_column_rows() / Max(program->columns.nown + program->columns.ncommon, 1);

	/* A power of two divides a full batch evenly. */
	if (fitting < program->max_rows)
		fitting = pg_prevpower2_64(Max(fitting, MIN_CAPACITY));
	program->capacity = (int) Min(fitting, program->max_rows);

	gv_budget_init(&program->budget, parent, context,
				   get_hash_memory_limit() / WORKING_DIVISOR);
	gv_arena_init(&program->batch_arena, context);
	gv_arena_init(&program->slice_arena, context);
	gv_arena_init(&program->scan_arena, context);
	gv_arena_init(&program->life_arena, context);
	gv_arena_init(&program->toast_arena, context);
	program->arena = &program->batch_arena;
}

void
gv_program_start_piece(GvProgram *program, const GvColumn *const *inputs, int first, int nrows,
					   Size max_bytes)
{
	if (unlikely(program->budget.context == NULL))
		begin_working(program);

	program->inputs = inputs;
	program->first = first;
	program->nkept = Min(nrows, program->capacity);
	program->max_bytes = max_bytes;
	program->generation++;
	program->piece++;
	program->toast_bytes = 0;
	gv_arena_reset(&program->batch_arena);
	gv_arena_reset(&program->toast_arena);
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
	if (program->budget.context == NULL)
		return;
	gv_arena_reset(&program->scan_arena);
	if (program->scan_context != NULL)
		MemoryContextReset(program->scan_context);
}

void
gv_program_release(GvProgram *program)
{
	if (program->budget.context == NULL)
		return;

	for (; program->scratches != NULL; program->scratches = program->scratches->next)
		*program->scratches->pointer = NULL;
	MemoryContextDelete(program->budget.context);
	program->budget.context = program->scan_context = NULL;
	program->econtext = NULL;
	program->life++;
	gv_program_rescan(program);
}

List *
gv_program_generic_exprs(const GvProgram *program)
{
	return program->generic_exprs;
}

void
gv_program_scratch(GvProgram *program, void *pointer, Size size)
{
	GvScratch *scratch = (GvScratch *) gv_arena_alloc(
		&program->life_arena, offsetof(GvScratch, data) + size, MAXIMUM_ALIGNOF);

	scratch->next = program->scratches;
	scratch->pointer = pointer;
	*scratch->pointer = memset(scratch->data, 0, size);
	program->scratches = scratch;
}

MemoryContext
gv_program_scan_context(GvProgram *program)
{
	if (program->scan_context == NULL)
		program->scan_context = AllocSetContextCreate(
			program->budget.context, "GroupValues scan values", ALLOCSET_SMALL_SIZES);
	return program->scan_context;
}

/* The executor's own kind could not be freed with the rest of the working memory. */
ExprContext *
gv_program_econtext(GvProgram *program)
{
	if (program->econtext == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(program->budget.context);

		program->econtext = CreateStandaloneExprContext();
		program->econtext->ecxt_estate = program->estate;
		program->econtext->ecxt_param_exec_vals = program->estate->es_param_exec_vals;
		program->econtext->ecxt_param_list_info = program->estate->es_param_list_info;
		MemoryContextSwitchTo(outer);
	}
	return program->econtext;
}
