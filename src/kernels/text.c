/*
 * text.c
 *		Comparisons and lengths of strings.
 *
 * These work on the stored bytes.  To compare a compressed or out-of-line value is left to
 * the real function, which can often answer without fetching all of it.
 */
#include "postgres.h"

#include "batch/collation.h"
#include "kernels/compare.h"
#include "kernels/text.h"

typedef struct GvEquality
{
	bool negated;
	bool trim;
} GvEquality;

static inline bool
test_equal(const void *state, Datum left, Datum right, Datum *result)
{
	const GvEquality *equality = state;
	GvString a;
	GvString b;

	if (!gv_string_get(left, &a) || !gv_string_get(right, &b))
		return false;
	if (equality->trim)
	{
		a.length = gv_trimmed_length(a.data, a.length);
		b.length = gv_trimmed_length(b.data, b.length);
	}
	*result = BoolGetDatum(gv_strings_equal(a, b) != equality->negated);
	return true;
}

static GvRows
compare_strings(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvEquality equality = {call->kernel->variant == GV_NE, false};

	return gv_select_rows(call, rows, buffer, test_equal, &equality);
}

static GvRows
compare_bpchars(GvCall *call, GvRows rows, uint16 *buffer)
{
	GvEquality equality = {call->kernel->variant == GV_NE, true};

	return gv_select_rows(call, rows, buffer, test_equal, &equality);
}

/* Added to the variant of an ordering that ignores trailing spaces. */
#define PADDED 8

typedef struct GvOrdering
{
	bool known;
	GvTextOrder order;
	int variant;
	bool trim;
} GvOrdering;

static bool
prepare_ordering(GvCall *call)
{
	GvOrdering *ordering = gv_call_state(call, sizeof(GvOrdering));

	if (!ordering->known)
		*ordering = (GvOrdering){true, gv_text_order(gv_call_site(call->source).collation),
								 call->kernel->variant & ~PADDED,
								 (call->kernel->variant & PADDED) != 0};
	return true;
}

static inline bool
test_order(const void *state, Datum left, Datum right, Datum *result)
{
	const GvOrdering *ordering = state;
	GvString a;
	GvString b;
	int sign;

	if (!gv_string_get(left, &a) || !gv_string_get(right, &b))
		return false;
	if (ordering->trim)
	{
		a = gv_string_trim(a);
		b = gv_string_trim(b);
	}
	if (!gv_text_compare_quickly(ordering->order, a, b, &sign))
		return false;
	*result = gv_ordering_satisfies(ordering->variant, sign >= 0, sign > 0);
	return true;
}

static GvRows
order_strings(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_rows(call, rows, buffer, test_order, call->state);
}

static inline bool
count_bytes(const void *state, Datum value, Datum unused, Datum *result)
{
	GvString string;

	if (!gv_string_get(value, &string))
		return false;
	*result = Int32GetDatum(string.length);
	return true;
}

static void
byte_length(GvCall *call, GvRows rows)
{
	gv_map_rows(call, rows, 0, 0, count_bytes, NULL);
}

static inline bool
count_characters(GvCall *call, int row, GvString string, Datum *result)
{
	*result = Int32GetDatum(gv_string_characters(string));
	return true;
}

/* The size of a toasted value is known without reading it. */
static void
text_length(GvCall *call, GvRows rows)
{
	if (pg_database_encoding_max_length() == 1)
		byte_length(call, rows);
	else
		gv_map_strings(call, rows, GV_WHOLE_VALUE, count_characters);
}

static inline bool
count_unpadded(GvCall *call, int row, GvString string, Datum *result)
{
	return count_characters(call, row, gv_string_trim(string), result);
}

static void
bpchar_length(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, count_unpadded);
}

#define ORDER_KERNEL                                                                           \
	.select = order_strings, .prepare = prepare_ordering, .bytewise = true, .cost = GV_MODEST

const GvCallKernel gv_text_kernels[] = {
	GV_EQUALITY_KERNELS(F_TEXT, , .select = compare_strings, .equality = GV_SAME_STRING,
						.bytewise = true),
	GV_EQUALITY_KERNELS(F_BPCHAR, , .select = compare_bpchars, .equality = GV_SAME_BPCHAR,
						.bytewise = true),
	GV_EQUALITY_KERNELS(F_BYTEA, , .select = compare_strings, .equality = GV_SAME_STRING),

	{F_TEXT_LT, ORDER_KERNEL, .variant = GV_LT},
	{F_TEXT_LE, ORDER_KERNEL, .variant = GV_LE},
	{F_TEXT_GT, ORDER_KERNEL, .variant = GV_GT},
	{F_TEXT_GE, ORDER_KERNEL, .variant = GV_GE},
	{F_BPCHARLT, ORDER_KERNEL, .variant = GV_LT | PADDED},
	{F_BPCHARLE, ORDER_KERNEL, .variant = GV_LE | PADDED},
	{F_BPCHARGT, ORDER_KERNEL, .variant = GV_GT | PADDED},
	{F_BPCHARGE, ORDER_KERNEL, .variant = GV_GE | PADDED},

	{F_LENGTH_TEXT, .map = text_length, .detoasts = true},
	{F_CHAR_LENGTH_TEXT, .map = text_length, .detoasts = true},
	{F_CHARACTER_LENGTH_TEXT, .map = text_length, .detoasts = true},
	{F_LENGTH_BPCHAR, .map = bpchar_length, .detoasts = true},
	{F_CHAR_LENGTH_BPCHAR, .map = bpchar_length, .detoasts = true},
	{F_CHARACTER_LENGTH_BPCHAR, .map = bpchar_length, .detoasts = true},
	{F_LENGTH_BYTEA, .map = byte_length},
	{F_OCTET_LENGTH_TEXT, .map = byte_length},
	{F_OCTET_LENGTH_BPCHAR, .map = byte_length},
	{F_OCTET_LENGTH_BYTEA, .map = byte_length},
	{0},
};
