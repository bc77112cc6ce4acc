/*
 * automata.c
 *		A regular expression that the server has compiled, as tables.
 *
 * The server's compiler settles what a pattern means under its flags and collation, and
 * leaves a tree of nondeterministic automata.  Its engine makes them deterministic as it
 * goes, and afresh for each string, which is most of the cost for short ones.  We do that
 * once, by the subset construction.  This is the only file that knows the compiled form.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "regex/regguts.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "kernels/automata.h"

/* These keep the work for one pattern near a millisecond, and its tables near 128 kB. */
#define MAX_NFA_STATES 512
#define MAX_STATES 1024
#define MAX_PARTS 64

#define NSLOTS (2 * MAX_STATES)

StaticAssertDecl(MAX_SIMPLE_CHR + 1 >= GV_MAPPED_CHARACTERS,
				 "the server maps too few characters");

/* Some of a nondeterministic automaton's states. */
typedef struct GvStateSet
{
	uint64 words[MAX_NFA_STATES / 64];
} GvStateSet;

typedef struct GvTabulator
{
	const struct colormap *colormap;
	int ncolors; /* ours included */
	GvArena *arena;
	GvBudget *budget;
	int cells_left;
	int parts_left;

	/* The automaton in the making. */
	int nstates;
	GvStateSet sets[MAX_STATES];
	int16 slots[NSLOTS]; /* a hash table of states, or -1 */
	GvStateSet targets[PG_UINT8_MAX + 1];
	uint16 cells[GV_REGEX_MAX_CELLS];
} GvTabulator;

static inline void
add_member(GvStateSet *set, int member)
{
	set->words[member / 64] |= UINT64CONST(1) << (member % 64);
}

static inline bool
has_member(const GvStateSet *set, int member)
{
	return (set->words[member / 64] >> (member % 64)) & 1;
}

static void *
allocate(GvTabulator *tabulator, Size size)
{
	if (!gv_arena_reserve(tabulator->arena, size + MAXIMUM_ALIGNOF, tabulator->budget))
		return NULL;
	return memset(gv_arena_alloc(tabulator->arena, size, MAXIMUM_ALIGNOF), 0, size);
}

/* Returns the number of the state for a set, or -1 if there is no room for another. */
static int
find_state(GvTabulator *tabulator, const GvStateSet *set)
{
	uint64 slot = gv_hash_bytes((const char *) set, sizeof(GvStateSet)) % NSLOTS;

	for (; tabulator->slots[slot] >= 0; slot = (slot + 1) % NSLOTS)
	{
		if (memcmp(&tabulator->sets[tabulator->slots[slot]], set, sizeof(GvStateSet)) == 0)
			return tabulator->slots[slot];
	}
	if (tabulator->nstates == MAX_STATES ||
		(tabulator->nstates + 1) * tabulator->ncolors > tabulator->cells_left)
		return -1;
	tabulator->sets[tabulator->nstates] = *set;
	return tabulator->slots[slot] = (int16) tabulator->nstates++;
}

/* Finds where each color leads from a set of states. */
static void
find_targets(GvTabulator *tabulator, const struct cnfa *nfa, const GvStateSet *from)
{
	GvStateSet *targets = tabulator->targets;
	GvStateSet by_any = {0};

	memset(targets, 0, tabulator->ncolors * sizeof(GvStateSet));
	for (int state = 0; state < nfa->nstates; state++)
	{
		if (!has_member(from, state))
			continue;
		if (state != nfa->post)
			add_member(&targets[GV_COLOR_WITHIN], state);
		for (const struct carc *arc = nfa->states[state]; arc->co != COLORLESS; arc++)
			add_member(arc->co == RAINBOW ? &by_any : &targets[GV_FIRST_COLOR + arc->co],
					   arc->to);
	}

	/* The string's own ends have the second color of each pair. */
	targets[GV_COLOR_BEFORE] = targets[GV_FIRST_COLOR + nfa->bos[1]];
	targets[GV_COLOR_AFTER] = targets[GV_FIRST_COLOR + nfa->eos[1]];
	for (int c = GV_FIRST_COLOR; c < tabulator->ncolors; c++)
	{
		bool is_real =
			!(tabulator->colormap->cd[c - GV_FIRST_COLOR].flags & (PSEUDO | FREECOL));

		for (int w = 0; w < lengthof(by_any.words); w++)
			targets[c].words[w] = is_real ? targets[c].words[w] | by_any.words[w] : 0;
	}
}

