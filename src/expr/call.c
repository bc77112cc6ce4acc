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

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

#include "expr/call.h"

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

static pg_attribute_always_inline Datum
invoke(GvCall *call, int row)
{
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
	fcinfo->isnull = false;

	if (unlikely(pgstat_track_functions > call->flinfo.fn_stats))
		return invoke_and_count(fcinfo);
	return FunctionCallInvoke(fcinfo);
}

/* Has the real function compute a row of the result. */
void
gv_call_row_into(GvCall *call, int row, GvArena *arena)
{
	MemoryContext outer = gv_row_begin(call->expr.program);
	Datum value = invoke(call, row);

	gv_expr_store(&call->expr, row, value, call->fcinfo->isnull, arena);
	gv_row_end(outer);
}

void
gv_call_row(GvCall *call, int row)
{
	gv_call_row_into(call, row, call->expr.program->arena);
}

/* Asks the real function, a predicate, whether it is true of a row. */
bool
gv_call_test_row(GvCall *call, int row)
{
	MemoryContext outer = gv_row_begin(call->expr.program);
	Datum value = invoke(call, row);

	gv_row_end(outer);
	return !call->fcinfo->isnull && DatumGetBool(value);
}

/* Returns call->state, which is zeroed when first asked for. */
void *
gv_call_state(GvCall *call, Size size)
{
	if (call->state == NULL)
		call->state = MemoryContextAllocZero(call->expr.program->context, size);
	return call->state;
}

/* Evaluates every argument, and returns the rows on which to call the function. */
GvRows
gv_call_eval_args(GvCall *call, GvRows rows, uint16 *buffer)
{
	for (int arg = 0; arg < call->nargs; arg++)
		call->columns[arg] = gv_expr_eval(call->args[arg], rows);
	if (call->flinfo.fn_strict)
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

/* Of the rows that gv_call_eval_args() returned, selects those where a predicate is true. */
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
	{
		GvRows rest = call->memo ? gv_memo_map(call, rows) : rows;

		for (int i = 0; i < rest.count; i++)
		{
			gv_call_row(call, rest.index[i]);
			if (gv_expr_cut(expr, rest.index[i]))
				break;
		}
	}
	else if (call->kernel->map != NULL)
		call->kernel->map(call, rows);
	else
		gv_column_set_truth(result, all_rows, call->kernel->select(call, rows, buffer), true);

	/* A kernel sets either the column's scale or every row's. */
	if (expr->type.decimal && result->scale == GV_DECIMAL_MIXED)
		gv_decimal_settle(result, rows);
	return result;
}

typedef struct GvCallSite
{
	Oid function;
	List *args;
	Oid collation;
} GvCallSite;

static GvCallSite
call_site(Expr *source)
{
	if (IsA(source, FuncExpr))
	{
		FuncExpr *func = (FuncExpr *) source;

		return (GvCallSite){func->funcid, func->args, func->inputcollid};
	}

	OpExpr *op = (OpExpr *) source;

	return (GvCallSite){op->opfuncid, op->args, op->inputcollid};
}

static GvExpr *
compile_argument(GvProgram *program, Expr *arg, const GvKernel *kernel)
{
	if (kernel == NULL)
		return gv_compile(program, arg, false);

	GvExpr *special = kernel->compile_arg ? kernel->compile_arg(program, arg) : NULL;

	if (special != NULL)
		return special;
	return gv_compile(program, arg, getBaseType(exprType((Node *) arg)) == NUMERICOID);
}

/* "source" is a FuncExpr, an OpExpr, or a node that shares OpExpr's struct. */
GvCall *
gv_call_create(GvProgram *program, Expr *source, const GvKernel *kernel)
{
	GvCallSite site = call_site(source);
	Oid type = exprType((Node *) source);
	bool decimal = kernel != NULL && type == NUMERICOID;
	GvCall *call = gv_expr_create(program, sizeof(GvCall), eval_call,
								  decimal ? GV_DECIMAL_TYPE : gv_column_type(type));

	call->kernel = kernel;
	call->nargs = list_length(site.args);
	call->args = palloc(call->nargs * sizeof(GvExpr *));
	call->columns = palloc(call->nargs * sizeof(GvColumn *));
	for (int arg = 0; arg < call->nargs; arg++)
		call->args[arg] = compile_argument(program, list_nth(site.args, arg), kernel);

	fmgr_info(site.function, &call->flinfo);
	fmgr_info_set_expr((Node *) source, &call->flinfo);
	call->fcinfo = palloc0(SizeForFunctionCallInfo(call->nargs));
	InitFunctionCallInfoData(*call->fcinfo, &call->flinfo, call->nargs, site.collation, NULL,
							 NULL);
	Assert(kernel == NULL || call->flinfo.fn_strict);

	call->plain_args = call->flinfo.fn_strict;
	for (int arg = 0; arg < call->nargs; arg++)
		call->plain_args &= !call->args[arg]->type.decimal;
	return call;
}

/* Returns a call for gv_call_select(), or NULL if the operator has no kernel for that. */
GvCall *
gv_call_create_predicate(GvProgram *program, OpExpr *source)
{
	const GvKernel *kernel =
		gv_kernel_find(source->opfuncid, source->args, source->inputcollid);

	if (kernel == NULL || kernel->select == NULL)
		return NULL;
	return gv_call_create(program, (Expr *) source, kernel);
}

GvExpr *
gv_compile_call(GvProgram *program, Expr *source)
{
	GvCallSite site = call_site(source);
	const GvKernel *kernel = gv_kernel_find(site.function, site.args, site.collation);
	GvCall *call = gv_call_create(program, source, kernel);

	if (kernel == NULL)
	{
		call->memo = gv_memo_create(call);
		program->generic_exprs = lappend(program->generic_exprs, source);
	}
	else if (kernel->select != NULL)
		call->expr.filter = filter_call;
	gv_expr_note_values(&call->expr, exprType((Node *) source));
	return &call->expr;
}
