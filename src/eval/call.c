/*
 * call.c
 *		Calls of functions and operators.
 *
 * The arguments are evaluated a batch at a time whether or not the function has
 * a kernel, so an unknown function costs only its own calls through fmgr.
 *
 * There is no check of the EXECUTE privilege here: the server has made it, in
 * initialising the plan node that the expression comes from.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"

#include "eval/call.h"
#include "eval/invariant.h"

GvCallSite
gv_call_site(Expr *source)
{
	if (IsA(source, FuncExpr))
	{
		FuncExpr *func = (FuncExpr *) source;

		return (GvCallSite){func->funcid, func->args, func->inputcollid};
	}

	OpExpr *op = (OpExpr *) source;

	return (GvCallSite){op->opfuncid, op->args, op->inputcollid};
}

/* A kernel's function is built in, so for that this reads no catalog. */
static pg_noinline void
look_up_function(GvCall *call)
{
	MemoryContext context = call->expr.program->context;
	GvCallSite site = gv_call_site(call->source);
	FmgrInfo *flinfo = MemoryContextAlloc(context, sizeof(FmgrInfo));
	FunctionCallInfo fcinfo =
		MemoryContextAllocZero(context, SizeForFunctionCallInfo(call->nargs));

	fmgr_info_cxt(site.function, flinfo, context);
	fmgr_info_set_expr((Node *) call->source, flinfo);
	InitFunctionCallInfoData(*fcinfo, flinfo, call->nargs, site.collation, NULL, NULL);
	Assert(call->kernel == NULL || flinfo->fn_strict);
	call->fcinfo = fcinfo;
}

void
gv_call_replace_function(GvCall *call, PGFunction function, void *extra)
{
	if (call->fcinfo == NULL)
		look_up_function(call);
	call->fcinfo->flinfo->fn_addr = function;
	call->fcinfo->flinfo->fn_extra = extra;
	call->fcinfo->flinfo->fn_stats = TRACK_FUNC_ALL; /* which means never to count it */
}

/* Sets up an argument that may be NULL, or in decimal form. */
static pg_noinline void
load_argument(GvCall *call, int arg, int row)
{
	const GvColumn *column = call->columns[arg];
	NullableDatum *argument = &call->fcinfo->args[arg];

	argument->isnull = gv_column_is_null(column, row);
	argument->value = argument->isnull ? (Datum) 0 : column->values[row];
	if (!argument->isnull && call->args[arg]->type.decimal &&
		gv_decimal_scale(column, row) != GV_DECIMAL_BOXED)
		argument->value = gv_decimal_to_numeric(DatumGetInt64(argument->value),
												gv_decimal_scale(column, row));
}

static pg_noinline Datum
invoke_and_count(FunctionCallInfo fcinfo)
{
	PgStat_FunctionCallUsage usage;

	pgstat_init_function_usage(fcinfo, &usage);

	Datum value = FunctionCallInvoke(fcinfo);

	pgstat_end_function_usage(&usage, true);
	return value;
}

static pg_attribute_always_inline NullableDatum
invoke(GvCall *call, int row)
{
	if (unlikely(call->fcinfo == NULL))
		look_up_function(call);

	FunctionCallInfo fcinfo = call->fcinfo;

	for (int arg = 0; arg < call->nargs; arg++)
	{
		if (call->plain_args)
		{
			fcinfo->args[arg].value = call->columns[arg]->values[row];
			fcinfo->args[arg].isnull = false;
		}
		else
			load_argument(call, arg, row);
	}
	if (unlikely(call->detoasted != NULL))
		fcinfo->args[0].value = PointerGetDatum(call->detoasted);
	fcinfo->isnull = false;

	Datum value = unlikely(pgstat_track_functions > fcinfo->flinfo->fn_stats)
					  ? invoke_and_count(fcinfo)
					  : FunctionCallInvoke(fcinfo);

	return (NullableDatum){value, fcinfo->isnull};
}

