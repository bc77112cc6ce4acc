/*
 * refusal.c
 *		Why an aggregation is left to the server, in a user's words.
 */
#include "postgres.h"

#include "base/settings.h"
#include "base/refusal.h"

static const char *const reasons[] = {
	[GV_REFUSED_VOLATILE_ARGUMENT] =
		"An aggregate's argument or FILTER calls a volatile function.",
	[GV_REFUSED_COMPLEX_ARGUMENT] = "An aggregate's argument or FILTER is too complex.",
	[GV_REFUSED_VOLATILE_TRANSITION] = "An aggregate's transition function is marked VOLATILE.",
	[GV_REFUSED_UNHASHABLE] =
		"A grouping key or DISTINCT argument has a type that cannot be hashed.",
	[GV_REFUSED_TOO_MANY_TABLES] = "There are too many grouping sets and DISTINCT aggregates.",
	[GV_REFUSED_MAY_STOP_EARLY] = "The input is sorted, and the query may not need all of it.",
	[GV_REFUSED_VOLATILE_QUERY] =
		"The input is sorted, and the query calls a volatile function.",
	[GV_REFUSED_VOLATILE_INPUT] =
		"The input calls a volatile function, which could change what a stable one returns.",
	[GV_REFUSED_ORDER_SHOWS] = "An aggregate such as array_agg would show a new order of rows.",
	[GV_REFUSED_SORTED_PLAN] =
		"The planner chose to sort for grouping sets or a DISTINCT aggregate.",
	[GV_REFUSED_HASHING_DISABLED] = "It would need hashing, and enable_hashagg is off.",
	[GV_REFUSED_UNBOUNDED_STATE] =
		"An aggregate's state can grow without bound, which sorting handles better.",
	[GV_REFUSED_MIGHT_SPILL] =
		"The input comes sorted, and hashing it might need temporary files.",
	[GV_REFUSED_SORTS_TWICE] = "The plan already sorts an ordered aggregate's rows.",
	[GV_REFUSED_FEW_ROWS] = "The planner expects too few rows for batches to pay.",
	[GV_REFUSED_NOTHING_TO_GAIN] = "Neither the input nor any aggregate has a faster path.",
	[GV_REFUSED_EXPRESSION] = "It has an expression that cannot run on a batch.",
	[GV_REFUSED_ACCESS_METHOD] = "The table's access method is not the heap.",
	[GV_REFUSED_INPUT_MAY_FAIL] =
		"The join may not need all of an input, and reading further could raise an error.",
	[GV_REFUSED_DISTANCE_ORDER] = "The index scan returns rows in order of distance.",
	[GV_REFUSED_PLAN_FORM] = "This form of plan node has no batch version.",
	[GV_REFUSED_LAX_OPERATOR] = "Its equality operator is not strict.",
	[GV_REFUSED_CONDITION_MAY_FAIL] =
		"Its condition could fail for rows that the server would not test.",
};

List *
gv_add_refused(List *refused, const char *part, GvRefusal refusal)
{
	GvRefused *entry = palloc(sizeof(GvRefused));

	*entry = (GvRefused){part, refusal};
	return lappend(refused, entry);
}

void
gv_report_refused(List *refused)
{
	ListCell *cell;

	foreach(cell, gv_report_refusals ? refused : NIL)
	{
		const GvRefused *entry = lfirst(cell);

		ereport(NOTICE, (errmsg("groupvalues leaves %s to the server", entry->part),
						 errdetail("%s", reasons[entry->refusal])));
	}
}
