/*
 * source.h
 *		Where batches come from: a plan below the node, read as fast as it allows.
 *
 * A source stands in for one PlanState, which the executor has set up as usual,
 * so that rescans, parallel scans and EXPLAIN work unchanged.  It either pulls
 * that node's tuples, or does the node's work itself and keeps its counters true.
 */
#ifndef GV_SOURCE_H
#define GV_SOURCE_H

#include "nodes/execnodes.h"

#include "batch/batch.h"

typedef struct GvSource GvSource;

/* How large a batch may grow.  It has at least one row, unless the input has ended. */
typedef struct GvBatchLimit
{
	int rows;
	Size bytes;
} GvBatchLimit;

/* What EXPLAIN says of a source. */
typedef struct GvSourceInfo
{
	bool reads_pages;
	bool reads_tuples;
	List *generic; /* of GvGenericExpr */
} GvSourceInfo;

/* An expression that has no kernel, and the plan that it belongs to. */
typedef struct GvGenericExpr
{
	Plan *plan;
	Expr *expr;
} GvGenericExpr;

typedef struct GvSourceMethods
{
	/* Fills "columns" and returns the number of rows.  Zero is the end, until a rescan. */
	int (*next)(GvSource *source, GvBatchLimit limit);

	/* Forgets its position.  The caller rescans the plan. */
	void (*rescan)(GvSource *source);

	void (*describe)(GvSource *source, GvSourceInfo *info);
} GvSourceMethods;

/* Each source's own struct begins with this. */
struct GvSource
{
	const GvSourceMethods *methods;
	const GvColumn **columns; /* by attribute number - 1; only those asked for are set */
	Size batch_bytes;		  /* what the last batch's by-reference values take */
	PlanState *bypassed;	  /* the node whose work this source does, if any */
};

/*
 * Makes a source of the given output attributes, in the current memory context.
 * It holds nothing else, so deleting that context frees it.
 */
extern GvSource *gv_source_create(PlanState *node, const Bitmapset *attnos, int capacity);

extern int gv_source_next(GvSource *source, GvBatchLimit limit);

extern void gv_source_info_add_generic(GvSourceInfo *info, Plan *plan, List *exprs);

/* Adds the attribute numbers of an expression's Vars, whatever their relation. */
extern Bitmapset *gv_add_var_attnos(Bitmapset *attnos, Node *expr);

#endif /* GV_SOURCE_H */
