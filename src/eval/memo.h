/*
 * memo.h
 *		Calling a costly function once for each distinct argument.
 */
#ifndef GV_EVAL_MEMO_H
#define GV_EVAL_MEMO_H

#include "eval/tree.h"

typedef struct GvMemo GvMemo;

/* Computes a row of the node's result, copying a by-reference value to "arena". */
typedef void (*GvMemoFn)(GvExpr *expr, int row, GvArena *arena);

/* For a node whose result depends on one by-value argument, "width" bytes wide. */
extern GvMemo *gv_memo_create(GvExpr *expr, int width, GvMemoFn compute);

/* Fills in the result for the first of the rows, usually all of them, and returns the rest. */
extern GvRows gv_memo_map(GvMemo *memo, const Datum *arguments, GvRows rows);

#endif /* GV_EVAL_MEMO_H */
