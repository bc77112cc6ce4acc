/*
 * like.c
 *		LIKE and ILIKE, with a fixed pattern.
 *
 * The "%" signs cut a pattern into pieces.  The first and the last are anchored, and
 * each of the others has a fixed number of characters, so taking its first occurrence
 * loses nothing.  "%_" means the same as "_%", so a piece that floats begins with a
 * literal, which can be searched for.
 *
 * ILIKE is LIKE between lowered strings.  The server lowers the pattern, and we the rows
 * that are ASCII; see letter_case.c.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "kernels/letter_case.h"
#include "kernels/like.h"

/* The variant is a set of these. */
#define NEGATED 1
#define CASELESS 2

/* Longer strings are lowered into allocated memory. */
#define SHORT_BYTES 1024

/* A literal, and the "_" signs that follow it. */
typedef struct GvRun
{
	GvString literal;
	Size nany;
} GvRun;

typedef struct GvPiece
{
	GvRun *runs; /* at least one */
	int nruns;
} GvPiece;

typedef struct GvPattern
{
	GvPiece *pieces; /* the first and the last may be empty */
	int npieces;
	Size last_characters; /* in the last piece */
	Size reach;			  /* the most bytes of a string that can matter */
	bool has_any;
	bool utf8;
	bool negated;
	bool plain_case; /* is known to hold of the collation */
} GvPattern;

static inline bool
is_continuation(const GvPattern *pattern, char byte)
{
	return pattern->utf8 && (byte & 0xC0) == 0x80;
}

static inline bool
is_empty(const GvPiece *piece)
{
	return piece->runs[0].literal.length == 0 && piece->runs[0].nany == 0;
}

static Size
count_characters(const GvPiece *piece)
{
	Size count = 0;

	for (int r = 0; r < piece->nruns; r++)
		count += gv_string_characters(piece->runs[r].literal) + piece->runs[r].nany;
	return count;
}

/* Returns false for a pattern that ends with its escape character. */
static bool
parse_pattern(GvPattern *pattern, GvString source, GvArena *arena)
{
	Size most = 1;

	for (Size i = 0; i < source.length; i++)
		most += source.data[i] == '%' || source.data[i] == '_';

	char *next = gv_arena_alloc(arena, source.length, 1);
	GvRun *run = (GvRun *) gv_arena_alloc(arena, most * sizeof(GvRun), MAXIMUM_ALIGNOF);
	GvPiece *piece = (GvPiece *) gv_arena_alloc(arena, most * sizeof(GvPiece), MAXIMUM_ALIGNOF);

	pattern->pieces = piece;
	pattern->has_any = false;
	*run = (GvRun){{next, 0}};
	*piece = (GvPiece){run, 1};
	for (Size i = 0; i < source.length; i++)
	{
		bool follows_percent = piece > pattern->pieces && is_empty(piece);

		if (source.data[i] == '%')
		{
			if (follows_percent)
				continue;
			*++run = (GvRun){{next, 0}};
			*++piece = (GvPiece){run, 1};
		}
		else if (source.data[i] == '_')
		{
			(follows_percent ? run - 1 : run)->nany++;
			pattern->has_any = true;
		}
		else if (source.data[i] == '\\' && ++i == source.length)
			return false;
		else
		{
			if (run->nany > 0)
			{
				*++run = (GvRun){{next, 0}};
				piece->nruns++;
			}
			*next++ = source.data[i];
			run->literal.length++;
		}
	}
	pattern->npieces = (int) (piece - pattern->pieces + 1);
	return true;
}

static bool
prepare_like(GvCall *call)
{
	GvPattern *pattern = gv_call_state(call, sizeof(GvPattern));
	GvString source = gv_string_detoast(gv_call_fixed(call, 1));
	Oid collation = gv_call_site(call->source).collation;

	if (!gv_can_search_bytes())
		return false;
	if (call->kernel->variant & CASELESS)
	{
		pattern->plain_case = pattern->plain_case || gv_has_plain_ascii_case(collation);
		if (!pattern->plain_case)
			return false;
		source.data = str_tolower(source.data, source.length, collation);
		source.length = strlen(source.data);
	}
	if (!parse_pattern(pattern, source, &call->expr.program->scan_arena))
		return false;

	const GvPiece *last = &pattern->pieces[pattern->npieces - 1];

	pattern->utf8 = GetDatabaseEncoding() == PG_UTF8;
	pattern->negated = call->kernel->variant & NEGATED;
	pattern->last_characters = count_characters(last);

	/* One more character shows whether the string goes on. */
	pattern->reach = GV_WHOLE_VALUE;
	if (pattern->npieces == 1 || (pattern->npieces == 2 && is_empty(last)))
		pattern->reach = (count_characters(pattern->pieces) + 1) * MAX_MULTIBYTE_CHAR_LEN;
	return true;
}

