/*
 * regexp.c
 *		Matching, extracting and replacing by a fixed regular expression.
 *
 * Making tables (automata.c) costs as much as hundreds or thousands of rows, and each
 * partition or rescan may need its own.  So the first rows go to the real function, and
 * tables may be only as large as the rows so far have paid for.  If that is too small, we
 * try again later.
 *
 * The pattern is compiled by the server, with the flags that the real function would use, and
 * only for a row on which that would run.  So its errors are the same.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "base/settings.h"
#include "kernels/matcher.h"
#include "kernels/regexp.h"

/* The variant is a set of these. */
#define NEGATED 1
#define CASELESS 2
#define EXTRACTS 4
#define REPLACES 8

#define ROWS_BEFORE_TABLES 256
#define CELLS_PER_ROW 4
#define RETRY_FACTOR 4

typedef struct GvRegexState
{
	uint64 version; /* of the fixed arguments that the rest describes */
	int rows_left;	/* before the next try at tables; negative if there will be none */
	int max_cells;	/* for that try */
	const GvRegex *regex;
	bool global;
	bool with_captures;
	GvString replacement;
} GvRegexState;

/* The fixed argument that changes most often. */
static const GvExpr *
least_lasting(const GvCall *call)
{
	for (int arg = 2; arg < call->nargs; arg++)
	{
		if (call->args[arg]->variance != GV_CONSTANT)
			return call->args[arg];
	}
	return call->args[1];
}

/* A constant pattern keeps its tables through a rescan. */
static bool
prepare_regex(GvCall *call)
{
	GvRegexState *state = gv_call_state(call, sizeof(GvRegexState));
	uint64 version = gv_expr_version(least_lasting(call));

	if (state->version != version)
		*state = gv_debug_force ? (GvRegexState){version, 0, GV_REGEX_MAX_CELLS}
								: (GvRegexState){version, ROWS_BEFORE_TABLES,
												 ROWS_BEFORE_TABLES * CELLS_PER_ROW};
	return true;
}

/* Returns false for any but the commonest options. */
static bool
read_options(GvString options, bool replaces, int *flags, bool *global)
{
	for (Size i = 0; i < options.length; i++)
	{
		if (options.data[i] == 'i')
			*flags |= REG_ICASE;
		else if (options.data[i] == 'g' && replaces)
			*global = true;
		else
			return false;
	}
	return true;
}

static bool
names_capture(GvString replacement)
{
	for (Size i = 0; i + 1 < replacement.length; i++)
	{
		if (replacement.data[i] == '\\' && replacement.data[++i] >= '1' &&
			replacement.data[i] <= '9')
			return true;
	}
	return false;
}

static void
schedule_retry(GvRegexState *state)
{
	int max_cells = Min(state->max_cells * RETRY_FACTOR, GV_REGEX_MAX_CELLS);

	if (max_cells > state->max_cells)
		state->rows_left = (max_cells - state->max_cells) / CELLS_PER_ROW;
	state->max_cells = max_cells;
}

/* Leaves its litter to the next gv_row_end(), which keeps an open row's bytes intact. */
static pg_noinline void
make_tables(GvCall *call, GvRegexState *state)
{
	GvProgram *program = call->expr.program;
	GvArena *arena = gv_expr_lasting_arena(least_lasting(call));
	int variant = call->kernel->variant;
	bool with_parts = variant & (EXTRACTS | REPLACES);
	int options_arg = (variant & REPLACES) ? 3 : 2;
	int flags = REG_ADVANCED | ((variant & CASELESS) ? REG_ICASE : 0);
	MemoryContext outer = gv_row_begin(program);

	state->with_captures = variant & EXTRACTS;
	if (variant & REPLACES)
	{
		if (state->replacement.data == NULL)
			state->replacement =
				gv_string_copy(arena, gv_string_detoast(gv_call_fixed(call, 2)));
		state->with_captures = names_capture(state->replacement);
	}
	if (options_arg >= call->nargs ||
		read_options(gv_string_detoast(gv_call_fixed(call, options_arg)), variant & REPLACES,
					 &flags, &state->global))
	{
		regex_t *compiled = RE_compile_and_cache(DatumGetTextPP(gv_call_fixed(call, 1)),
												 flags | (state->with_captures ? 0 : REG_NOSUB),
												 gv_call_site(call->source).collation);
		GvRegex *regex =
			gv_regex_tabulate(compiled, with_parts, state->max_cells, arena, &program->budget);

		if (regex != NULL)
			state->regex = regex;
		if (regex == NULL || (with_parts && regex->whole == NULL))
			schedule_retry(state);
	}
	MemoryContextSwitchTo(outer);
}

/* Returns NULL to leave a row to the real function. */
static inline const GvRegex *
get_tables(GvCall *call)
{
	GvRegexState *state = call->state;

	if (unlikely(state->rows_left >= 0) && state->rows_left-- == 0)
		make_tables(call, state);
	return state->regex;
}

