/*
 * alternative.c
 *		A second plan for a statement, for when its own turns out to be the wrong one.
 *
 * Where the server would stream its groups we may read ahead, or read everything.
 * That is the same to a caller who fetches every row.  One who stops early must not
 * wait for the rest, nor see its errors.  But SELECT INTO, an SQL function and the
 * protocol's Execute all say how many rows they want only when they run the plan.
 * So such a statement carries a plan that is safe to stop, and moves through:
 *
 * PLANNED		The alternative hangs from an extra entry at the end of the subplans.
 *				No expression refers to that holder, so it is copied with the
 *				statement, but neither explained nor sent to workers.
 * STARTED		A cursor starts on the alternative.  Anything else starts on the
 *				statement itself.
 * RESTARTED	The first run asks for a limited number of rows.  Nothing has been read,
 *				so a new executor is started on the alternative.  The caller may point
 *				into the old one, which the alternative's own holder keeps to the end.
 *
 * A restart is noted in the holder, so that a cached plan needs only one.
 *
 * The other use is for a cached plan that expects many rows and keeps finding few.
 * Setting up a node takes about as long as such a statement does without it.  So the
 * holder keeps an account, in rows: each node pays for its set-up, and earns what it
 * reads.  While the account is in debt the server's own plan runs, and pays off a
 * little each time, so that now and then ours finds out whether the rows have come.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "tcop/pquery.h"

#include "base/compat.h"
#include "node/alternative.h"

/* Setting up a node loses about as much time as batches save on so many rows. */
#define SET_UP_ROWS 1000

/* A new plan's credit, and what is paid off by each run of the alternative. */
#define OPENING_ROWS (10 * SET_UP_ROWS)
#define REPAID_ROWS (SET_UP_ROWS / 100)

/* What a statement's holder has in custom_private. */
typedef enum Held
{
	HELD_PLAN,
	HELD_IF_STOPPED,
	HELD_IF_FEW_ROWS,
	HELD_WAS_STOPPED,
	HELD_ACCOUNT,
} Held;

typedef struct HolderState
{
	CustomScanState custom;
	QueryDesc *retired; /* the executor that this one took over from, if any */
} HolderState;

static ExecutorStart_hook_type previous_start;
static ExecutorRun_hook_type previous_run;

static void
begin_holder(CustomScanState *state, EState *estate, int eflags)
{
}

static void
end_holder(CustomScanState *state)
{
	QueryDesc *retired = ((HolderState *) state)->retired;

	if (retired != NULL)
		standard_ExecutorEnd(retired);
}

static const CustomExecMethods holder_exec_methods = {
	.CustomName = "GroupValuesAlternative",
	.BeginCustomScan = begin_holder,
	.EndCustomScan = end_holder,
};

static Node *
create_holder(CustomScan *plan)
{
	HolderState *state = (HolderState *) newNode(sizeof(HolderState), T_CustomScanState);

	state->custom.methods = &holder_exec_methods;
	return (Node *) state;
}

static const CustomScanMethods holder_methods = {
	.CustomName = "GroupValuesAlternative",
	.CreateCustomScanState = create_holder,
};

static void
add_holder(PlannedStmt *statement, List *contents)
{
	CustomScan *holder = makeNode(CustomScan);

	holder->methods = &holder_methods;
	holder->custom_private = contents;
	statement->subplans = lappend(statement->subplans, holder);
}

void
gv_attach_alternative(PlannedStmt *statement, PlannedStmt *alternative, GvAlternativeUses uses)
{
	add_holder(statement, list_make5(alternative, makeBoolean(uses.if_stopped),
									 makeBoolean(uses.if_few_rows), makeBoolean(false),
									 makeInteger(OPENING_ROWS)));
	if (uses.if_stopped)
		add_holder(alternative, NIL);
}