/* Returns the end of a piece that lies at "start", or NULL.  "has_any" is a literal. */
static pg_attribute_always_inline const char *
match_piece(const GvPattern *pattern, const GvPiece *piece, const char *start, const char *end,
			bool has_any)
{
	for (int r = 0; r < (has_any ? piece->nruns : 1); r++)
	{
		GvRun run = piece->runs[r];

		if ((Size) (end - start) < run.literal.length ||
			!gv_strings_equal((GvString){start, run.literal.length}, run.literal))
			return NULL;
		start += run.literal.length;
		for (; has_any && run.nany > 0; run.nany--)
		{
			if (start++ == end)
				return NULL;
			while (start < end && is_continuation(pattern, *start))
				start++;
		}
	}
	return start;
}

/* Returns the end of a piece's first occurrence, or NULL. */
static pg_attribute_always_inline const char *
find_piece(const GvPattern *pattern, const GvPiece *piece, const char *start, const char *end,
		   bool has_any)
{
	GvString first = piece->runs[0].literal;

	for (; (start = gv_string_find(start, end, first)) != NULL; start++)
	{
		const char *after =
			has_any ? match_piece(pattern, piece, start, end, true) : start + first.length;

		if (after != NULL)
			return after;
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* Returns where the last piece would have to begin, or NULL if that is before "start". */
static pg_attribute_always_inline const char *
place_last_piece(const GvPattern *pattern, const char *start, const char *end, bool has_any)
{
	Size length = pattern->pieces[pattern->npieces - 1].runs[0].literal.length;

	if (!has_any)
		return (Size) (end - start) >= length ? end - length : NULL;
	for (Size left = pattern->last_characters; left > 0;
		 left -= !is_continuation(pattern, *--end))
	{
		if (end == start)
			return NULL;
	}
	return end;
}

static pg_attribute_always_inline bool
matches(const GvPattern *pattern, GvString string, bool has_any)
{
	const GvPiece *last = &pattern->pieces[pattern->npieces - 1];
	const char *end = string.data + string.length;
	const char *start = match_piece(pattern, pattern->pieces, string.data, end, has_any);

	if (start == NULL || pattern->npieces == 1)
		return start == end;

	const char *stop = place_last_piece(pattern, start, end, has_any);

	if (stop == NULL || match_piece(pattern, last, stop, end, has_any) == NULL)
		return false;
	for (const GvPiece *piece = pattern->pieces + 1; piece < last && start != NULL; piece++)
		start = find_piece(pattern, piece, start, stop, has_any);
	return start != NULL;
}

static pg_attribute_always_inline bool
test_like(GvCall *call, int row, GvString string, Datum *result)
{
	const GvPattern *pattern = call->state;
	bool found =
		pattern->has_any ? matches(pattern, string, true) : matches(pattern, string, false);

	*result = BoolGetDatum(found != pattern->negated);
	return true;
}

static GvRows
like(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_strings(call, rows, buffer, ((GvPattern *) call->state)->reach, test_like);
}

static bool
test_ilike(GvCall *call, int row, GvString string, Datum *result)
{
	char space[SHORT_BYTES + GV_PADDING];

	string.length = Min(string.length, ((GvPattern *) call->state)->reach);

	char *lowered =
		string.length <= SHORT_BYTES
			? space
			: MemoryContextAllocHuge(CurrentMemoryContext, string.length + GV_PADDING);

	memset(lowered + string.length, 0, GV_PADDING);

	bool done = gv_change_ascii_case(string, lowered, false) &&
				test_like(call, row, (GvString){lowered, string.length}, result);

	if (lowered != space)
		pfree(lowered);
	return done;
}

static GvRows
ilike(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_strings(call, rows, buffer, ((GvPattern *) call->state)->reach,
							 test_ilike);
}

#define PATTERN_KERNEL                                                                         \
	.prepare = prepare_like, .fixed = GV_ARG(1), .bytewise = true, .detoasts = true
#define LIKE_KERNEL PATTERN_KERNEL, .select = like
#define ILIKE_KERNEL PATTERN_KERNEL, .select = ilike, .cost = GV_COSTLY

/* LIKE does see a bpchar's trailing spaces. */
const GvCallKernel gv_like_kernels[] = {
	{F_TEXTLIKE, LIKE_KERNEL},
	{F_TEXTNLIKE, LIKE_KERNEL, .variant = NEGATED},
	{F_BPCHARLIKE, LIKE_KERNEL},
	{F_BPCHARNLIKE, LIKE_KERNEL, .variant = NEGATED},
	{F_TEXTICLIKE, ILIKE_KERNEL, .variant = CASELESS},
	{F_TEXTICNLIKE, ILIKE_KERNEL, .variant = CASELESS | NEGATED},
	{F_BPCHARICLIKE, ILIKE_KERNEL, .variant = CASELESS},
	{F_BPCHARICNLIKE, ILIKE_KERNEL, .variant = CASELESS | NEGATED},
	{0},
};
