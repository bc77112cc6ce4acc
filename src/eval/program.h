/*
 * program.h
 *		What a set of expressions over the same input columns shares.
 */
#ifndef GV_EVAL_PROGRAM_H
#define GV_EVAL_PROGRAM_H

#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "utils/memutils.h"

#include "batch/batch.h"
#include "eval/turns.h"

/* A value, a null flag and a scale. */
#define GV_COLUMN_BYTES_PER_ROW (sizeof(Datum) + 2)

typedef struct GvProgram
{
	PlanState *parent;
	EState *estate;
	MemoryContext context; /* of what was compiled */
	int max_rows;		   /* in a batch */

	struct GvSubqueries *subqueries; /* if NULL, the server runs every SubPlan */

	/* Kept by the nodes' constructors. */
	GvArena nodes;
	GvColumnPlan columns;
	int ninputs;
	int nmemos;
	List *generic_exprs; /* for EXPLAIN */
	List *shared;		 /* see form.c */
	List *toast_readers; /* see toast.c */

	/* The piece of a batch being evaluated: its row 0 is the inputs' row "first". */
	const GvColumn *const *inputs;
	int first;
	int nkept;
	Size max_bytes;

	/* These count from 1. */
	uint64 life;	   /* changes at a release */
	uint64 scan;	   /* and at a rescan too */
	uint64 generation; /* and whenever results are freed */
	uint64 piece;	   /* changes with the rows */

	/* The rest is working memory.  There is none while budget.context is NULL. */
	GvBudget budget;
	int capacity; /* the rows in a column, and so the most in a piece */

	GvArena *arena; /* where results go now: one of the next two */
	GvArena batch_arena;
	GvArena slice_arena;
	GvArena scan_arena;	 /* values that last until a rescan */
	GvArena life_arena;	 /* what lasts until a release */
	GvArena toast_arena; /* inputs that were detoasted for this piece */
	Size toast_bytes;	 /* that would have kept them all */

	struct GvScratch *scratches; /* see gv_program_scratch() */
	MemoryContext scan_context;	 /* see gv_program_scan_context() */
	ExprContext *econtext;		 /* see gv_program_econtext() */
	Datum **common;				 /* the space of each common column; see turns.c */
	GvColumn *views;			 /* see var.c */
} GvProgram;

/*
 * The program lives in the current memory context, and goes with it.
 * "parent" supplies the EState.  No batch has more than "capacity" rows.
 */
extern GvProgram *gv_program_create(PlanState *parent, int capacity);

/* Before the first batch: makes its working memory a part of this budget. */
extern void gv_program_join_budget(GvProgram *program, GvBudget *budget);

/*
 * Begins a batch, and frees the results of the last.  A Var is the column
 * inputs[varattno - 1], whatever its varno; inputs are never in decimal form.
 */
extern void gv_program_start_batch(GvProgram *program, const GvColumn *const *inputs);

/* Forgets the values of Params and stable expressions, for a rescan. */
extern void gv_program_rescan(GvProgram *program);

/* As a rescan, but also frees all working memory.  The next batch makes it anew. */
extern void gv_program_release(GvProgram *program);

/* The sub-expressions compiled so far that have no kernel, for EXPLAIN. */
extern List *gv_program_generic_exprs(const GvProgram *program);

/* Begins on up to "nrows" rows of the inputs, from "first" on; see expr/outputs.c. */
extern void gv_program_start_piece(GvProgram *program, const GvColumn *const *inputs, int first,
								   int nrows, Size max_bytes);

/* Points *pointer at "size" zeroed bytes of working memory.  A release sets it to NULL. */
extern void gv_program_scratch(GvProgram *program, void *pointer, Size size);

/* Working memory that a rescan frees. */
extern MemoryContext gv_program_scan_context(GvProgram *program);

/* The context for calls into the server, which most programs never make. */
extern ExprContext *gv_program_econtext(GvProgram *program);

/*
 * Brackets one row's calls into the server.  What they allocate is freed as soon
 * as it outgrows the context's first block, which for small values is seldom.
 */
static inline MemoryContext
gv_row_begin(GvProgram *program)
{
	ExprContext *econtext = program->econtext;

	CHECK_FOR_INTERRUPTS();
	if (unlikely(econtext == NULL))
		econtext = gv_program_econtext(program);
	return MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
}

static inline void
gv_row_end(MemoryContext outer)
{
	MemoryContext temporary = MemoryContextSwitchTo(outer);

	if (temporary->mem_allocated > ALLOCSET_DEFAULT_INITSIZE || temporary->firstchild != NULL)
		MemoryContextReset(temporary);
}

/*
 * Ends the batch with this row if the results have outgrown it.  Only a root may
 * ask.  The arena's current extent is left out, which makes the test cheap.
 */
static inline bool
gv_program_cut(GvProgram *program, int row)
{
	if (likely(program->batch_arena.retired <= program->max_bytes))
		return false;
	program->nkept = row + 1;
	return true;
}

#endif /* GV_EVAL_PROGRAM_H */
