/*
 * text.c
 *		Equality, LIKE, length and trimming of strings.
 *
 * These work on the stored bytes.  A compressed or out-of-line value goes to the
 * real function, which can often answer without fetching all of it.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "batch/string.h"
#include "kernels/compare.h"
#include "kernels/text.h"

#define HIGH_BITS UINT64CONST(0x8080808080808080)

/* A LIKE pattern without "_": literal pieces, with a "%" between each and the next. */
typedef struct GvPattern
{
	GvString *pieces; /* the first and the last may be empty */
	int npieces;
	bool negated;
} GvPattern;

/* Loads up to eight bytes, and zeroes for the rest.  This relies on the arena's padding. */
static inline uint64
load_prefix(const char *data, Size length)
{
	return gv_string_word(data, Min(length, sizeof(uint64)), 0);
}

/* Settles short strings, and most unequal ones, without a branch on the outcome. */
static inline bool
strings_equal(GvString a, GvString b)
{
	uint64 difference =
		(a.length ^ b.length) | (load_prefix(a.data, b.length) ^ load_prefix(b.data, b.length));

	if (b.length > sizeof(uint64) && difference == 0)
		return memcmp(a.data, b.data, b.length) == 0;
	return difference == 0;
}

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
		a = gv_string_trim(a);
		b = gv_string_trim(b);
	}
	*result = BoolGetDatum(strings_equal(a, b) != equality->negated);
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

static bool
prepare_like(GvCall *call)
{
	/* In other encodings a character's bytes can be found in the middle of others. */
	if (pg_database_encoding_max_length() > 1 && GetDatabaseEncoding() != PG_UTF8)
		return false;

	GvPattern *pattern = gv_call_state(call, sizeof(GvPattern));
	GvArena *arena = &call->expr.program->scan_arena;
	GvString source = gv_string_detoast(gv_call_fixed(call, 1));
	Size max_pieces = 1;

	for (Size i = 0; i < source.length; i++)
		max_pieces += source.data[i] == '%';

	char *next = gv_arena_alloc(arena, source.length, 1);
	GvString *piece =
		(GvString *) gv_arena_alloc(arena, max_pieces * sizeof(GvString), MAXIMUM_ALIGNOF);

	pattern->pieces = piece;
	*piece = (GvString){next, 0};
	for (Size i = 0; i < source.length; i++)
	{
		if (source.data[i] == '%')
			*++piece = (GvString){next, 0};
		else if (source.data[i] == '_' || (source.data[i] == '\\' && ++i == source.length))
			return false;
		else
		{
			*next++ = source.data[i];
			piece->length++;
		}
	}
	pattern->npieces = piece - pattern->pieces + 1;
	pattern->negated = call->kernel->variant == GV_NE;
	return true;
}

