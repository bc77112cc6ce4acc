/*
 * substring.c
 *		Cutting strings, searching them, and joining them.
 *
 * Where the real function fetches only the part of a toasted value that it needs, as
 * substr() does, such rows are left to it.
 */
#include "postgres.h"

#include "kernels/substring.h"

/* The variant of a trimming kernel is a set of these. */
#define LEADING 1
#define TRAILING 2

/* Finds the part of a string that a row's other arguments ask for, or returns false. */
typedef bool (*GvCutFn)(const GvCall *call, int row, GvString *string);

static inline int32
integer_argument(const GvCall *call, int arg, int row)
{
	return DatumGetInt32(call->columns[arg]->values[row]);
}

static inline bool
string_argument(const GvCall *call, int arg, int row, GvString *string)
{
	return gv_string_get(call->columns[arg]->values[row], string);
}

static inline GvString
first_characters(GvString string, int64 count)
{
	GvString ascii = {string.data, Min((Size) Max(count, 0), string.length)};

	if (likely(ascii.length == string.length || gv_string_is_ascii(ascii)))
		return ascii;
	return (GvString){string.data,
					  pg_mbcharcliplen(string.data, (int) string.length, (int) count)};
}

static inline GvString
after_characters(GvString string, int64 count)
{
	Size skipped = first_characters(string, count).length;

	return (GvString){string.data + skipped, string.length - skipped};
}

static pg_attribute_always_inline void
map_plain_parts(GvCall *call, GvRows rows, GvCutFn cut)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		GvString string;

		if (string_argument(call, 0, row, &string) && cut(call, row, &string))
			call->expr.result->values[row] =
				gv_string_to_text(call->expr.program->arena, string);
		else
			gv_call_row(call, row);
		if (gv_expr_cut(&call->expr, row))
			break;
	}
}

static inline bool
cut_substring(const GvCall *call, int row, GvString *string)
{
	int64 start = integer_argument(call, 1, row);

	*string = after_characters(*string, start - 1);
	if (call->nargs == 2)
		return true;

	int64 length = integer_argument(call, 2, row);

	/* Places before the first count towards the length. */
	*string = first_characters(*string, start + length - Max(start, 1));
	return length >= 0;
}

static void
map_substring(GvCall *call, GvRows rows)
{
	map_plain_parts(call, rows, cut_substring);
}

static inline bool
cut_left(const GvCall *call, int row, GvString *string)
{
	int64 count = integer_argument(call, 1, row);

	*string =
		first_characters(*string, count >= 0 ? count : gv_string_characters(*string) + count);
	return true;
}

static void
map_left(GvCall *call, GvRows rows)
{
	map_plain_parts(call, rows, cut_left);
}

static inline bool
take_right(GvCall *call, int row, GvString string, Datum *result)
{
	int64 count = integer_argument(call, 1, row);

	/* The server cannot negate this one. */
	if (count == PG_INT32_MIN)
		return false;
	string =
		after_characters(string, count < 0 ? -count : gv_string_characters(string) - count);
	*result = gv_string_to_text(call->expr.program->arena, string);
	return true;
}

static void
map_right(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, take_right);
}

static inline bool
take_trimmed(GvCall *call, int row, GvString string, Datum *result)
{
	if (call->kernel->variant & TRAILING)
		string = gv_string_trim(string);
	while ((call->kernel->variant & LEADING) && string.length > 0 && string.data[0] == ' ')
		string = (GvString){string.data + 1, string.length - 1};
	*result = gv_string_to_text(call->expr.program->arena, string);
	return true;
}

static void
map_trim(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, take_trimmed);
}

static bool
prepare_search(GvCall *call)
{
	return gv_can_search_bytes();
}

static int64
count_fields(GvString string, GvString separator)
{
	const char *end = string.data + string.length;
	int64 count = 1;

	for (const char *next = string.data; (next = gv_string_find(next, end, separator)) != NULL;
		 next += separator.length)
		count++;
	return count;
}