GvString
gv_call_open(GvCall *call, int row, Size wanted)
{
	Datum value = call->columns[0]->values[row];

	if (call->opener == NULL)
		call->opener = gv_row_begin(call->expr.program);

	struct varlena *plain = gv_toast_read(call->reader, value, row, wanted);

	call->detoasted = VARSIZE(plain) == toast_raw_datum_size(value) ? plain : NULL;
	return (GvString){VARDATA(plain), VARSIZE(plain) - VARHDRSZ};
}

void
gv_call_close(GvCall *call)
{
	gv_row_end(call->opener);
	call->opener = NULL;
	call->detoasted = NULL;
}

static inline bool
recall(GvCall *call, int row, NullableDatum *result)
{
	return call->memo != NULL && gv_memo_recall(call->memo, call->columns, row, result);
}

static inline void
remember(GvCall *call, NullableDatum result)
{
	if (call->memo != NULL)
		gv_memo_remember(call->memo, result);
}

static pg_noinline NullableDatum
attempt(GvCall *call, int row)
{
	NullableDatum result;
	GvString first;

	if (!gv_string_get(call->columns[0]->values[row], &first))
		first = gv_call_open(call, row, GV_WHOLE_VALUE);
	return call->kernel->attempt(call, first, &result) ? result : invoke(call, row);
}

static pg_attribute_always_inline void
compute_row(GvCall *call, int row, bool attempts)
{
	NullableDatum result;

	if (recall(call, row, &result))
	{
		gv_expr_set(&call->expr, row, result);
		return;
	}

	MemoryContext outer = gv_row_begin(call->expr.program);

	result = attempts ? attempt(call, row) : invoke(call, row);
	remember(call, result);
	gv_expr_store(&call->expr, row, result.value, result.isnull, call->expr.program->arena);
	if (attempts && call->opener != NULL)
		gv_call_close(call);
	gv_row_end(outer);
}

void
gv_call_row(GvCall *call, int row)
{
	compute_row(call, row, false);
}

static void
compute_rows(GvCall *call, GvRows rows, bool attempts)
{
	for (int i = 0; i < rows.count; i++)
	{
		compute_row(call, rows.index[i], attempts);
		if (gv_expr_cut(&call->expr, rows.index[i]))
			break;
	}
}

bool
gv_call_test_row(GvCall *call, int row)
{
	NullableDatum result;

	if (!recall(call, row, &result))
	{
		MemoryContext outer = gv_row_begin(call->expr.program);

		result = invoke(call, row);
		remember(call, result);
		gv_row_end(outer);
	}
	return !result.isnull && DatumGetBool(result.value);
}

void *
gv_call_state(GvCall *call, Size size)
{
	if (call->state == NULL)
		gv_program_scratch(call->expr.program, &call->state, size);
	return call->state;
}

GvRows
gv_call_eval_args(GvCall *call, GvRows rows, uint16 *buffer)
{
	for (int arg = 0; arg < call->nargs; arg++)
		call->columns[arg] = gv_expr_eval(call->args[arg], rows);
	if (call->memo != NULL)
		gv_memo_review(call->memo);
	if (call->strict)
	{
		for (int arg = 0; arg < call->nargs; arg++)
			rows = gv_rows_not_null(rows, call->columns[arg], buffer);
	}
	return rows;
}

/* Can the kernel run?  Some row must have passed gv_call_eval_args(). */
static bool
kernel_ready(GvCall *call)
{
	GvProgram *program = call->expr.program;

	if (call->kernel == NULL || call->kernel->prepare == NULL)
		return call->kernel != NULL;
	if (call->prepared_scan != program->scan || call->prepared_zone != session_timezone)
	{
		MemoryContext outer = gv_row_begin(program);

		call->prepared = call->kernel->prepare(call);
		call->prepared_scan = program->scan;
		call->prepared_zone = session_timezone;
		gv_row_end(outer);
	}
	return call->prepared;
}

