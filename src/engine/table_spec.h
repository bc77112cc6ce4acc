/*
 * table_spec.h
 *		The hash tables that an aggregation needs, and what flows into each.
 *
 * Each grouping set has a table of groups and their states.  For each DISTINCT
 * argument it also has a table without states, keyed on the set's keys and that
 * argument; a row that is new there goes on to the set's table.
 *
 * So a table takes rows of several layouts, called feeds.  All begin with its keys.
 */
#ifndef GV_TABLE_SPEC_H
#define GV_TABLE_SPEC_H

#include "accum/states.h"
#include "engine/aggregation.h"
#include "engine/inputs.h"
#include "keys/groups.h"
#include "spill/block.h"

/* Only the first two can found a group, so a partition's feeds are read in this order. */
#define GV_FEED_INPUT 0
#define GV_FEED_STATES 1   /* groups that another process has begun */
#define GV_FEED_DISTINCT 2 /* and on: one for each DISTINCT argument */

#define GV_NO_TABLE (-1)

/* Advances one transition state.  Column numbers are the feed's. */
typedef struct GvUpdate
{
	int transno;
	int filter; /* or GV_UNFILTERED */
	int nargs;
	int args[FLEXIBLE_ARRAY_MEMBER];
} GvUpdate;

typedef struct GvFeed
{
	GvLayout layout;
	List *updates; /* of GvUpdate */
	int *guards;   /* by column: the filter outside which it holds nothing; or NULL */
} GvFeed;

typedef struct GvTableSpec
{
	GvGroupsSpec groups;
	int nfeeds;
	GvFeed *feeds; /* the layout of GV_FEED_STATES is the table's to fill in */
	int *inputs;   /* the input number of each column of GV_FEED_INPUT */

	/* For a grouping set's table. */
	const GvGroupingSet *set;
	AttrNumber *attnos; /* of the keys and carried columns */
	int finer;			/* an earlier table that has all these keys, or GV_NO_TABLE */

	/* For a DISTINCT argument's table, which has no "set". */
	int filter; /* an input number */
	int target;
	int target_feed;
} GvTableSpec;

/* Returns the tables, the grouping sets' first and in order, and adds the inputs they need. */
extern List *gv_plan_tables(const GvAggregation *aggregation, const GvStatesSpec *states,
							GvInputs *inputs);

#endif /* GV_TABLE_SPEC_H */
