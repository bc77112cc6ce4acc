/*
 * automata.h
 *		A regular expression that the server has compiled, as tables.
 */
#ifndef GV_KERNELS_AUTOMATA_H
#define GV_KERNELS_AUTOMATA_H

#include "regex/regex.h"

#include "memory/arena.h"

/*
 * Characters that a pattern treats alike have one color.  The first few are ours: they stand
 * before and after a string, and for the bytes of a character after its first.
 */
#define GV_COLOR_BEFORE 0
#define GV_COLOR_AFTER 1
#define GV_COLOR_WITHIN 2
#define GV_COLOR_UNKNOWN 3
#define GV_FIRST_COLOR 4

/* The characters that UTF-8 writes in up to two bytes. */
#define GV_MAPPED_CHARACTERS 0x800

/*
 * A deterministic automaton.  A state is the offset of its row, which has the next state for
 * each color.  It reads the character before a match, the match, and the character after, so
 * it can test "^" or a word's end like anything else.  Only then does it accept.
 */
typedef struct GvAutomaton
{
	const uint16 *next;
	uint16 start;
} GvAutomaton;

#define GV_DEAD_STATE 0

/* No string is read with the unknown color, so its column tells which states accept. */
#define GV_ACCEPTS GV_COLOR_UNKNOWN

typedef enum GvRegexKind
{
	GV_REGEX_LEAF,
	GV_REGEX_GROUP,	   /* its child */
	GV_REGEX_SEQUENCE, /* its two children */
	GV_REGEX_CHOICE,   /* one of its children */
	GV_REGEX_OPTION,   /* its child, or nothing */
	GV_REGEX_OTHER,	   /* whose match only the server can take apart */
} GvRegexKind;

/* A part of the pattern.  It has children only if they capture, or differ in greed. */
typedef struct GvRegexPart
{
	GvRegexKind kind;
	bool lazy;	 /* prefers the shortest match */
	int capture; /* or 0 */
	GvAutomaton automaton;
	struct GvRegexPart *child;
	struct GvRegexPart *sibling;
} GvRegexPart;

typedef struct GvRegex
{
	GvAutomaton search; /* accepts at the end of the first match, wherever that began */
	GvRegexPart *whole; /* NULL unless asked for, or if it is too large */
	int ncaptures;
	int encoding;
	uint8 other_color; /* of characters beyond the map */
	uint8 colors[GV_MAPPED_CHARACTERS];
} GvRegex;

/* A cell is one state's entry for one color.  The time to make tables goes by their number. */
#define GV_REGEX_MAX_CELLS PG_UINT16_MAX

/*
 * Returns NULL if the pattern looks around or refers back, or if its tables would be too large.
 */
extern GvRegex *gv_regex_tabulate(regex_t *compiled, bool with_parts, int max_cells,
								  GvArena *arena, GvBudget *budget);

#endif /* GV_KERNELS_AUTOMATA_H */
