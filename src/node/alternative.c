/*
 * alternative.c
 *		A second plan for a statement, for a caller that fetches only some rows.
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
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "tcop/pquery.h"

#include "base/compat.h"
#include "node/alternative.h"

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
gv_attach_alternative(PlannedStmt *statement, PlannedStmt *alternative)
{
	add_holder(statement, list_make2(alternative, makeBoolean(false)));
	add_holder(alternative, NIL);
}

/* The alternative, and whether it has been needed before; or NIL. */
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

static void
start_executor(QueryDesc *query, int eflags)
{
	List *held = held_by(query->plannedstmt);

	if (held != NIL && (boolVal(lsecond(held)) || is_opening_cursor()))
		query->plannedstmt = linitial(held);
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

	if (held != NIL)
	{
		boolVal(lsecond(held)) = true;
		restart(query, linitial(held));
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
