/*
 * call.h
 *		Function calls, and the kernels that stand in for built-in functions.
 *
 * A kernel replaces one strict function, and sees only rows where no argument
 * is NULL.  It need only handle the usual values: for any other row it calls
 * gv_call_row(), which runs the real function and so raises the real error.
 * Numeric arguments and results of a kernel are always in decimal form.
 *
 * To add a kernel, write it and give it a line in its file's table:
 *
 *		static inline bool
 *		halve(const void *state, Datum value, Datum unused, Datum *result)
 *		{
 *			*result = Int32GetDatum(DatumGetInt32(value) >> 1);
 *			return DatumGetInt32(value) >= 0;
 *		}
 *
 *		static void
 *		map_halve(GvCall *call, GvRows rows)
 *		{
 *			gv_map_rows(call, rows, 0, 0, halve, NULL);
 *		}
 *
 *		{F_HALVE, .map = map_halve},
 */
#ifndef GV_CALL_H
#define GV_CALL_H

#include "pgtime.h"
#include "utils/fmgroids.h"

#include "expr/tree.h"

typedef struct GvCall GvCall;

/* Fills the selected rows of call->expr.result, which has been cleared. */
typedef void (*GvMapFn)(GvCall *call, GvRows rows);

/* For a predicate that is never NULL: selects the true rows.  "rows" may use "buffer". */
typedef GvRows (*GvSelectFn)(GvCall *call, GvRows rows, uint16 *buffer);

/*
 * Digests the fixed arguments into call->state and the scan's arena, once a scan
 * and whenever the session's time zone changes.  It runs in a temporary context,
 * and must not raise errors about their values: returning false leaves all rows to
 * the real function.
 */
typedef bool (*GvPrepareFn)(GvCall *call);

typedef struct GvKernel
{
	Oid function;
	GvMapFn map;	   /* either this */
	GvSelectFn select; /* or this */
	int variant;	   /* tells apart the functions that share a kernel */
	GvPrepareFn prepare;
	uint8 fixed;   /* a bit for each argument that must be invariant */
	bool bytewise; /* only right under a deterministic collation */

	/* Optional: a cheaper node for an argument, in decimal form, or NULL. */
	GvExpr *(*compile_arg)(GvProgram *program, Expr *arg);
} GvKernel;

#define GV_ARG(n) (1 << (n))

struct GvCall
{
	GvExpr expr;
	int nargs;
	GvExpr **args;
	const GvColumn **columns; /* the arguments' values, during an evaluation */

	const GvKernel *kernel; /* or NULL */
	void *state;			/* the kernel's own */
	uint64 prepared_scan;
	pg_tz *prepared_zone; /* the session's, at the time */
	bool prepared;		  /* what "prepare" returned */

	struct GvMemo *memo; /* or NULL */
	FmgrInfo flinfo;
	FunctionCallInfo fcinfo;
	bool plain_args; /* none is NULL or in decimal form when the function is called */
};

/* call.c */
extern GvCall *gv_call_create(GvProgram *program, Expr *source, const GvKernel *kernel);
extern GvCall *gv_call_create_predicate(GvProgram *program, OpExpr *source);
extern GvRows gv_call_eval_args(GvCall *call, GvRows rows, uint16 *buffer);
extern GvRows gv_call_select(GvCall *call, GvRows rows, uint16 *buffer);
extern void gv_call_row(GvCall *call, int row);
extern void gv_call_row_into(GvCall *call, int row, GvArena *arena);
extern bool gv_call_test_row(GvCall *call, int row);
extern void *gv_call_state(GvCall *call, Size size);

/* memo.c */
extern struct GvMemo *gv_memo_create(GvCall *call);
extern GvRows gv_memo_map(GvCall *call, GvRows rows);

/* registry.c */
extern const GvKernel *gv_kernel_find(Oid function, List *args, Oid collation);

/* Each table ends with a zeroed entry. */
extern const GvKernel gv_arithmetic_kernels[];
extern const GvKernel gv_bucket_kernels[];
extern const GvKernel gv_compare_kernels[];
extern const GvKernel gv_datetime_kernels[];
extern const GvKernel gv_extract_kernels[];
extern const GvKernel gv_jsonb_kernels[];
extern const GvKernel gv_numeric_kernels[];
extern const GvKernel gv_rounding_kernels[];
extern const GvKernel gv_text_kernels[];

/* The value of a fixed argument. */
static inline Datum
gv_call_fixed(const GvCall *call, int arg)
{
	Assert(call->args[arg]->variance != GV_PER_ROW);
	return call->columns[arg]->values[0];
}

/* Computes one row, or returns false to leave it to the real function. */
typedef bool (*GvRowFn)(const void *state, Datum first, Datum second, Datum *result);

/* The loop of a kernel with one or two varying arguments.  "function" is inlined into it. */
static pg_attribute_always_inline void
gv_map_rows(GvCall *call, GvRows rows, int first_arg, int second_arg, GvRowFn function,
			const void *state)
{
	const Datum *first = call->columns[first_arg]->values;
	const Datum *second = call->columns[second_arg]->values;
	Datum *results = call->expr.result->values;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (unlikely(!function(state, first[row], second[row], &results[row])))
			gv_call_row(call, row);
	}
}

/* Likewise for a predicate of two arguments. */
static pg_attribute_always_inline GvRows
gv_select_rows(GvCall *call, GvRows rows, uint16 *buffer, GvRowFn function, const void *state)
{
	const Datum *first = call->columns[0]->values;
	const Datum *second = call->columns[1]->values;
	int count = 0;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Datum passes;

		if (unlikely(!function(state, first[row], second[row], &passes)))
			passes = BoolGetDatum(gv_call_test_row(call, row));
		buffer[count] = row;
		count += DatumGetBool(passes);
	}
	return (GvRows){buffer, count};
}

#endif /* GV_CALL_H */