/* If it "stops", the automaton is of no use once it has accepted. */
static bool
tabulate(GvTabulator *tabulator, const struct cnfa *nfa, bool stops, GvAutomaton *automaton)
{
	int ncolors = tabulator->ncolors;
	GvStateSet start = {0};
	GvStateSet accepted = {0};

	if (NULLCNFA(*nfa) || nfa->nstates > MAX_NFA_STATES)
		return false;
	add_member(&start, nfa->pre);
	add_member(&accepted, nfa->post);
	memset(tabulator->slots, -1, sizeof(tabulator->slots));
	tabulator->nstates = 0;
	if (find_state(tabulator, &(GvStateSet){0}) != GV_DEAD_STATE ||
		find_state(tabulator, &start) < 0)
		return false;

	for (int state = 0; state < tabulator->nstates; state++)
	{
		uint16 *row = &tabulator->cells[(Size) state * ncolors];

		CHECK_FOR_INTERRUPTS();
		find_targets(tabulator, nfa, &tabulator->sets[state]);
		for (int c = 0; c < ncolors; c++)
		{
			const GvStateSet *target = &tabulator->targets[c];
			int next = find_state(tabulator,
								  stops && has_member(target, nfa->post) ? &accepted : target);

			if (next < 0)
				return false;
			row[c] = (uint16) (next * ncolors);
		}
		row[GV_ACCEPTS] = has_member(&tabulator->sets[state], nfa->post);
	}

	int ncells = tabulator->nstates * ncolors;
	uint16 *cells = allocate(tabulator, ncells * sizeof(uint16));

	if (cells == NULL)
		return false;
	*automaton = (GvAutomaton){memcpy(cells, tabulator->cells, ncells * sizeof(uint16)),
							   (uint16) ncolors};
	tabulator->cells_left -= ncells;
	return true;
}

static GvRegexKind
kind_of(const struct subre *node)
{
	switch (node->op)
	{
		case '=':
			return GV_REGEX_LEAF;
		case '(':
			return GV_REGEX_GROUP;
		case '.':
			return GV_REGEX_SEQUENCE;
		case '|':
			return GV_REGEX_CHOICE;
		case '*':
			return node->min == 0 && node->max == 1 ? GV_REGEX_OPTION : GV_REGEX_OTHER;
		default:
			return GV_REGEX_OTHER;
	}
}

static GvRegexPart *
tabulate_part(GvTabulator *tabulator, const struct subre *node)
{
	GvRegexPart *part =
		tabulator->parts_left-- > 0 ? allocate(tabulator, sizeof(GvRegexPart)) : NULL;

	if (part == NULL || !tabulate(tabulator, &node->cnfa, false, &part->automaton))
		return NULL;
	part->kind = kind_of(node);
	part->lazy = (node->flags & SHORTER) != 0;
	part->capture = node->capno;
	if (part->kind == GV_REGEX_OTHER)
		return part;

	GvRegexPart **link = &part->child;

	for (const struct subre *child = node->child; child != NULL; child = child->sibling)
	{
		*link = tabulate_part(tabulator, child);
		if (*link == NULL)
			return NULL;
		link = &(*link)->sibling;
	}
	return part;
}

static void
copy_colors(GvRegex *regex, const struct colormap *colormap)
{
	bool others_alike = colormap->hiarrayrows == 1 && colormap->hiarraycols == 1;

	for (int c = 0; c < GV_MAPPED_CHARACTERS; c++)
		regex->colors[c] = (uint8) (GV_FIRST_COLOR + colormap->locolormap[c]);
	regex->other_color = others_alike && MAX_SIMPLE_CHR + 1 == GV_MAPPED_CHARACTERS
							 ? (uint8) (GV_FIRST_COLOR + colormap->hicolormap[0])
							 : GV_COLOR_UNKNOWN;
}

static GvRegex *
tabulate_regex(GvTabulator *tabulator, const struct guts *guts, bool with_parts)
{
	GvRegex *regex = allocate(tabulator, sizeof(GvRegex));

	if (regex == NULL || !tabulate(tabulator, &guts->search, true, &regex->search))
		return NULL;
	regex->whole = with_parts ? tabulate_part(tabulator, guts->tree) : NULL;
	regex->ncaptures = (int) guts->nsub;
	regex->encoding = GetDatabaseEncoding();
	copy_colors(regex, &guts->cmap);
	return regex;
}

GvRegex *
gv_regex_tabulate(regex_t *compiled, bool with_parts, int max_cells, GvArena *arena,
				  GvBudget *budget)
{
	const struct guts *guts = (const struct guts *) compiled->re_guts;

	if ((compiled->re_info & (REG_ULOOKAROUND | REG_UBACKREF | REG_UIMPOSSIBLE)) != 0 ||
		GV_FIRST_COLOR + guts->cmap.max > PG_UINT8_MAX)
		return NULL;

	/* Most of this is never touched, and it is gone too soon to concern the budget. */
	GvTabulator *tabulator = MemoryContextAlloc(CurTransactionContext, sizeof(GvTabulator));

	tabulator->colormap = &guts->cmap;
	tabulator->ncolors = GV_FIRST_COLOR + (int) guts->cmap.max + 1;
	tabulator->arena = arena;
	tabulator->budget = budget;
	tabulator->cells_left = max_cells;
	tabulator->parts_left = MAX_PARTS;

	GvRegex *regex = tabulate_regex(tabulator, guts, with_parts);

	pfree(tabulator);
	return regex;
}
