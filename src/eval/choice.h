/*
 * choice.h
 *		CASE, COALESCE and NULLIF.
 */
#ifndef GV_EVAL_CHOICE_H
#define GV_EVAL_CHOICE_H

#include "eval/call.h"

/* What stands for "source" in the conditions of "CASE source WHEN ...". */
extern GvExpr *gv_case_operand_create(GvExpr *source);

/* The lists are of GvExprs, and the results all have one form.  "operand" may be NULL. */
extern GvExpr *gv_case_create(GvExpr *operand, List *conditions, List *results,
							  GvExpr *otherwise);
extern GvExpr *gv_coalesce_create(List *args);

/* "equality" has a kernel that selects. */
extern GvExpr *gv_nullif_create(GvCall *equality);

#endif /* GV_EVAL_CHOICE_H */
