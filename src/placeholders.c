/*
 * placeholders.c
 *		Reads SQL in which $1 and its like stand for values that nobody has kept.
 *
 * pg_stat_statements puts a placeholder in the place of each constant, and the result is
 * often not a statement that PREPARE would take.  Each of these faults is mended only
 * once the server has complained of it, so a valid statement is read as it stands:
 *
 * SYNTAX		In "interval $1" or "extract($1 FROM t)", the grammar wants a string.  It is
 *				given one, which becomes a parameter in the tree.
 * TYPES		A parameter gets its type from its surroundings, as a quoted constant does.
 *				A number or a boolean had a type of its own, so we try those.
 * KEYS			"SELECT f(x, $1) ... GROUP BY f(x, 'day')" had the same constant twice.
 *				Expressions that differ from a key only in such values are made equal to it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "base/attempt.h"
#include "placeholders.h"

/* The placeholder that an error of types is due to is sought among the last so many. */
#define MAX_SUSPECTS 64

typedef struct Parsing
{
	char *patched;
	List *statements;
} Parsing;

typedef struct Analysis
{
	RawStmt *statement;
	const char *text;
	List *numbers; /* the parameters whose type is given, */
	List *types;   /* and those types */

	/* The outcome.  How many placeholders were met tells how far it got. */
	Query *query;
	ErrorData *error;
	int nmet;
	int met[MAX_SUSPECTS]; /* a ring */
} Analysis;

static bool
is_placeholder(const char *text)
{
	return text[0] == '$' && isdigit((unsigned char) text[1]);
}

/* An error's position is in our text, not in the statement that has called us. */
static void
point_into_text(void *text)
{
	int position = geterrposition();

	if (position <= 0)
		return;
	errposition(0);
	internalerrposition(position);
	internalerrquery(text);
}

static ErrorData *
attempt_on_text(void (*step)(void *argument), void *argument, const char *text)
{
	ErrorContextCallback callback = {error_context_stack, point_into_text,
									 unconstify(char *, text)};

	CHECK_FOR_INTERRUPTS();
	error_context_stack = &callback;

	ErrorData *error = gv_attempt(step, argument, GV_KEEP_EFFECTS);

	error_context_stack = callback.previous;
	return error;
}

static void
parse(void *argument)
{
	Parsing *parsing = argument;

	parsing->statements = raw_parser(parsing->patched, RAW_PARSE_DEFAULT);
}

/* The string takes the placeholder's room, so that every location still fits the text. */
List *
gv_parse_with_placeholders(const char *text)
{
	Parsing parsing = {pstrdup(text)};
	ErrorData *earlier = NULL;
	ErrorData *error;

	while ((error = attempt_on_text(parse, &parsing, text)) != NULL)
	{
		if (error->sqlerrcode != ERRCODE_SYNTAX_ERROR || error->internalpos <= 0)
			ReThrowError(error);
		if (earlier != NULL && earlier->internalpos == error->internalpos)
			ReThrowError(earlier);

		char *token = parsing.patched +
					  pg_mbcharcliplen(text, (int) strlen(text), error->internalpos - 1);

		if (!is_placeholder(token))
			ReThrowError(error);
		memset(token, ' ', 1 + strspn(token + 1, "0123456789"));
		token[0] = token[1] = '\'';
		earlier = error;
	}
	return parsing.statements;
}

/* The server has no mutator for raw trees, so a constant is overwritten. */
static void
make_placeholder(Node *value, int number)
{
	StaticAssertStmt(sizeof(ParamRef) <= sizeof(A_Const), "a ParamRef must fit in an A_Const");

	*(ParamRef *) value = (ParamRef){T_ParamRef, number, exprLocation(value)};
}

static bool
is_value(const Node *node)
{
	return node != NULL && (IsA(node, A_Const) || IsA(node, ParamRef));
}

static bool
find_values(Node *node, void *values)
{
	if (is_value(node))
		*(List **) values = lappend(*(List **) values, node);
	return raw_expression_tree_walker(node, find_values, values);
}

/* The constants and placeholders of a raw tree. */
static List *
values_in(Node *node)
{
	List *values = NIL;

	find_values(node, &values);
	return values;
}

static void
restore_placeholder(Node *value, const char *text)
{
	int location = IsA(value, A_Const) ? ((A_Const *) value)->location : -1;

	if (location >= 0 && is_placeholder(text + location))
		make_placeholder(value, (int) strtol(text + location + 1, NULL, 10));
}

