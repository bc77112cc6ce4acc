/*
 * tree.h
 *		The compiled form of an expression; private to this folder.
 *
 * An expression compiles to a tree of GvExprs, each the first member of a larger
 * struct.  A node evaluates its children on the rows that need them, and fills
 * a column of its own, which lasts until the node is next evaluated.
 *
 * Compiling allocates only the nodes.  Columns and caches come at first use,
 * because many programs, such as those of pruned partitions, never see a row.
 */
#ifndef GV_TREE_H
#define GV_TREE_H

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "batch/decimal.h"
#include "batch/integer.h"
#include "expr/expr.h"

struct GvProgram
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

	/* For the compiler. */
	List *generic_exprs;
	List *shared;		  /* see form.c */
	GvExpr *case_operand; /* what a CaseTestExpr stands for here */
	int nbulky;			  /* bulky nodes made so far */
};

/* How often an expression's value can change. */
typedef enum GvVariance
{
	GV_PER_ROW,
	GV_PER_SCAN,
	GV_CONSTANT,
} GvVariance;

/* Neither method is ever called with an empty selection. */
typedef const GvColumn *(*GvEvalFn)(GvExpr *expr, GvRows rows);
typedef GvRows (*GvFilterFn)(GvExpr *expr, GvRows rows, uint16 *buffer);

struct GvExpr
{
	GvEvalFn eval;
	GvFilterFn filter; /* optional: finds the true rows without making a column */
	GvProgram *program;
	GvColumnType type;
	GvVariance variance;
	bool bulky;		  /* makes values of any size; see slice.c */
	GvColumn *result; /* see gv_expr_result() */
};

/* An expression as the server's evaluator runs it. */
typedef struct GvEvaluator
{
	ExprState *state;
	List *params; /* the numbers of its PARAM_EXEC Params */
} GvEvaluator;

/* generic.c */
extern GvEvaluator gv_evaluator_create(GvProgram *program, Expr *expr);
extern ExprContext *gv_evaluator_begin(GvProgram *program, GvEvaluator evaluator);

/* program.c */
extern void gv_program_start_piece(GvProgram *program, const GvColumn *const *inputs, int first,
								   int nrows, Size max_bytes);
extern void *gv_expr_create(GvProgram *program, Size size, GvEvalFn eval, GvColumnType type);
extern void gv_expr_note_values(GvExpr *expr, Oid type);
extern GvColumn *gv_expr_result(GvExpr *expr);
extern GvColumn *gv_expr_clear_result(GvExpr *expr, GvRows rows);
extern GvRows gv_expr_filter(GvExpr *expr, GvRows rows, uint16 *buffer);
extern ExprContext *gv_program_econtext(GvProgram *program);

/* compile.c */
extern GvExpr *gv_compile(GvProgram *program, Expr *expr, bool decimal);
extern GvVariance gv_variance(Expr *expr);

/*
 * The compilers of each kind of node.  Those for a particular type of Expr
 * return NULL, having compiled nothing, to leave it to the server's evaluator.
 */
extern GvExpr *gv_compile_invariant(GvProgram *program, Expr *expr, bool decimal);
extern GvExpr *gv_compile_generic(GvProgram *program, Expr *expr);
extern GvExpr *gv_compile_call(GvProgram *program, Expr *expr);
extern GvExpr *gv_compile_text_cast(GvProgram *program, CoerceViaIO *expr);
extern GvExpr *gv_compile_bool(GvProgram *program, BoolExpr *expr);
extern GvExpr *gv_compile_null_test(GvProgram *program, NullTest *expr);
extern GvExpr *gv_compile_boolean_test(GvProgram *program, BooleanTest *expr);
extern GvExpr *gv_compile_distinct(GvProgram *program, DistinctExpr *expr);
extern GvExpr *gv_compile_in(GvProgram *program, ScalarArrayOpExpr *expr);
extern GvExpr *gv_compile_case(GvProgram *program, CaseExpr *expr, bool decimal);
extern GvExpr *gv_compile_coalesce(GvProgram *program, CoalesceExpr *expr, bool decimal);
extern GvExpr *gv_compile_nullif(GvProgram *program, NullIfExpr *expr, bool decimal);

/* Nodes that wrap another. */
extern GvExpr *gv_convert_form(GvExpr *input, bool decimal);
extern GvExpr *gv_share(GvExpr *input, Expr *source);
extern GvExpr *gv_slice(GvExpr *input);

#define GV_BOOL_TYPE ((GvColumnType){.typlen = 1, .byval = true})
#define GV_DECIMAL_TYPE ((GvColumnType){.typlen = -1, .decimal = true})

/* For an invariant expression: a number, never 0, that changes if its value may have. */
static inline uint64
gv_expr_version(const GvExpr *expr)
{
	return expr->variance == GV_CONSTANT ? 1 : expr->program->scan;
}

/* For an invariant expression: memory that lasts as long as its value. */
static inline GvArena *
gv_expr_lasting_arena(const GvExpr *expr)
{
	GvProgram *program = expr->program;

	return expr->variance == GV_CONSTANT ? &program->constant_arena : &program->scan_arena;
}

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

/* The same for any node.  A bulky one outside a slice is a root. */
static inline bool
gv_expr_cut(const GvExpr *expr, int row)
{
	GvProgram *program = expr->program;

	return expr->bulky && program->arena == &program->batch_arena &&
		   gv_program_cut(program, row);
}

/* Stores what the server computed for a row of a cleared result, copying it to "arena". */
static inline void
gv_expr_store(GvExpr *expr, int row, Datum value, bool isnull, GvArena *arena)
{
	GvColumn *result = expr->result;

	if (isnull)
	{
		gv_column_set_null(result, row);
		return;
	}
	if (expr->type.decimal)
	{
		result->scales[row] = gv_decimal_from_numeric(value, &result->values[row]);
		if (result->scales[row] != GV_DECIMAL_BOXED)
			return;
	}
	result->values[row] =
		expr->type.byval ? value : gv_arena_copy(arena, value, expr->type.typlen);
}

#endif /* GV_TREE_H */
