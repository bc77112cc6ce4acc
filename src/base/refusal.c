/*
 * refusal.c
 *		Why a part of a plan is left to the server, in a user's words.
 */
#include "postgres.h"

#include "base/refusal.h"

static const char *const reasons[] = {
	[GV_REFUSED_VOLATILE_ARGUMENT] =
		"An aggregate's argument or FILTER calls a volatile function.",
	[GV_REFUSED_COMPLEX_ARGUMENT] = "An aggregate's argument or FILTER is too complex.",
	[GV_REFUSED_VOLATILE_TRANSITION] =
		"An aggregate's transition function is VOLATILE, and its calls could change order.",
	[GV_REFUSED_UNHASHABLE] =
		"A grouping key or DISTINCT argument has a type that cannot be hashed.",
	[GV_REFUSED_TOO_MANY_TABLES] = "There are too many grouping sets and DISTINCT aggregates.",
	[GV_REFUSED_MAY_STOP_EARLY] = "The input is sorted, and the query may not need all of it.",
	[GV_REFUSED_VOLATILE_QUERY] =
		"The input is sorted, and the query calls a volatile function.",
	[GV_REFUSED_VOLATILE_INPUT] =
		"It would work ahead of a volatile function, or of a CTE that writes.",
	[GV_REFUSED_ORDER_SHOWS] = "An aggregate such as array_agg would show a new order of rows.",
	[GV_REFUSED_SORTED_PLAN] =
		"The planner chose a plan that sorts, and hashing does not look cheaper.",
	[GV_REFUSED_HASHING_DISABLED] = "It would need hashing, and enable_hashagg is off.",
	[GV_REFUSED_UNBOUNDED_STATE] =
		"An aggregate's state can grow without bound, which sorting handles better.",
	[GV_REFUSED_MIGHT_SPILL] =
		"The input comes sorted, and hashing it might need temporary files.",
	[GV_REFUSED_SORTS_TWICE] = "The plan already sorts an ordered aggregate's rows.",
	[GV_REFUSED_FEW_ROWS] = "The planner expects too few rows for batches to pay.",
	[GV_REFUSED_NOTHING_TO_GAIN] = "Neither the input nor any aggregate has a faster path.",
	[GV_REFUSED_CLAIMED] =
		"It is over another extension's scan, which may aggregate by itself.",
	[GV_REFUSED_OTHER_ERRORS] =
		"A plan that hashes would test other rows, on which a condition could fail.",
	[GV_REFUSED_COULD_LOSE] = "A plan that hashes would be slower if the estimates are wrong.",
	[GV_REFUSED_UNBOUNDED_WINDOW] =
		"Only the last window gains, if it puts a bound on row_number() or rank().",
	[GV_REFUSED_WINDOW_OUTPUT] =
		"The window computes more than ranks, or its select list is volatile or could fail.",
	[GV_REFUSED_WINDOW_BOUND] =
		"The bound is not a constant or a parameter, or is not on row_number() or rank().",
	[GV_REFUSED_NO_SORT] = "The input is already in order, wholly or in part.",
	[GV_REFUSED_NO_ORDER] = "Nothing ranks the rows of a group.",
	[GV_REFUSED_EXPRESSION] =
		"It reads a system column or a whole row, or has an expression that is too complex.",
	[GV_REFUSED_VOLATILE_EXPRESSION] = "It calls a volatile function.",
	[GV_REFUSED_VOLATILE_BESIDE_SUBQUERY] =
		"It has a subquery, and the statement calls a volatile function or writes in a CTE.",
	[GV_REFUSED_ACCESS_METHOD] = "The table's access method is not the heap.",
	[GV_REFUSED_INPUT_MAY_FAIL] =
		"The join may not need all of an input, and reading further could raise an error.",
	[GV_REFUSED_DISTANCE_ORDER] = "The index scan returns rows in order of distance.",
	[GV_REFUSED_PLAN_FORM] = "This form of plan node has no batch version.",
	[GV_REFUSED_LAX_OPERATOR] = "Its equality operator is not strict.",
	[GV_REFUSED_CONDITION_MAY_FAIL] =
		"Its condition could fail for rows that the server would not test.",
	[GV_REFUSED_SHARED_TABLE] =
		"Its Parallel Hash table cannot be shared at this place in the plan.",
	[GV_REFUSED_JOIN_TYPE] = "This type of join runs in batches only as a hash join.",
	[GV_REFUSED_FIRST_MATCH] = "The merge join stops at a first match, and has a join filter.",
	[GV_REFUSED_COMPUTED_KEY] = "A key of the merge join is computed.",
	[GV_REFUSED_UNPARAMETERIZED] = "The loop's inner side takes no value from the outer row.",
	[GV_REFUSED_INNER_SIDE] = "The nested loop above it runs it anew for each outer row.",
	[GV_REFUSED_SWITCHED_OFF] = "groupvalues.enabled is off.",
	[GV_REFUSED_NOT_AGGREGATED] = "Its rows go to no aggregation.",
	[GV_REFUSED_SET_OPERATION] =
		"EXCEPT, INTERSECT and a recursive UNION have no batch version.",
	[GV_REFUSED_IN_SUBQUERY] = "It is in a subquery or CTE that the server runs.",
};

void
gv_note_decision(List **decisions, const void *subject, GvRefusal refusal)
{
	if (decisions == NULL)
		return;

	GvDecision *decision = palloc(sizeof(GvDecision));

	*decision = (GvDecision){subject, refusal};
	*decisions = lappend(*decisions, decision);
}

const GvDecision *
gv_find_decision(List *decisions, const void *subject)
{
	for (int i = list_length(decisions) - 1; i >= 0; i--)
	{
		const GvDecision *decision = list_nth(decisions, i);

		if (decision->subject == subject)
			return decision;
	}
	return NULL;
}

const char *
gv_refusal_text(GvRefusal refusal)
{
	Assert(reasons[refusal] != NULL);
	return reasons[refusal];
}
