/*
 * table_spec.h
 *		The hash tables that an aggregation needs, and what flows into each.
 *
 * Each grouping set has a table of groups and their states.  For each DISTINCT
 * argument it also has a filter: a table without states, keyed on the set's keys
 * and that argument.  What a table does with a row is up to its role (roles.h).
 *
 * Rows reach a table in several layouts, called feeds, which on disk and in the
 * exchange travel as separate streams.  For
 *
 *		SELECT k, max(a || b), count(DISTINCT c) FROM t GROUP BY k
 *
 * the feeds of the set's table are these:
 *
 * INPUT (k, a || b, c).  The keys, then the carried columns, then whatever the
 * aggregates take, all evaluated.  The DISTINCT arguments come last: they are
 * there so that a row whose group does not fit can wait in one piece.
 *
 * STORED (k, a, b, c).  The same row as the child returned it, which is what the
 * server would write to disk.  It stands in for INPUT where that is the longer
 * (forms.c).  No table consumes it: it is first evaluated again, into INPUT.
 *
 * STATES (k, the two states).  A group that another process has begun.
 *
 * DISTINCT (k, c), one for each argument.  A row that was new to the filter.  It
 * advances only the states of that argument.  It can found a group that carries no columns.
 *
 * VALUES, two for each argument, in a parallel query.  The filter's own INPUT and STORED,
 * when they are partitioned with the groups.  The set has had the rest of such a row.
 *
 * A partition's feeds are read in that order.  So a group is founded before its values
 * come, and sees its own rows in input order, since a pass that has once turned to STORED
 * never writes INPUT again.
 *
 * A filter has the first two, and its INPUT is the set's DISTINCT.  It may also have
 * NUMBERED (id, c), with the group's id in the set's table.  Several filters would
 * otherwise spill a copy each of long keys.
 */
#ifndef GV_TABLE_SPEC_H
#define GV_TABLE_SPEC_H

#include "accum/states.h"
#include "engine/aggregation.h"
#include "engine/inputs.h"
#include "keys/groups.h"
#include "spill/block.h"

#define GV_FEED_INPUT 0
#define GV_FEED_STORED 1
#define GV_FEED_STATES 2
#define GV_FEED_DISTINCT 3 /* and on */
#define GV_FEED_NUMBERED 2

#define GV_NO_TABLE (-1)

typedef enum GvRole
{
	GV_ROLE_GROUPS, /* a grouping set's table */
	GV_ROLE_FILTER, /* a DISTINCT argument's */
} GvRole;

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

	/* By column, for a feed that is made of inputs. */
	int *inputs;
	int *guards;   /* the column outside whose true rows it holds nothing; or GV_UNFILTERED */
	bool computed; /* some are not simply the child's attributes */
	bool stored;
	int filter_table; /* that it is for, if it is a set's VALUES */
} GvFeed;

typedef struct GvTableSpec
{
	GvRole role;
	GvGroupsSpec groups;
	bool computed_keys;
	int nfeeds;
	GvFeed *feeds;

	/* For GV_ROLE_GROUPS. */
	const GvGroupingSet *set;
	AttrNumber *attnos; /* of the keys and carried columns */
	int finer;			/* an earlier table that has all these keys, or GV_NO_TABLE */

	/* For GV_ROLE_FILTER. */
	int filter; /* the input number of the aggregate's FILTER, or GV_UNFILTERED */
	int target;
	int target_feed;
	bool numbered;	 /* it has that feed */
	int values_feed; /* the first of the target's two */
} GvTableSpec;

typedef struct GvTablesSpec
{
	/* The grouping sets' tables in order, then the first set's filters, and so on. */
	GvTableSpec *tables;
	int ntables;
	int nsets;
	int nfilters; /* of each set */

	GvFeed evaluated; /* every input that any table takes */
	GvFeed stored;	  /* every table's GV_FEED_STORED */
} GvTablesSpec;

/* Also adds the inputs that the tables need. */
extern GvTablesSpec gv_plan_tables(const GvAggregation *aggregation, const GvStatesSpec *states,
								   GvInputs *inputs);

static inline int
gv_first_filter(const GvTablesSpec *spec, int set)
{
	return spec->nsets + set * spec->nfilters;
}

#endif /* GV_TABLE_SPEC_H */
