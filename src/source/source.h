/*
 * source.h
 *		Where batches come from: a plan below the node, read as fast as it allows.
 *
 * A source stands in for one PlanState, which the executor has set up as usual,
 * so that rescans, parallel scans and EXPLAIN work unchanged.  It either pulls
 * that node's tuples, or does the node's work itself and keeps its counters true.
 * Sources form a tree, which pipeline.c plans and builds.
 *
 * A source is in one of three states:
 *
 * COMPILED		It was made while the executor started, the only time that it may
 *				read the catalogs or check a privilege.  It holds nothing of a
 *				batch's size, since many are never read.
 * OPEN			It has been asked for rows, and has a memory context for its
 *				batches.  A rescan leaves it so.
 * CLOSED		The query is ending, and its files are gone.
 *
 * Whoever has read a source to its end may release it, which takes it back to
 * COMPILED.  So a thousand partitions need the batches of one.
 */
#ifndef GV_SOURCE_H
#define GV_SOURCE_H

#include "nodes/execnodes.h"
#include "storage/dsm.h"

#include "base/counters.h"
#include "expr/outputs.h"

typedef struct GvSource GvSource;

/* How rows enter the pipeline.  Other sources only pass on the rows of their inputs. */
typedef enum GvSupply
{
	GV_PASSED_ON,
	GV_FROM_CHILD_PLAN,
	GV_FROM_HEAP_PAGES,
	GV_FROM_INDEX,
	GV_FROM_BATCH_JOIN,
	GV_NUM_SUPPLIES
} GvSupply;

/* What the rest of the query demands of a pipeline. */
typedef struct GvInputRules
{
	List *rtable;
	bool by_rows;		 /* no node may be bypassed */
	bool immutable_only; /* a volatile call between rows may change what a stable one returns */
	bool keep_order;	 /* an aggregate shows the order of its input */
	bool shares_memory;	 /* the node is parallel aware, so its sources may be */
} GvInputRules;

/* What all the sources of one pipeline have in common. */
typedef struct GvSourceContext
{
	GvInputRules rules;
	int capacity;	  /* the most rows in a batch */
	GvBudget *budget; /* whose memory context the batches are in */
	GvCounters *counters;
	List *sharers;					 /* of GvSharer */
	struct GvSubqueries *subqueries; /* see subqueries.h */
} GvSourceContext;

/* The attributes that are asked of a source.  Of some, only the null flags are read. */
typedef struct GvWanted
{
	Bitmapset *columns;
	Bitmapset *values; /* a subset */
	Bitmapset *keys;   /* of those, the ones that rows are grouped by, for which codes help */
} GvWanted;

/*
 * How large a batch may grow.  It has at least one row, unless the input has ended.
 * Asked for one row, a source evaluates nothing that could fail beyond that row.
 */
typedef struct GvBatchLimit
{
	int rows;
	Size bytes;
} GvBatchLimit;

#define GV_MAX_FILTER_KEYS 8

/* A test that a reader applies to some key columns, and lets a source apply sooner. */
typedef struct GvRowFilter
{
	int nkeys;

	/* Narrows to the rows that may pass.  NULL while the test is not known. */
	GvRows (*select)(struct GvRowFilter *filter, const GvColumn *const *keys, GvRows rows,
					 uint16 *buffer);
	int64 dropped; /* rows that the sources' nodes count as their output all the same */
} GvRowFilter;

/* What EXPLAIN says of a pipeline. */
typedef struct GvSourceInfo
{
	bool supplies[GV_NUM_SUPPLIES];
	List *generic; /* of GvGenericExpr */
} GvSourceInfo;

/* An expression that has no kernel, and the plan that it belongs to. */
typedef struct GvGenericExpr
{
	Plan *plan;
	Expr *expr;
} GvGenericExpr;

