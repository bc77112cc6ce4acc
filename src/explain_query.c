/*
 * explain_query.c
 *		groupvalues_explain(), which tells what would become of each part of a query.
 *
 * The planner's review has the reasons.  The executor is then started as EXPLAIN starts
 * it, which checks privileges and compiles the expressions, and is ended without a run.
 *
 * Planning calls functions, and takes locks of which a thousand queries would need too many.
 * So it happens in a subtransaction that is read-only, and is rolled back.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "base/attempt.h"
#include "base/compat.h"
#include "node/firsts.h"
#include "node/node.h"
#include "node/sieve.h"
#include "placeholders.h"
#include "planner/planning.h"
#include "source/subqueries.h"

typedef enum Column
{
	COLUMN_PART,
	COLUMN_NODE,
	COLUMN_BATCHED,
	COLUMN_REASON,
	COLUMN_GENERIC,
	NUM_COLUMNS
} Column;

typedef struct Call
{
	const char *text;
	const Oid *role; /* to plan as; NULL for the caller */
	ReturnSetInfo *result;
} Call;

/* What a statement would have planned. */
typedef struct Plannable
{
	Node *statement; /* or NULL */
	int cursor_options;
	List *parameter_types;
} Plannable;

static Plannable
find_plannable(Node *statement)
{
	Plannable found = {NULL, CURSOR_OPT_PARALLEL_OK};

	while (statement != NULL)
	{
		switch (nodeTag(statement))
		{
			case T_DeleteStmt:
			case T_InsertStmt:
			case T_MergeStmt:
			case T_SelectStmt:
			case T_UpdateStmt:
				found.statement = statement;
				return found;
			case T_CopyStmt:
				statement = ((CopyStmt *) statement)->query;
				break;
			case T_CreateTableAsStmt:
				statement = ((CreateTableAsStmt *) statement)->query;
				break;
			case T_DeclareCursorStmt:
				found.cursor_options = ((DeclareCursorStmt *) statement)->options;
				statement = ((DeclareCursorStmt *) statement)->query;
				break;
			case T_ExplainStmt:
				statement = ((ExplainStmt *) statement)->query;
				break;
			case T_PrepareStmt:
				found.parameter_types = ((PrepareStmt *) statement)->argtypes;
				statement = ((PrepareStmt *) statement)->query;
				break;
			default:
				return found;
		}
	}
	return found;
}

static void
describe_pipeline(GvSource *source, GvSourceInfo *info)
{
	ListCell *cell;

	if (source == NULL)
		return;
	foreach(cell, lcons(source, gv_subqueries_sources(source->context)))
		gv_source_describe(lfirst(cell), info);
}

static bool
find_generic(PlanState *state, void *info)
{
	if (gv_is_node(state->plan))
	{
		GvEngine *engine = ((GvNode *) state)->engine;
		Plan *agg = (Plan *) ((GvNode *) state)->agg;

		gv_source_info_add_generic(info, agg, gv_engine_generic_keys(engine));
		gv_source_info_add_generic(info, agg, gv_engine_generic_aggregates(engine));
		gv_source_info_add_generic(info, agg, gv_engine_generic_exprs(engine));
		describe_pipeline(gv_engine_source(engine), info);
	}
	else if (gv_is_firsts(state->plan))
		describe_pipeline(gv_firsts_source(state), info);
	else if (gv_is_sieve(state->plan))
		describe_pipeline(gv_sieve_source(state), info);
	return planstate_tree_walker(state, find_generic, info);
}

/* Checks privileges, and adds the generic expressions to the review. */
static void
start_and_end(PlannedStmt *planned, const char *text, GvReview *review)
{
	QueryDesc *query = CreateQueryDesc(planned, text, GetActiveSnapshot(), InvalidSnapshot,
									   None_Receiver, NULL, NULL, 0);
	GvSourceInfo info = {0};
	ListCell *cell;

	/* To prune partitions takes the parameters' values. */
	foreach(cell, review->verdicts)
		gv_forgo_pruning(((GvVerdict *) lfirst(cell))->place.plan);
	ExecutorStart(query, EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_EXPLAIN_GENERIC);
	find_generic(query->planstate, &info);
	foreach(cell, info.generic)
		gv_review_add_generic(review, lfirst(cell));
	ExecutorEnd(query);
}

