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

typedef struct GvProgram
{
	EState *estate;
	MemoryContext context;
	int capacity;
	const GvColumn *const *inputs;

	/* For a piece of a batch: its row 0 is the inputs' row "first". */
	int first;
	int nkept;
	Size max_bytes;

	uint64 scan;	   /* counts rescans, from 1 */
	uint64 generation; /* changes whenever results are freed */

	GvArena *arena; /* where results go now: one of the next two */
	GvArena batch_arena;
	GvArena slice_arena;
	GvArena scan_arena;		/* values that last until a rescan */
	GvArena constant_arena; /* values that never change */

	ExprContext *econtext; /* see gv_program_econtext() */
	List *zones;		   /* GvZones, one for each time zone met */

	List *generic_exprs; /* for EXPLAIN */
	List *shared;		 /* see form.c */
} GvProgram;

/*
 * The program lives in the current memory context, and goes with it.
 * "parent" supplies the EState.  No batch has more than "capacity" rows.
 */
extern GvProgram *gv_program_create(PlanState *parent, int capacity);

/*
 * Begins a batch, and frees the results of the last.  A Var is the column
 * inputs[varattno - 1], whatever its varno; inputs are never in decimal form.
 */
extern void gv_program_start_batch(GvProgram *program, const GvColumn *const *inputs);

/* Forgets the values of Params and stable expressions, for a rescan. */
extern void gv_program_rescan(GvProgram *program);

/* The sub-expressions compiled so far that have no kernel, for EXPLAIN. */
extern List *gv_program_generic_exprs(const GvProgram *program);

/* Begins on "nrows" rows of the inputs, from "first" on; see expr/outputs.c. */
extern void gv_program_start_piece(GvProgram *program, const GvColumn *const *inputs, int first,
								   int nrows, Size max_bytes);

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