static inline bool
take_field(GvCall *call, int row, GvString string, Datum *result)
{
	const char *start = string.data;
	const char *end = string.data + string.length;
	int64 field = integer_argument(call, 2, row);
	GvString separator;

	if (field == 0 || !string_argument(call, 1, row, &separator) || separator.length == 0)
		return false;
	if (field < 0)
		field += count_fields(string, separator) + 1;

	const char *stop = gv_string_find(start, end, separator);

	for (; field > 1 && stop != NULL; field--)
	{
		start = stop + separator.length;
		stop = gv_string_find(start, end, separator);
	}
	string = (GvString){start, field != 1 ? 0 : (stop != NULL ? stop : end) - start};
	*result = gv_string_to_text(call->expr.program->arena, string);
	return true;
}

static void
map_split_part(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, take_field);
}

static inline bool
find_position(GvCall *call, int row, GvString string, Datum *result)
{
	GvString sought;

	if (!string_argument(call, 1, row, &sought))
		return false;

	const char *place = gv_string_find(string.data, string.data + string.length, sought);

	*result = Int32GetDatum(
		place == NULL ? 0
					  : gv_string_characters((GvString){string.data, place - string.data}) + 1);
	return true;
}

static void
map_position(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, find_position);
}

static inline bool
test_prefix(const void *state, Datum value, Datum prefix, Datum *result)
{
	GvString string;
	GvString start;

	if (!gv_string_get(value, &string) || !gv_string_get(prefix, &start))
		return false;
	string.length = Min(string.length, start.length);
	*result = BoolGetDatum(gv_strings_equal(string, start));
	return true;
}

static GvRows
starts_with(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_rows(call, rows, buffer, test_prefix, NULL);
}

static inline bool
concatenate(GvCall *call, int row, GvString first, Datum *result)
{
	GvString second;

	if (!string_argument(call, 1, row, &second) ||
		!AllocSizeIsValid(VARHDRSZ + first.length + second.length))
		return false;

	char *both = gv_varlena_alloc(call->expr.program->arena, first.length + second.length);

	gv_copy_padded(VARDATA(both), first.data, first.length);
	gv_copy_padded(VARDATA(both) + first.length, second.data, second.length);
	*result = PointerGetDatum(both);
	return true;
}

static void
map_concatenation(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, concatenate);
}

#define SEARCH_KERNEL .prepare = prepare_search, .bytewise = true, .detoasts = true
#define TRIM_KERNEL .map = map_trim, .detoasts = true

const GvCallKernel gv_substring_kernels[] = {
	{F_SUBSTR_TEXT_INT4, .map = map_substring},
	{F_SUBSTR_TEXT_INT4_INT4, .map = map_substring},
	{F_SUBSTRING_TEXT_INT4, .map = map_substring},
	{F_SUBSTRING_TEXT_INT4_INT4, .map = map_substring},
	{F_LEFT, .map = map_left},
	{F_RIGHT, .map = map_right, .detoasts = true},

	{F_TEXT_BPCHAR, TRIM_KERNEL, .variant = TRAILING},
	{F_RTRIM_TEXT, TRIM_KERNEL, .variant = TRAILING},
	{F_LTRIM_TEXT, TRIM_KERNEL, .variant = LEADING},
	{F_BTRIM_TEXT, TRIM_KERNEL, .variant = LEADING | TRAILING},

	{F_SPLIT_PART, .map = map_split_part, SEARCH_KERNEL},
	{F_STRPOS, .map = map_position, SEARCH_KERNEL},
	{F_POSITION_TEXT_TEXT, .map = map_position, SEARCH_KERNEL},
	{F_STARTS_WITH, .select = starts_with, .bytewise = true},

	{F_TEXTCAT, .map = map_concatenation, .detoasts = true},
	{0},
};
