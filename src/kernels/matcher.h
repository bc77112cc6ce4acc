/*
 * matcher.h
 *		Running a regular expression's tables over a string.
 */
#ifndef GV_KERNELS_MATCHER_H
#define GV_KERNELS_MATCHER_H

#include "batch/string.h"
#include "kernels/automata.h"

/* The whole match, and \1 to \9. */
#define GV_MAX_SPANS 10

/* Longer strings' colors are allocated. */
#define GV_SHORT_SUBJECT 1024

/* Places are byte offsets. */
typedef struct GvSpan
{
	int start; /* -1 if it took no part in the match */
	int end;
} GvSpan;

typedef struct GvMatcher
{
	const GvRegex *regex;
	int length;
	uint8 *colors; /* of each byte, and from -1 to "length" */
	int64 steps_left;
	GvSpan spans[GV_MAX_SPANS];
	uint8 space[GV_SHORT_SUBJECT + 2];
} GvMatcher;

/* Returns false if the string must be left to the server.  Either way, end it. */
extern bool gv_matcher_begin(GvMatcher *matcher, const GvRegex *regex, GvString string);
extern void gv_matcher_end(GvMatcher *matcher);

/* Does a match begin at "from" or later? */
extern bool gv_matcher_search(GvMatcher *matcher, int from);

/* If so, this sets its span, and its captures' if wanted.  False if it gives up. */
extern bool gv_matcher_locate(GvMatcher *matcher, int from, bool with_captures);

#endif /* GV_KERNELS_MATCHER_H */