/* Only in a cast or a call, since elsewhere the server relies on finding a string. */
static bool
restore_placeholders(Node *node, void *text)
{
	FuncCall *call = (FuncCall *) node;

	if (node == NULL)
		return false;
	if (IsA(node, TypeCast))
		restore_placeholder(((TypeCast *) node)->arg, text);
	else if (IsA(node, FuncCall) && call->args != NIL)
		restore_placeholder(linitial(call->args), text);
	return raw_expression_tree_walker(node, restore_placeholders, text);
}

static Node *
without_values(Node *expr)
{
	Node *copy = copyObjectImpl(expr);
	ListCell *cell;

	foreach(cell, values_in(copy))
		make_placeholder(lfirst(cell), 0);
	return copy;
}

static bool
match_with_key(Node *node, void *key)
{
	ListCell *ours;
	ListCell *keys;

	CHECK_FOR_INTERRUPTS();
	if (node == NULL || nodeTag(node) != nodeTag(key) ||
		!equal(without_values(node), without_values(key)))
		return raw_expression_tree_walker(node, match_with_key, key);

	forboth(ours, values_in(node), keys, values_in(key))
	{
		if (IsA(lfirst(keys), ParamRef))
			make_placeholder(lfirst(ours), lfirst_node(ParamRef, keys)->number);
		else if (IsA(lfirst(ours), ParamRef))
			make_placeholder(lfirst(keys), lfirst_node(ParamRef, ours)->number);
	}
	return false;
}

static void
match_with_keys(SelectStmt *select, List *keys)
{
	List *outputs = list_make5(select->targetList, select->havingClause, select->sortClause,
							   select->distinctClause, select->groupClause);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, keys)
	{
		Node *key = lfirst(cell);

		if (key != NULL && IsA(key, SortBy))
			key = ((SortBy *) key)->node;

		/* A bare constant is a column's number. */
		if (key == NULL || IsA(key, A_Const) || IsA(key, ParamRef))
			continue;
		if (IsA(key, GroupingSet))
			match_with_keys(select, ((GroupingSet *) key)->content);
		else if (IsA(key, RowExpr))
			match_with_keys(select, ((RowExpr *) key)->args);
		else if (values_in(key) != NIL)
		{
			/* Once for the key to get its placeholders, and again for all to have those. */
			match_with_key((Node *) outputs, key);
			match_with_key((Node *) outputs, key);
		}
	}
}

static List *
shortened(List *items)
{
	ListCell *cell;

	foreach(cell, items)
	{
		Node *item = lfirst(cell);

		if (!is_value(IsA(item, TypeCast) ? ((TypeCast *) item)->arg : item))
			return items;
	}
	return list_truncate(items, 1);
}

/* From 18, one placeholder stands for a whole list of constants. */
static bool
shorten_lists(Node *node, void *unused)
{
	A_ArrayExpr *array = (A_ArrayExpr *) node;
	A_Expr *test = (A_Expr *) node;

	if (node == NULL)
		return false;
	if (IsA(node, A_ArrayExpr))
		array->elements = shortened(array->elements);
	else if (IsA(node, A_Expr) && test->kind == AEXPR_IN)
		test->rexpr = (Node *) shortened((List *) test->rexpr);
	return raw_expression_tree_walker(node, shorten_lists, NULL);
}

static bool
match_all_keys(Node *node, void *unused)
{
	if (node != NULL && IsA(node, SelectStmt))
	{
		SelectStmt *select = (SelectStmt *) node;

		match_with_keys(select, select->groupClause);
		match_with_keys(select, select->distinctClause);
		match_with_keys(select, select->sortClause);
	}
	return raw_expression_tree_walker(node, match_all_keys, NULL);
}

static Node *
set_type(Param *param, Oid type)
{
	param->paramtype = type;
	param->paramtypmod = -1;
	param->paramcollid = get_typcollation(type);
	return (Node *) param;
}

static Node *
make_param(ParseState *state, ParamRef *reference)
{
	Analysis *analysis = state->p_ref_hook_state;
	Param *param = makeNode(Param);
	ListCell *number;
	ListCell *type;

	/* The server reports that there is no such parameter. */
	if (reference->number <= 0)
		return NULL;

	param->paramkind = PARAM_EXTERN;
	param->paramid = reference->number;
	param->location = reference->location;
	analysis->met[analysis->nmet++ % MAX_SUSPECTS] = reference->number;
	forboth(number, analysis->numbers, type, analysis->types)
	{
		if (lfirst_int(number) == reference->number)
			return set_type(param, lfirst_oid(type));
	}
	return set_type(param, UNKNOWNOID);
}