/* All but "next" are optional.  Except for push_filter, none need visit the inputs. */
typedef struct GvSourceMethods
{
	/* Allocates what batches need, in the current memory context. */
	void (*open)(GvSource *source);

	/* Fills "columns" and returns the number of rows.  Zero is the end, until a rescan. */
	int (*next)(GvSource *source, GvBatchLimit limit);

	/* Forgets its position.  The caller rescans the plan. */
	void (*rescan)(GvSource *source);

	/* Frees whatever batches have taken outside the memory context of "open". */
	void (*release)(GvSource *source);

	void (*close)(GvSource *source);

	/* Returns false if the filter, on these attributes, will not be applied. */
	bool (*push_filter)(GvSource *source, GvRowFilter *filter, const AttrNumber *attnos);

	void (*describe)(GvSource *source, GvSourceInfo *info);
} GvSourceMethods;

/* For a source that works together with its counterparts in other processes. */
typedef struct GvSharingMethods
{
	Size (*size)(GvSource *source, int nparticipants);

	/* For the leader, before any worker starts. */
	void (*init)(GvSource *source, void *shared, int nparticipants, dsm_segment *segment);
	void (*reinit)(GvSource *source, void *shared);

	/* With NULL, which it starts with, the source reads all its input by itself. */
	void (*use)(GvSource *source, void *shared);
} GvSharingMethods;

typedef struct GvSharer
{
	GvSource *source;
	const GvSharingMethods *methods;
	int plan_node_id;
} GvSharer;

/* A plan that a source reads through another source. */
typedef struct GvSourceInput
{
	PlanState *node;
	GvWanted wanted;
	GvSource *source; /* pipeline.c makes it, once the reader has been made */
} GvSourceInput;

/* Each source's own struct begins with this. */
struct GvSource
{
	const GvSourceMethods *methods;
	GvSourceContext *context;
	GvSupply supply;
	List *inputs;			  /* of GvSourceInput */
	PlanState *bypassed;	  /* the node whose work this source finishes, if any */
	GvRowFilter *filter;	  /* that it has accepted, if any */
	MemoryContext memory;	  /* NULL unless it is open */
	bool started;			  /* has been read since the last rescan */
	const GvColumn **columns; /* by attribute number - 1; only those asked for are set */
	Size batch_bytes;		  /* what the last batch's by-reference values take */
};

extern int gv_source_next(GvSource *source, GvBatchLimit limit);

/* These apply to a source and to all beneath it. */
extern void gv_source_rescan(GvSource *source);
extern void gv_source_release(GvSource *source);
extern void gv_source_close(GvSource *source);
extern void gv_source_describe(GvSource *source, GvSourceInfo *info);

/* The source may then drop rows that fail the filter.  It takes one filter at most. */
extern bool gv_source_push_filter(GvSource *source, GvRowFilter *filter,
								  const AttrNumber *attnos);

/* For the kinds of source: allocates a zeroed struct that begins with a GvSource. */
extern void *gv_source_alloc(Size size, const GvSourceMethods *methods,
							 GvSourceContext *context);
extern GvSourceInput *gv_source_add_input(GvSource *source, PlanState *node, GvWanted wanted);
extern void gv_source_share(GvSource *source, const Plan *plan,
							const GvSharingMethods *methods);

/* Does the rescan that ExecProcNode() would begin with, if one is due. */
extern void gv_rescan_if_changed(PlanState *node);

/* Empty sets of expressions that share the pipeline's budget and subqueries. */
extern GvProgram *gv_source_program(const GvSourceContext *context, PlanState *node,
									int capacity);
extern GvOutputs *gv_source_outputs(const GvSourceContext *context, PlanState *node);

extern void gv_source_info_add_generic(GvSourceInfo *info, Plan *plan, List *exprs);

/* Adds what an expression reads of its Vars, whatever their relation. */
extern void gv_want_vars(GvWanted *wanted, Node *expr);
extern void gv_want_column(GvWanted *wanted, AttrNumber attno, bool value);

/* May these expressions run ahead of the server, a batch at a time? */
extern bool gv_rules_allow(const GvInputRules *rules, Node *exprs);

/* The rows that a node's sources have supplied, of whatever kind. */
extern int64 gv_rows_supplied(const GvCounters *counters);

#endif /* GV_SOURCE_H */