static inline bool
test_match(GvCall *call, int row, GvString string, Datum *result)
{
	const GvRegex *regex = get_tables(call);
	GvMatcher matcher;

	if (regex == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	bool done = gv_matcher_begin(&matcher, regex, string);

	*result = BoolGetDatum(done &&
						   gv_matcher_search(&matcher, 0) != (call->kernel->variant & NEGATED));
	gv_matcher_end(&matcher);
	return done;
}

static GvRows
select_matching(GvCall *call, GvRows rows, uint16 *buffer)
{
	return gv_select_strings(call, rows, buffer, GV_WHOLE_VALUE, test_match);
}

/* The result is the first capture, or the whole match if the pattern has none. */
static bool
extract(GvCall *call, GvMatcher *matcher, GvString string, NullableDatum *result)
{
	bool has_captures = matcher->regex->ncaptures > 0;
	const GvSpan *span = &matcher->spans[has_captures];

	*result = (NullableDatum){.isnull = true};
	if (!gv_matcher_search(matcher, 0))
		return true;
	if (!gv_matcher_locate(matcher, 0, has_captures))
		return false;
	if (span->start >= 0)
		*result = (NullableDatum){PointerGetDatum(
			cstring_to_text_with_len(string.data + span->start, span->end - span->start))};
	return true;
}

static void
append_span(StringInfo buffer, GvString string, GvSpan span)
{
	if (span.start >= 0 && span.end > span.start)
		appendBinaryStringInfo(buffer, string.data + span.start, span.end - span.start);
}

/* A backslash before anything else, or at the end, stands for itself. */
static void
append_replacement(StringInfo buffer, GvString replacement, GvString string,
				   const GvSpan *spans)
{
	for (Size i = 0; i < replacement.length; i++)
	{
		int escaped = replacement.data[i] == '\\' && i + 1 < replacement.length
						  ? replacement.data[i + 1]
						  : 0;
		bool is_span = escaped == '&' || (escaped >= '1' && escaped <= '9');

		if (is_span)
			append_span(buffer, string, spans[escaped == '&' ? 0 : escaped - '0']);
		else
			appendStringInfoCharMacro(buffer, replacement.data[i]);
		i += is_span || escaped == '\\';
	}
}

static bool
replace(GvCall *call, GvMatcher *matcher, GvString string, NullableDatum *result)
{
	const GvRegexState *state = call->state;
	StringInfoData buffer;
	int copied = 0;

	initStringInfo(&buffer);
	appendStringInfoSpaces(&buffer, VARHDRSZ);
	for (int from = 0; from <= matcher->length && gv_matcher_search(matcher, from);)
	{
		CHECK_FOR_INTERRUPTS();
		if (!gv_matcher_locate(matcher, from, state->with_captures))
			return false;
		append_span(&buffer, string, (GvSpan){copied, matcher->spans[0].start});
		append_replacement(&buffer, state->replacement, string, matcher->spans);
		from = copied = matcher->spans[0].end;
		if (!state->global)
			break;

		/* After an empty match, the search moves on by a character. */
		from += matcher->spans[0].start == copied;
		while (from < matcher->length && matcher->colors[from] == GV_COLOR_WITHIN)
			from++;
	}
	append_span(&buffer, string, (GvSpan){copied, matcher->length});
	SET_VARSIZE(buffer.data, buffer.len);
	*result = (NullableDatum){PointerGetDatum(buffer.data)};
	return true;
}

static bool
attempt_text(GvCall *call, GvString string, NullableDatum *result)
{
	const GvRegex *regex = get_tables(call);
	GvMatcher matcher;

	if (regex == NULL)
		return false;

	bool done = gv_matcher_begin(&matcher, regex, string) &&
				((call->kernel->variant & EXTRACTS) ? extract : replace)(call, &matcher, string,
																		 result);

	gv_matcher_end(&matcher);
	return done;
}

#define REGEX_KERNEL                                                                           \
	.prepare = prepare_regex, .fixed = GV_ARG(1) | GV_ARG(2) | GV_ARG(3), .bytewise = true,    \
	.detoasts = true, .cost = GV_COSTLY
#define MATCH_KERNEL REGEX_KERNEL, .select = select_matching
#define TEXT_KERNEL REGEX_KERNEL, .attempt = attempt_text

const GvCallKernel gv_regexp_kernels[] = {
	{F_TEXTREGEXEQ, MATCH_KERNEL},
	{F_TEXTREGEXNE, MATCH_KERNEL, .variant = NEGATED},
	{F_TEXTICREGEXEQ, MATCH_KERNEL, .variant = CASELESS},
	{F_TEXTICREGEXNE, MATCH_KERNEL, .variant = CASELESS | NEGATED},
	{F_BPCHARREGEXEQ, MATCH_KERNEL},
	{F_BPCHARREGEXNE, MATCH_KERNEL, .variant = NEGATED},
	{F_BPCHARICREGEXEQ, MATCH_KERNEL, .variant = CASELESS},
	{F_BPCHARICREGEXNE, MATCH_KERNEL, .variant = CASELESS | NEGATED},
	{F_REGEXP_LIKE_TEXT_TEXT, MATCH_KERNEL},
	{F_REGEXP_LIKE_TEXT_TEXT_TEXT, MATCH_KERNEL},

	{F_SUBSTRING_TEXT_TEXT, TEXT_KERNEL, .variant = EXTRACTS},
	{F_REGEXP_REPLACE_TEXT_TEXT_TEXT, TEXT_KERNEL, .variant = REPLACES},
	{F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, TEXT_KERNEL, .variant = REPLACES},
	{0},
};