/* No value is ever given, so two uses of a parameter need not agree on its type. */
static Node *
coerce_param(ParseState *state, Param *param, Oid type, int32 typmod, int location)
{
	return param->paramkind == PARAM_EXTERN && param->paramtype == UNKNOWNOID
			   ? set_type(param, type)
			   : NULL;
}

static void
set_hooks(ParseState *state, void *analysis)
{
	state->p_ref_hook_state = analysis;
	state->p_paramref_hook = make_param;
	state->p_coerce_param_hook = coerce_param;
}

/* The server shows EXTRACT and its like in their own syntax, and expects constants there. */
static bool
drop_special_syntax(Node *node, void *unused)
{
	FuncCall *call = (FuncCall *) node;
	ListCell *cell;

	foreach(cell, node != NULL && IsA(node, FuncCall) ? call->args : NIL)
	{
		if (IsA(lfirst(cell), ParamRef))
			call->funcformat = COERCE_EXPLICIT_CALL;
	}
	return raw_expression_tree_walker(node, drop_special_syntax, NULL);
}

static void
analyze(void *argument)
{
	Analysis *analysis = argument;
	RawStmt *statement = copyObjectImpl(analysis->statement);

	drop_special_syntax(statement->stmt, NULL);
	analysis->query =
		parse_analyze_withcb(statement, analysis->text, set_hooks, analysis, NULL);
}

static void
attempt(Analysis *analysis)
{
	analysis->nmet = 0;
	analysis->error = attempt_on_text(analyze, analysis, analysis->text);
}

static bool
failed_on_types(const Analysis *analysis)
{
	switch (analysis->error != NULL ? analysis->error->sqlerrcode : 0)
	{
		case ERRCODE_AMBIGUOUS_FUNCTION:
		case ERRCODE_CANNOT_COERCE:
		case ERRCODE_DATATYPE_MISMATCH:
		case ERRCODE_INDETERMINATE_DATATYPE:
		case ERRCODE_UNDEFINED_FUNCTION:
			return true;
		default:
			return false;
	}
}

static bool
failed_on_keys(const Analysis *analysis)
{
	return analysis->error != NULL &&
		   (analysis->error->sqlerrcode == ERRCODE_GROUPING_ERROR ||
			analysis->error->sqlerrcode == ERRCODE_INVALID_COLUMN_REFERENCE);
}

/* Gives one more parameter a type, if that gets the analysis any further. */
static bool
guess_type(Analysis *analysis, Oid type)
{
	for (int i = analysis->nmet - 1; i >= Max(analysis->nmet - MAX_SUSPECTS, 0); i--)
	{
		Analysis guess = *analysis;
		int number = analysis->met[i % MAX_SUSPECTS];

		if (list_member_int(analysis->numbers, number))
			continue;
		guess.numbers = lappend_int(list_copy(guess.numbers), number);
		guess.types = lappend_oid(list_copy(guess.types), type);
		attempt(&guess);
		if (!failed_on_types(&guess) || guess.nmet > analysis->nmet)
		{
			*analysis = guess;
			return true;
		}
	}
	return false;
}

static void
attempt_with_guesses(Analysis *analysis)
{
	attempt(analysis);
	while (failed_on_types(analysis) &&
		   (guess_type(analysis, INT4OID) || guess_type(analysis, BOOLOID)))
		continue;
}

Query *
gv_analyze_with_placeholders(RawStmt *statement, const char *text, List *declared)
{
	Analysis analysis = {statement, text};
	ListCell *cell;

	foreach(cell, declared)
	{
		analysis.numbers = lappend_int(analysis.numbers, foreach_current_index(cell) + 1);
		analysis.types = lappend_oid(analysis.types, typenameTypeId(NULL, lfirst(cell)));
	}
	restore_placeholders(statement->stmt, unconstify(char *, text));
	attempt_with_guesses(&analysis);
	if (failed_on_keys(&analysis))
	{
		shorten_lists(statement->stmt, NULL);
		match_all_keys(statement->stmt, NULL);
		attempt_with_guesses(&analysis);
	}
	if (analysis.error != NULL)
		ReThrowError(analysis.error);
	return analysis.query;
}
