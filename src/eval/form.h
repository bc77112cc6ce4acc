/*
 * form.h
 *		Changing numerics to and from decimal form, and doing so only once.
 */
#ifndef GV_EVAL_FORM_H
#define GV_EVAL_FORM_H

#include "eval/tree.h"

extern GvExpr *gv_convert_form(GvExpr *input, bool decimal);

/* "input" is "source" compiled in decimal form. */
extern GvExpr *gv_share(GvExpr *input, Expr *source);

#endif /* GV_EVAL_FORM_H */
