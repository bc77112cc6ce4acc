/*
 * coerce.c
 *		Casts by way of text, such as (document ->> 'n')::int and day::text.
 *
 * The output and input functions together are treated as one function, so that
 * the argument runs as kernels and repeated arguments are converted only once.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "expr/coerce.h"

typedef struct GvTextCast
{
	FmgrInfo output;
	FmgrInfo input;
	Oid input_parameter;
} GvTextCast;

static Datum
cast_through_text(PG_FUNCTION_ARGS)
{
	GvTextCast *cast = fcinfo->flinfo->fn_extra;
	char *string = OutputFunctionCall(&cast->output, PG_GETARG_DATUM(0));

	return InputFunctionCall(&cast->input, string, cast->input_parameter, -1);
}

bool
gv_text_cast_is_strict(CoerceViaIO *source)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(source->resulttype, &input, &parameter);
	return func_strict(input);
}

GvExpr *
gv_text_cast_create(CoerceViaIO *source, const GvCallKernel *kernel, GvExpr **args)
{
	GvTextCast *cast = palloc(sizeof(GvTextCast));
	Oid output;
	Oid input;
	bool is_varlena;

	getTypeOutputInfo(exprType((Node *) source->arg), &output, &is_varlena);
	getTypeInputInfo(source->resulttype, &input, &cast->input_parameter);
	fmgr_info(output, &cast->output);
	fmgr_info(input, &cast->input);
	fmgr_info_set_expr((Node *) source, &cast->output);
	fmgr_info_set_expr((Node *) source, &cast->input);

	/* Compile a call of the input function, and then put both in its place. */
	FuncExpr *stand_in = makeFuncExpr(input, source->resulttype, list_make1(source->arg),
									  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	GvCall *call = gv_call_create(args[0]->program, (Expr *) stand_in, kernel, args);

	gv_call_replace_function(call, cast_through_text, cast);
	return &call->expr;
}
