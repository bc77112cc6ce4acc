/*
 * logic.h
 *		AND, OR, NOT, and the tests that see NULLs.
 */
#ifndef GV_EVAL_LOGIC_H
#define GV_EVAL_LOGIC_H

#include "eval/call.h"

/* An AND or an OR of a list of GvExprs. */
extern GvExpr *gv_junction_create(BoolExprType type, List *args);
extern GvExpr *gv_not_create(GvExpr *arg);
extern GvExpr *gv_null_test_create(GvExpr *arg, NullTestType type);
extern GvExpr *gv_boolean_test_create(GvExpr *arg, BoolTestType type);

/* IS DISTINCT FROM.  "equality" has a kernel that selects. */
extern GvExpr *gv_distinct_create(GvCall *equality);

#endif /* GV_EVAL_LOGIC_H */
