/*
 * labels.h
 *		Names for the parts of a plan, by which a user can find them in the query.
 */
#ifndef GV_LABELS_H
#define GV_LABELS_H

#include "node/plan.h"

/* The kinds of plan node that users are told about. */
typedef enum GvPart
{
	GV_NO_PART,
	GV_PART_AGGREGATION,
	GV_PART_JOIN,
	GV_PART_SCAN,
	GV_PART_WINDOW,
	GV_PART_SET_OPERATION,
	GV_PART_PROJECTION,
} GvPart;

extern const char *const gv_part_names[];

/* A plan node, with the plans and SubPlans above it, nearest first. */
typedef struct GvPlace
{
	Plan *plan;
	List *ancestors;
} GvPlace;

typedef struct GvLabeller GvLabeller;

extern GvPart gv_plan_part(const Plan *plan);

/* "Hash Join", say. */
extern const char *gv_plan_name(const Plan *plan);

/* The columns of its input that an aggregation or a window groups by. */
extern GvGroupingSet gv_plan_keys(const Plan *plan);

/* Takes a statement and a list of all its plan nodes. */
extern GvLabeller *gv_labeller_create(PlannedStmt *planned, List *plans);

/* "Hash Join of orders with customers", say. */
extern char *gv_label(const GvLabeller *labeller, GvPlace place);

/* One of the node's expressions, as EXPLAIN shows it. */
extern char *gv_label_expr(const GvLabeller *labeller, GvPlace place, Expr *expr);

#endif /* GV_LABELS_H */
