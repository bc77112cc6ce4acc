/*
 * turns.c
 *		Letting the nodes of a large program take turns with a few columns.
 *
 * A node is quickest with a column of its own: a constant then fills it just once,
 * and an equal expression can reuse it.  But a CASE of 200 arms has a thousand nodes.
 *
 * Few of those columns are needed at the same time.  A CASE is done with one arm before
 * it starts on the next, an AND with each argument, and a function with all of its
 * arguments once it has its result.  Each such stretch is a "turn".  When a program
 * has grown large, the nodes of each further turn get common columns, numbered from
 * the first that no enclosing turn is using.
 */
#include "postgres.h"

#include "eval/turns.h"

GvTurns
gv_turns(GvColumnPlan *plan)
{
	return (GvTurns){plan, plan->next, plan->next};
}

void
gv_turn_begin(GvTurns *turns)
{
	GvColumnPlan *plan = turns->plan;

	turns->common = plan->depth > 0 || plan->nown >= plan->max_own;
	plan->depth += turns->common;
	plan->next = turns->first;
}

void
gv_turn_end(GvTurns *turns)
{
	GvColumnPlan *plan = turns->plan;

	plan->depth -= turns->common;
	turns->end = Max(turns->end, plan->next);

	/* A parent that is itself within a turn needs a column that no child has. */
	plan->next = plan->depth > 0 ? turns->end : 0;
}

int
gv_assign_column(GvColumnPlan *plan)
{
	if (plan->depth == 0)
	{
		plan->nown++;
		return GV_OWN_COLUMN;
	}
	plan->ncommon = Max(plan->ncommon, plan->next + 1);
	return plan->next++;
}