static void
add_verdict(const Call *call, const GvReview *review, const GvVerdict *verdict)
{
	const char *reason = gv_verdict_reason(verdict);
	ArrayBuildState *generic = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, verdict->generic)
		accumArrayResult(generic, CStringGetTextDatum(strVal(lfirst(cell))), false, TEXTOID,
						 CurrentMemoryContext);

	Datum values[NUM_COLUMNS] = {
		[COLUMN_PART] = CStringGetTextDatum(gv_part_names[verdict->part]),
		[COLUMN_NODE] = CStringGetTextDatum(gv_label(review->labeller, verdict->place)),
		[COLUMN_BATCHED] = BoolGetDatum(verdict->batched),
		[COLUMN_REASON] = reason != NULL ? CStringGetTextDatum(reason) : 0,
		[COLUMN_GENERIC] = makeArrayResult(generic, CurrentMemoryContext),
	};
	bool nulls[NUM_COLUMNS] = {
		[COLUMN_REASON] = reason == NULL, [COLUMN_GENERIC] = verdict->generic == NIL};

	tuplestore_putvalues(call->result->setResult, call->result->setDesc, values, nulls);
}

static void
add_error(const Call *call, const ErrorData *error)
{
	Datum values[NUM_COLUMNS] = {[COLUMN_PART] = CStringGetTextDatum("error"),
								 [COLUMN_REASON] = CStringGetTextDatum(error->message)};
	bool nulls[NUM_COLUMNS] = {
		[COLUMN_NODE] = true, [COLUMN_BATCHED] = true, [COLUMN_GENERIC] = true};

	tuplestore_putvalues(call->result->setResult, call->result->setDesc, values, nulls);
}

static void
explain_query(const Call *call, Query *query, int cursor_options)
{
	GvReview *review;
	ListCell *cell;

	/* With no identifier, pg_stat_statements does not count this as a call of the query. */
	query->queryId = 0;

	PlannedStmt *planned = gv_plan_with_review(query, call->text, cursor_options, &review);

	start_and_end(planned, call->text, review);
	foreach(cell, review->verdicts)
	{
		if (((GvVerdict *) lfirst(cell))->part != GV_NO_PART)
			add_verdict(call, review, lfirst(cell));
	}
}

static void
explain_statement(const Call *call, RawStmt *statement)
{
	Plannable plannable = find_plannable(statement->stmt);
	ListCell *cell;

	if (plannable.statement == NULL)
		return;
	statement->stmt = plannable.statement;

	Query *query =
		gv_analyze_with_placeholders(statement, call->text, plannable.parameter_types);

	/* SELECT INTO has become CREATE TABLE AS. */
	if (query->commandType == CMD_UTILITY)
		query = UtilityContainsQuery(query->utilityStmt);
	foreach(cell, QueryRewrite(query))
	{
		if (lfirst_node(Query, cell)->commandType != CMD_UTILITY)
			explain_query(call, lfirst(cell), plannable.cursor_options);
	}
}

/* As in the server's maintenance commands, the role's functions cannot get back our rights. */
static void
become(Oid role)
{
	Oid user;
	int restrictions;

	GetUserIdAndSecContext(&user, &restrictions);
	check_can_set_role(user, role);
	SetUserIdAndSecContext(role, restrictions | SECURITY_LOCAL_USERID_CHANGE |
									 SECURITY_RESTRICTED_OPERATION);
}

/* The rollback restores the user and the settings. */
static void
explain_text(void *argument)
{
	const Call *call = argument;
	ListCell *cell;

	XactReadOnly = true;
	if (call->role != NULL)
		become(*call->role);
	foreach(cell, gv_parse_with_placeholders(call->text))
		explain_statement(call, lfirst(cell));
}

static Call
begin_call(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	return (Call){text_to_cstring(PG_GETARG_TEXT_PP(0)), NULL,
				  (ReturnSetInfo *) fcinfo->resultinfo};
}

PG_FUNCTION_INFO_V1(gv_explain);

Datum
gv_explain(PG_FUNCTION_ARGS)
{
	Call call = begin_call(fcinfo);
	ErrorData *error = gv_attempt(explain_text, &call, GV_UNDO_EFFECTS);

	if (error != NULL)
		ReThrowError(error);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(gv_explain_as);

Datum
gv_explain_as(PG_FUNCTION_ARGS)
{
	Call call = begin_call(fcinfo);
	Oid role = PG_GETARG_OID(1);

	call.role = &role;

	ErrorData *error = gv_attempt(explain_text, &call, GV_UNDO_EFFECTS);

	if (error != NULL)
		add_error(&call, error);
	return (Datum) 0;
}
