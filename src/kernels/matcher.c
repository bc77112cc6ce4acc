/*
 * matcher.c
 *		Running a regular expression's tables over a string.
 *
 * Which match is taken follows the server's rules.  It is the one that begins first, and of
 * those the longest, unless the pattern is lazy.  It is then divided among the parts: the first
 * of a sequence gets the most that it can, or the least, and the first choice that fits wins.
 *
 * Some patterns make that quadratic in ways that the server avoids.  So a string gets a
 * number of steps in proportion to its length, and goes to the server when they run out.
 */
#include "postgres.h"

#include "kernels/matcher.h"

#define STEPS_PER_BYTE 16
#define FREE_STEPS 256

/* Up to here, no check for interrupts is needed within a string. */
#define MAX_SUBJECT_BYTES (4 * 1024 * 1024)

#define NO_MATCH (-1)

static inline int
color_character(uint8 *colors, uint8 color, int nbytes)
{
	colors[0] = color;
	for (int i = 1; i < nbytes; i++)
		colors[i] = GV_COLOR_WITHIN;
	return nbytes;
}

/* Fails at an unknown character.  With a branch for each size, no step waits for a load. */
static bool
color_utf8(const GvRegex *regex, const uint8 *bytes, int length, uint8 *pg_restrict colors)
{
	for (int i = 0; i < length;)
	{
		if (!IS_HIGHBIT_SET(bytes[i]))
			i += color_character(colors + i, regex->colors[bytes[i]], 1);
		else if ((bytes[i] & 0xE0) == 0xC0 && i + 1 < length)
			i += color_character(
				colors + i, regex->colors[(bytes[i] & 0x1F) << 6 | (bytes[i + 1] & 0x3F)], 2);
		else if (regex->other_color == GV_COLOR_UNKNOWN)
			return false;
		else if ((bytes[i] & 0xF0) == 0xE0 && i + 2 < length)
			i += color_character(colors + i, regex->other_color, 3);
		else if ((bytes[i] & 0xF8) == 0xF0 && i + 3 < length)
			i += color_character(colors + i, regex->other_color, 4);
		else
			return false;
	}
	return true;
}

bool
gv_matcher_begin(GvMatcher *matcher, const GvRegex *regex, GvString string)
{
	const uint8 *bytes = (const uint8 *) string.data;
	int length = (int) string.length;

	matcher->colors = matcher->space + 1;
	if (length > MAX_SUBJECT_BYTES)
		return false;
	if (length > GV_SHORT_SUBJECT)
		matcher->colors = (uint8 *) palloc(length + 2) + 1;
	matcher->regex = regex;
	matcher->length = length;
	matcher->steps_left = FREE_STEPS + (int64) length * STEPS_PER_BYTE;

	uint8 *colors = matcher->colors;

	colors[-1] = GV_COLOR_BEFORE;
	colors[length] = GV_COLOR_AFTER;
	if (!gv_string_is_ascii(string) && pg_encoding_max_length(regex->encoding) > 1)
		return regex->encoding == PG_UTF8 && color_utf8(regex, bytes, length, colors);
	for (int i = 0; i < length; i++)
		colors[i] = regex->colors[bytes[i]];
	return true;
}

void
gv_matcher_end(GvMatcher *matcher)
{
	if (matcher->colors != matcher->space + 1)
		pfree(matcher->colors - 1);
}

/* Returns the end, from "least" to "most", of the shortest or longest match from "start". */
static inline int
scan(GvMatcher *matcher, GvAutomaton automaton, int start, int least, int most, bool shortest)
{
	const uint8 *colors = matcher->colors;
	const uint16 *next = automaton.next;
	int before = start - 1;
	int end = NO_MATCH;
	int place = start;

	while (colors[before] == GV_COLOR_WITHIN)
		before--;
	for (Size state = next[automaton.start + colors[before]];
		 place <= most && state != GV_DEAD_STATE; place++)
	{
		state = next[state + colors[place]];

		const uint16 *row = next + state;

		/* These loads need not wait for each other. */
		if (state != GV_DEAD_STATE && !(shortest && row[GV_ACCEPTS]))
		{
			while (place < most && row[colors[place + 1]] == state)
				place++;
		}
		if (row[GV_ACCEPTS] && place >= least)
		{
			end = place;
			if (shortest)
				break;
		}
	}
	matcher->steps_left -= place - start + 1;
	return end;
}

bool
gv_matcher_search(GvMatcher *matcher, int from)
{
	return scan(matcher, matcher->regex->search, from, from, matcher->length, true) != NO_MATCH;
}

static int
find_end(GvMatcher *matcher, const GvRegexPart *part, int start, int least, int most)
{
	return scan(matcher, part->automaton, start, least, most, part->lazy);
}

static bool
fits(GvMatcher *matcher, const GvRegexPart *part, int start, int end)
{
	return scan(matcher, part->automaton, start, end, end, false) == end;
}

static bool divide(GvMatcher *matcher, const GvRegexPart *part, int start, int end);

static bool
divide_sequence(GvMatcher *matcher, const GvRegexPart *first, int start, int end)
{
	int least = start;
	int most = end;

	while (matcher->steps_left > 0)
	{
		int middle = find_end(matcher, first, start, least, most);

		if (middle == NO_MATCH)
			break;
		if (fits(matcher, first->sibling, middle, end))
			return divide(matcher, first, start, middle) &&
				   divide(matcher, first->sibling, middle, end);
		if (first->lazy)
			least = middle + 1;
		else
			most = middle - 1;
	}
	return false;
}

/* Sets the captures within a part that is known to match from "start" to "end". */
static bool
divide(GvMatcher *matcher, const GvRegexPart *part, int start, int end)
{
	const GvRegexPart *child = part->child;

	if (part->capture > 0 && part->capture < GV_MAX_SPANS)
		matcher->spans[part->capture] = (GvSpan){start, end};

	switch (part->kind)
	{
		case GV_REGEX_LEAF:
			return true;
		case GV_REGEX_GROUP:
			return divide(matcher, child, start, end);
		case GV_REGEX_SEQUENCE:
			return divide_sequence(matcher, child, start, end);
		case GV_REGEX_CHOICE:
			while (child != NULL && !fits(matcher, child, start, end))
				child = child->sibling;
			return child != NULL && divide(matcher, child, start, end);
		case GV_REGEX_OPTION:
			/* The server must say whether the child matches an empty string. */
			if (start == end)
				return !fits(matcher, child, start, end);
			return divide(matcher, child, start, end);
		case GV_REGEX_OTHER:
			break;
	}
	return false;
}

bool
gv_matcher_locate(GvMatcher *matcher, int from, bool with_captures)
{
	const GvRegexPart *whole = matcher->regex->whole;

	for (int start = from; whole != NULL && start <= matcher->length && matcher->steps_left > 0;
		 start++)
	{
		int end = matcher->colors[start] == GV_COLOR_WITHIN
					  ? NO_MATCH
					  : find_end(matcher, whole, start, start, matcher->length);

		if (end == NO_MATCH)
			continue;
		matcher->spans[0] = (GvSpan){start, end};
		for (int i = 1; i < GV_MAX_SPANS; i++)
			matcher->spans[i].start = -1;
		return !with_captures || divide(matcher, whole, start, end);
	}
	return false;
}
