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
#ifndef GV_EVAL_CALL_H
#define GV_EVAL_CALL_H

#include "pgtime.h"
#include "utils/fmgroids.h"

#include "eval/memo.h"
#include "eval/toast.h"

typedef struct GvCall GvCall;

/* Fills the selected rows of call->expr.result, which has been cleared. */
typedef void (*GvMapFn)(GvCall *call, GvRows rows);

/* For a predicate that is never NULL: selects the true rows.  "rows" may use "buffer". */
typedef GvRows (*GvSelectFn)(GvCall *call, GvRows rows, uint16 *buffer);

/*
 * For work that is costly even in a kernel, and so is done only for what the memo lacks.
 * Computes one row from its first argument, in the current memory context, or returns false.
 */
typedef bool (*GvAttemptFn)(GvCall *call, GvString first, NullableDatum *result);

/*
 * Digests the fixed arguments into call->state and the scan's arena, once a scan
 * and whenever the session's time zone changes.  It runs in a temporary context,
 * and must not raise errors about their values: returning false leaves all rows to
 * the real function.
 */
typedef bool (*GvPrepareFn)(GvCall *call);

/* What a kernel for = or <> compares, if an IN list can look that up in a hash table. */
typedef enum GvEqualityClass
{
	GV_NOT_HASHABLE,
	GV_SAME_INTEGER,
	GV_SAME_UUID,
	GV_SAME_STRING,
	GV_SAME_BPCHAR,
} GvEqualityClass;

typedef struct GvCallKernel
{
	Oid function;
	GvMapFn map;		 /* either this */
	GvSelectFn select;	 /* or this */
	GvAttemptFn attempt; /* or this */
	int variant;		 /* tells apart the functions that share a kernel */
	GvPrepareFn prepare;
	uint8 fixed;	   /* a bit for each argument that must be invariant */
	bool bytewise;	   /* only right under a deterministic collation */
	bool detoasts;	   /* reads its first argument with gv_call_open() */
	bool follows_path; /* see compile_path() */
	GvCost cost;	   /* of a row that goes to gv_call_row() or gv_call_test_row() */
	GvEqualityClass equality;

	/* Optional: a cheaper kernel, good enough here, for an argument that calls its function. */
	const struct GvCallKernel *inner;
} GvCallKernel;

#define GV_ARG(n) (1 << (n))

struct GvCall
{
	GvExpr expr;
	int16 nargs;
	bool strict;
	bool plain_args; /* none is NULL or in decimal form when the function is called */
	GvExpr **args;
	Expr *source;
	FunctionCallInfo fcinfo; /* with a kernel, NULL until a row needs the real function */

	const GvCallKernel *kernel; /* or NULL */
	void *state;				/* the kernel's own */
	uint64 prepared_scan;
	pg_tz *prepared_zone; /* the session's, at the time */
	bool prepared;		  /* what "prepare" returned */

	GvMemo *memo; /* or NULL */

	GvToastReader *reader;	   /* if the kernel detoasts */
	MemoryContext opener;	   /* the caller's, while a row is open */
	struct varlena *detoasted; /* that row's first argument, if all of it was read */

	/* The arguments' values, during an evaluation. */
	const GvColumn *columns[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct GvCallSite
{
	Oid function;
	List *args;
	Oid collation;
} GvCallSite;

/* "source" is a FuncExpr, an OpExpr, or a node that shares OpExpr's struct. */
extern GvCallSite gv_call_site(Expr *source);

/* "args" are the source's, compiled.  A kernel wants numerics in decimal form. */
extern GvCall *gv_call_create(GvProgram *program, Expr *source, const GvCallKernel *kernel,
							  GvExpr **args);

/* Has another function, which finds "extra" in its fn_extra, stand for the real one. */
extern void gv_call_replace_function(GvCall *call, PGFunction function, void *extra);

/* Evaluates every argument, and returns the rows on which to call the function. */
extern GvRows gv_call_eval_args(GvCall *call, GvRows rows, uint16 *buffer);

/* Of those rows, selects the ones where a predicate is true. */
extern GvRows gv_call_select(GvCall *call, GvRows rows, uint16 *buffer);

/* Has the real function compute a row of the result. */
extern void gv_call_row(GvCall *call, int row);

/* Asks the real function, a predicate, whether it is true of a row. */
extern bool gv_call_test_row(GvCall *call, int row);

/*
 * Returns at least "wanted" bytes, or else all, of a row's first argument, which is toasted.
 * Until gv_call_close() the current memory context is that of gv_row_begin(), and more may be
 * asked for.  The bytes last until then, or until the real function is called.
 */
extern GvString gv_call_open(GvCall *call, int row, Size wanted);
extern void gv_call_close(GvCall *call);

/* Returns call->state, which is working memory, zeroed when first asked for. */
extern void *gv_call_state(GvCall *call, Size size);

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
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Datum passes;

		if (unlikely(!function(state, first[row], second[row], &passes)))
			passes = BoolGetDatum(gv_call_test_row(call, row));
		marks[i] = DatumGetBool(passes);
	}
	return gv_rows_marked(rows, marks, buffer);
}

/* As a GvRowFn, given the bytes of the first argument. */
typedef bool (*GvStringFn)(GvCall *call, int row, GvString first, Datum *result);

/* The loop of a kernel that detoasts.  It needs only the first "wanted" bytes. */
static pg_attribute_always_inline void
gv_map_strings(GvCall *call, GvRows rows, Size wanted, GvStringFn function)
{
	const Datum *values = call->columns[0]->values;
	Datum *results = call->expr.result->values;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvString string;
		bool toasted = !gv_string_get(values[row], &string);

		if (unlikely(toasted))
			string = gv_call_open(call, row, wanted);
		if (unlikely(!function(call, row, string, &results[row])))
			gv_call_row(call, row);
		if (unlikely(toasted))
			gv_call_close(call);
		if (gv_expr_cut(&call->expr, row))
			break;
	}
}

/* Likewise for a predicate. */
static pg_attribute_always_inline GvRows
gv_select_strings(GvCall *call, GvRows rows, uint16 *buffer, Size wanted, GvStringFn function)
{
	const Datum *values = call->columns[0]->values;
	bool marks[GV_MAX_BATCH_ROWS];

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvString string;
		bool toasted = !gv_string_get(values[row], &string);
		Datum passes;

		if (unlikely(toasted))
			string = gv_call_open(call, row, wanted);
		if (unlikely(!function(call, row, string, &passes)))
			passes = BoolGetDatum(gv_call_test_row(call, row));
		if (unlikely(toasted))
			gv_call_close(call);
		marks[i] = DatumGetBool(passes);
	}
	return gv_rows_marked(rows, marks, buffer);
}

#endif /* GV_EVAL_CALL_H */
