/*
 * memo.h
 *		Computing a result once for each distinct input.
 *
 *		gv_memo_review(memo);
 *		for each row:
 *			if (!gv_memo_recall(memo, columns, row, &result))
 *				compute it, and gv_memo_remember(memo, result);
 */
#ifndef GV_EVAL_MEMO_H
#define GV_EVAL_MEMO_H

#include "eval/tree.h"

typedef struct GvMemo GvMemo;

/* What computing a result costs, against looking it up. */
typedef enum GvCost
{
	GV_TRIVIAL, /* no more, so that a memo cannot pay */
	GV_MODEST,
	GV_COSTLY,
} GvCost;

/*
 * For a node whose result depends only on "inputs", which are never NULL if it is "strict".
 * Neither they nor the result are in decimal form.  Returns NULL if no memo would help.
 */
extern GvMemo *gv_memo_create(GvExpr *expr, GvExpr **inputs, int ninputs, bool strict,
							  GvCost cost);

/* Before each evaluation of the node.  The results of earlier ones may be freed. */
extern void gv_memo_review(GvMemo *memo);

/* "columns" are the inputs' values. */
extern bool gv_memo_recall(GvMemo *memo, const GvColumn *const *columns, int row,
						   NullableDatum *result);

/* Gives the result that could not be recalled just now. */
extern void gv_memo_remember(GvMemo *memo, NullableDatum result);

#endif /* GV_EVAL_MEMO_H */
