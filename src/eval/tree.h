/*
 * tree.h
 *		The compiled form of an expression.
 *
 * An expression compiles to a tree of GvExprs, each the first member of a larger
 * struct.  A node evaluates its children on the rows that need them, and fills
 * a column, which lasts until the node is next evaluated or its turn ends (turns.c).
 *
 * Compiling allocates only the nodes.  Columns and caches are working memory (see
 * program.c), and come at first use.
 */
#ifndef GV_EVAL_TREE_H
#define GV_EVAL_TREE_H

#include "batch/decimal.h"
#include "batch/integer.h"
#include "eval/program.h"

typedef struct GvExpr GvExpr;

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
	GvColumn *result; /* see gv_expr_result() */
	GvColumnType type;
	GvVariance variance;
	int common; /* which of the common columns it uses, or GV_OWN_COLUMN */
	bool bulky; /* makes values of any size; see slice.c */
};

/* Allocates a zeroed struct of "size" bytes that begins with a GvExpr. */
extern void *gv_expr_create(GvProgram *program, Size size, GvEvalFn eval, GvColumnType type);

/* Records that a node makes new values of this type, rather than passing some on. */
extern void gv_expr_note_values(GvExpr *expr, Oid type);

/* The result may be another node's column, or an input. */
extern const GvColumn *gv_expr_eval(GvExpr *expr, GvRows rows);

/* Selects the rows where a boolean expression is true.  "rows" may use "buffer". */
extern GvRows gv_expr_filter(GvExpr *expr, GvRows rows, uint16 *buffer);

/* The node's own column. */
extern GvColumn *gv_expr_result(GvExpr *expr);

/* The same with no row NULL, and every row's scale still to be set. */
extern GvColumn *gv_expr_clear_result(GvExpr *expr, GvRows rows);

#define GV_BOOL_TYPE ((GvColumnType){.typlen = 1, .byval = true})
#define GV_DECIMAL_TYPE ((GvColumnType){.typlen = -1, .decimal = true})

/* For an invariant expression: a number, never 0, that changes if its value may have. */
static inline uint64
gv_expr_version(const GvExpr *expr)
{
	return expr->variance == GV_CONSTANT ? expr->program->life : expr->program->scan;
}

/* For an invariant expression: memory that lasts as long as its value. */
static inline GvArena *
gv_expr_lasting_arena(const GvExpr *expr)
{
	GvProgram *program = expr->program;

	return expr->variance == GV_CONSTANT ? &program->life_arena : &program->scan_arena;
}

/* As gv_program_cut(), for any node.  A bulky one outside a slice is a root. */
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

/* The same for a value that outlasts the evaluation, and is not in decimal form. */
static inline void
gv_expr_set(GvExpr *expr, int row, NullableDatum value)
{
	expr->result->values[row] = value.value;
	if (value.isnull)
		gv_column_set_null(expr->result, row);
}

#endif /* GV_EVAL_TREE_H */