/* NIL if the statement has no alternative. */
static List *
held_by(const PlannedStmt *statement)
{
	const CustomScan *last = statement->subplans != NIL ? llast(statement->subplans) : NULL;

	return last != NULL && IsA(last, CustomScan) && last->methods == &holder_methods
			   ? last->custom_private
			   : NIL;
}

/* Other statements can run, and change the catalogs, before such a portal's first fetch. */
static bool
is_opening_cursor(void)
{
	return ActivePortal != NULL && ActivePortal->status == PORTAL_DEFINED &&
		   ActivePortal->visible && ActivePortal->name[0] != '\0';
}

void
gv_note_rows_read(const PlannedStmt *statement, int64 rows)
{
	List *held = held_by(statement);

	if (held != NIL && boolVal(list_nth(held, HELD_IF_FEW_ROWS)))
	{
		int *account = &intVal(list_nth(held, HELD_ACCOUNT));

		*account = (int) Min(*account + rows - SET_UP_ROWS, PG_INT32_MAX);
	}
}

static bool
starts_on_alternative(List *held)
{
	int *account = &intVal(list_nth(held, HELD_ACCOUNT));

	if (*account < 0)
	{
		*account += REPAID_ROWS;
		return true;
	}
	return boolVal(list_nth(held, HELD_IF_STOPPED)) &&
		   (boolVal(list_nth(held, HELD_WAS_STOPPED)) || is_opening_cursor());
}

/*
 * A cursor that was not declared either way scrolls if its plan happens to allow
 * that.  The server has looked at one plan only, and both must.
 */
static int
withdraw_scrolling(const PlannedStmt *alternative, int eflags)
{
	if (!(eflags & EXEC_FLAG_BACKWARD) || ActivePortal == NULL ||
		ActivePortal->status != PORTAL_DEFINED ||
		ExecSupportsBackwardScan(alternative->planTree))
		return eflags;

	ActivePortal->cursorOptions &= ~CURSOR_OPT_SCROLL;
	ActivePortal->cursorOptions |= CURSOR_OPT_NO_SCROLL;
	return eflags & ~(EXEC_FLAG_BACKWARD | EXEC_FLAG_REWIND);
}

static void
start_executor(QueryDesc *query, int eflags)
{
	List *held = held_by(query->plannedstmt);

	if (held != NIL)
		eflags = withdraw_scrolling(list_nth(held, HELD_PLAN), eflags);
	if (held != NIL && starts_on_alternative(held))
		query->plannedstmt = list_nth(held, HELD_PLAN);
	(previous_start != NULL ? previous_start : standard_ExecutorStart)(query, eflags);
}

static void
restart(QueryDesc *query, PlannedStmt *alternative)
{
	MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt->parent);
	QueryDesc *retired = palloc(sizeof(QueryDesc));

	*retired = *query;
	retired->totaltime = NULL;
	standard_ExecutorFinish(retired);

	query->plannedstmt = alternative;
	query->estate = NULL;
	standard_ExecutorStart(query, retired->estate->es_top_eflags);

	HolderState *holder = llast(query->estate->es_subplanstates);

	holder->retired = MemoryContextAlloc(query->estate->es_query_cxt, sizeof(QueryDesc));
	*holder->retired = *retired;
	pfree(retired);
	MemoryContextSwitchTo(caller);
}

static void
run_executor(GV_EXECUTOR_RUN_PARAMETERS)
{
	List *held = count != 0 && !query->already_executed ? held_by(query->plannedstmt) : NIL;

	if (held != NIL && boolVal(list_nth(held, HELD_IF_STOPPED)))
	{
		boolVal(list_nth(held, HELD_WAS_STOPPED)) = true;
		restart(query, list_nth(held, HELD_PLAN));
	}
	(previous_run != NULL ? previous_run : standard_ExecutorRun)(GV_EXECUTOR_RUN_ARGUMENTS);
}

void
gv_alternative_startup(void)
{
	previous_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
	previous_run = ExecutorRun_hook;
	ExecutorRun_hook = run_executor;
}