/* Returns the end of the first occurrence of a piece before "end", or NULL. */
static inline const char *
find_piece(const char *start, const char *end, GvString piece)
{
	if (piece.length == 0)
		return start;

	for (; (Size) (end - start) >= piece.length; start++)
	{
		start = memchr(start, piece.data[0], end - start - piece.length + 1);
		if (start == NULL)
			break;
		if (strings_equal((GvString){start, piece.length}, piece))
			return start + piece.length;
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* The ends are anchored; between them, taking each piece's first occurrence loses nothing. */
static inline bool
matches(const GvPattern *pattern, GvString string)
{
	GvString first = pattern->pieces[0];
	GvString last = pattern->pieces[pattern->npieces - 1];

	if (pattern->npieces == 1)
		return strings_equal(string, first);
	if (string.length < first.length + last.length)
		return false;

	const char *start = string.data + first.length;
	const char *end = string.data + string.length - last.length;

	if (!strings_equal((GvString){string.data, first.length}, first) ||
		!strings_equal((GvString){end, last.length}, last))
		return false;
	for (int i = 1; i < pattern->npieces - 1 && start != NULL; i++)
		start = find_piece(start, end, pattern->pieces[i]);
	return start != NULL;
}

static inline bool
test_like(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvPattern *pattern = state;
	GvString string;

	if (!gv_string_get(value, &string))
		return false;
	*result = BoolGetDatum(matches(pattern, string) != pattern->negated);
	return true;
}

static GvRows
like(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_rows(call, rows, buffer, test_like, call->state);
}

static inline bool
is_ascii(GvString string)
{
	uint64 bits = 0;

	for (Size done = 0; done < string.length; done += sizeof(uint64))
		bits |= load_prefix(string.data + done, string.length - done);
	return (bits & HIGH_BITS) == 0;
}

typedef struct GvMeasure
{
	bool multibyte; /* count characters, which may have several bytes */
	bool trim;
} GvMeasure;

static inline bool
measure_string(const void *state, Datum value, Datum unused, Datum *result)
{
	const GvMeasure *measure = state;
	GvString string;

	if (!gv_string_get(value, &string))
		return false;
	if (measure->trim)
		string = gv_string_trim(string);

	/* In every server encoding, an ASCII byte is a whole character. */
	if (measure->multibyte && !is_ascii(string))
		*result = Int32GetDatum(pg_mbstrlen_with_len(string.data, string.length));
	else
		*result = Int32GetDatum(string.length);
	return true;
}

static void
byte_length(GvCall *call, GvRows rows)
{
	gv_map_rows(call, rows, 0, 0, measure_string, &(GvMeasure){false, false});
}

static void
text_length(GvCall *call, GvRows rows)
{
	GvMeasure measure = {pg_database_encoding_max_length() > 1, false};

	gv_map_rows(call, rows, 0, 0, measure_string, &measure);
}

static void
bpchar_length(GvCall *call, GvRows rows)
{
	GvMeasure measure = {pg_database_encoding_max_length() > 1, true};

	gv_map_rows(call, rows, 0, 0, measure_string, &measure);
}

/* A shorter copy can keep the kind of header that the value has. */
static inline Datum
without_trailing_spaces(GvArena *arena, Datum value, GvString string)
{
	Size header = string.data - DatumGetPointer(value);
	Size size = header + gv_string_trim(string).length;

	if (size == header + string.length)
		return value;

	char *copy = memcpy(gv_arena_alloc(arena, size, ALIGNOF_INT), DatumGetPointer(value), size);

	if (header == VARHDRSZ)
		SET_VARSIZE(copy, size);
	else
		SET_VARSIZE_SHORT(copy, size);
	return PointerGetDatum(copy);
}

static void
trim_spaces(GvCall *call, GvRows rows)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Datum value = call->columns[0]->values[row];
		GvString string;

		if (gv_string_get(value, &string))
			call->expr.result->values[row] =
				without_trailing_spaces(call->expr.program->arena, value, string);
		else
			gv_call_row(call, row);
		if (gv_expr_cut(&call->expr, row))
			break;
	}
}

#define LIKE_KERNEL                                                                            \
	.select = like, .prepare = prepare_like, .fixed = GV_ARG(1), .bytewise = true

const GvCallKernel gv_text_kernels[] = {
	GV_EQUALITY_KERNELS(F_TEXT, , .select = compare_strings, .equality = GV_SAME_STRING,
						.bytewise = true),
	GV_EQUALITY_KERNELS(F_BPCHAR, , .select = compare_bpchars, .equality = GV_SAME_BPCHAR,
						.bytewise = true),
	GV_EQUALITY_KERNELS(F_BYTEA, , .select = compare_strings, .equality = GV_SAME_STRING),

	/* LIKE does see a bpchar's trailing spaces. */
	{F_TEXTLIKE, LIKE_KERNEL, .variant = GV_EQ},
	{F_TEXTNLIKE, LIKE_KERNEL, .variant = GV_NE},
	{F_BPCHARLIKE, LIKE_KERNEL, .variant = GV_EQ},
	{F_BPCHARNLIKE, LIKE_KERNEL, .variant = GV_NE},

	{F_LENGTH_TEXT, .map = text_length},
	{F_CHAR_LENGTH_TEXT, .map = text_length},
	{F_CHARACTER_LENGTH_TEXT, .map = text_length},
	{F_LENGTH_BPCHAR, .map = bpchar_length},
	{F_CHAR_LENGTH_BPCHAR, .map = bpchar_length},
	{F_CHARACTER_LENGTH_BPCHAR, .map = bpchar_length},
	{F_LENGTH_BYTEA, .map = byte_length},
	{F_OCTET_LENGTH_TEXT, .map = byte_length},
	{F_OCTET_LENGTH_BPCHAR, .map = byte_length},
	{F_OCTET_LENGTH_BYTEA, .map = byte_length},

	{F_TEXT_BPCHAR, .map = trim_spaces},
	{F_RTRIM_TEXT, .map = trim_spaces},
	{0},
};