GvRows
gv_call_select(GvCall *call, GvRows rows, uint16 *buffer)
{
	int count = 0;

	if (rows.count > 0 && kernel_ready(call))
		return call->kernel->select(call, rows, buffer);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		buffer[count] = row;
		count += gv_call_test_row(call, row);
	}
	return (GvRows){buffer, count};
}

static GvRows
filter_call(GvExpr *expr, GvRows rows, uint16 *buffer)
{
	GvCall *call = (GvCall *) expr;

	return gv_call_select(call, gv_call_eval_args(call, rows, buffer), buffer);
}

/* Makes the result NULL wherever an argument is. */
static void
propagate_nulls(GvCall *call, GvRows rows)
{
	bool *nulls = call->expr.result->nulls;

	for (int arg = 0; arg < call->nargs; arg++)
	{
		const bool *arg_nulls = call->columns[arg]->nulls;

		if (!call->columns[arg]->has_nulls)
			continue;
		for (int i = 0; i < rows.count; i++)
			nulls[rows.index[i]] |= arg_nulls[rows.index[i]];
	}
	call->expr.result->has_nulls = true;
}

static const GvColumn *
eval_call(GvExpr *expr, GvRows all_rows)
{
	GvCall *call = (GvCall *) expr;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	GvRows rows = gv_call_eval_args(call, all_rows, buffer);
	GvColumn *result = gv_expr_clear_result(expr, all_rows);

	if (rows.count < all_rows.count)
		propagate_nulls(call, all_rows);

	if (rows.count == 0 || !kernel_ready(call))
		compute_rows(call, rows, false);
	else if (call->kernel->attempt != NULL)
		compute_rows(call, rows, true);
	else if (call->kernel->map != NULL)
		call->kernel->map(call, rows);
	else
		gv_column_set_truth(result, all_rows, call->kernel->select(call, rows, buffer), true);

	/* A kernel sets either the column's scale or every row's. */
	if (expr->type.decimal && result->scale == GV_DECIMAL_MIXED)
		gv_decimal_settle(result, rows);
	return result;
}

/* A built-in function that reads only machine words and allocates nothing is quick. */
static GvCost
cost_of(const GvCall *call)
{
	if (call->kernel != NULL)
		return call->kernel->cost;
	if (call->fcinfo->flinfo->fn_oid >= FirstGenbkiObjectId || !call->expr.type.byval)
		return GV_COSTLY;
	for (int arg = 0; arg < call->nargs; arg++)
	{
		if (!call->args[arg]->type.byval)
			return GV_MODEST;
	}
	return GV_TRIVIAL;
}

GvCall *
gv_call_create(GvProgram *program, Expr *source, const GvCallKernel *kernel, GvExpr **args)
{
	int nargs = list_length(gv_call_site(source).args);
	Oid type = exprType((Node *) source);
	bool decimal = kernel != NULL && type == NUMERICOID;
	GvCall *call = gv_expr_create(program, sizeof(GvCall) + nargs * sizeof(GvColumn *),
								  eval_call, decimal ? GV_DECIMAL_TYPE : gv_column_type(type));

	call->source = source;
	call->kernel = kernel;
	call->nargs = (int16) nargs;
	call->args = args;
	if (kernel == NULL)
		look_up_function(call);

	call->plain_args = call->strict = kernel != NULL || call->fcinfo->flinfo->fn_strict;
	for (int arg = 0; arg < call->nargs; arg++)
	{
		call->plain_args &= !args[arg]->type.decimal;
		if (kernel == NULL)
			gv_invariant_lend(args[arg]);
	}

	call->memo = gv_memo_create(&call->expr, args, nargs, call->strict, cost_of(call));
	if (kernel != NULL && kernel->detoasts)
		call->reader = gv_toast_reader(program, linitial(gv_call_site(source).args));
	if (kernel != NULL && kernel->select != NULL)
		call->expr.filter = filter_call;
	gv_expr_note_values(&call->expr, type);
	return call;
}
