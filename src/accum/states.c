/*
 * states.c
 *		The records of all groups, and the way of a batch into them.
 *
 * A new record is a copy of one that holds each kernel's identity.  Most of the
 * server's states start as NULL instead, and a flag for that would double an
 * 8-byte state, so a bitmap beside the records tells which groups have had a
 * row.  Once every group has, there is nothing to mark, and a batch that adds no
 * group does not touch the bitmap.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/memutils.h"

#include "accum/ordered.h"
#include "accum/records.h"
#include "accum/registry.h"
#include "accum/shelf.h"
#include "base/prefetch.h"
#include "batch/decimal.h"

/* A segment of the bitmaps has this many times fewer elements than one of the records. */
#define BITMAP_SEGMENT_DIVISOR 16

/* Child contexts are added up again once the new ones have this fraction of their size. */
#define REMEASURE_DIVISOR 2

/* The most that a generic state takes, if the planner has found it to be bounded. */
#define NUMERIC_STATE_BYTES 512
#define OTHER_STATE_BYTES 64

static void
init_transition(GvStates *states, int transno, const GvChoice *choice, Size *width,
				int *nbitmaps)
{
	AggStatePerTrans pertrans = &states->common.aggstate->pertrans[transno];
	const GvAggKernel *kernel = choice->kernel;
	bool skips_nulls = kernel != &gv_generic_accumulator || pertrans->transfn.fn_strict;
	bool needs_bitmap = kernel->transition_value == NULL && pertrans->initValueIsNull &&
						!choice->traits.collects;

	states->transitions[transno] = (GvTransition){
		.acc = {.kernel = kernel,
				.common = &states->common,
				.pertrans = pertrans,
				.offset = *width,
				.text_order = choice->text_order},
		.update = kernel->lean_update != NULL ? kernel->lean_update : kernel->update,
		.unbounded = choice->unbounded,
		.strict_args = skips_nulls ? pertrans->numTransInputs : 0,
		.bitmap = needs_bitmap ? (*nbitmaps)++ : GV_NO_BITMAP,
	};
	*width += kernel->size;
}

static GvFinalizer
finalizer_for(GvStates *states, AggStatePerAgg peragg)
{
	GvTransition *transition = &states->transitions[peragg->transno];
	const GvAggKernel *kernel = transition->acc.kernel;
	GvFinalizer finalizer = {.transition = transition, .peragg = peragg};

	/* A plan that skips the final step has no final function here. */
	if (!OidIsValid(peragg->finalfn_oid))
	{
		finalizer.verbatim = kernel->transition_value == NULL;
		return finalizer;
	}
	for (int i = 0; i < lengthof(kernel->shortcuts); i++)
	{
		if (kernel->shortcuts[i].finalfn == peragg->finalfn_oid)
			finalizer.shortcut = kernel->shortcuts[i].result;
	}
	return finalizer;
}

static void
init_collecting(GvTransition *transition, const GvOrdered *ordered, GvSortSpace *space)
{
	transition->acc.ordered = ordered;
	transition->acc.sorter = gv_sorter_create(ordered->format, space);
	transition->strict_args = ordered->strict_args;
}

static void
init_interleaving(GvStates *states, GvTransition *transition)
{
	int nargs = transition->acc.pertrans->numTransInputs;

	transition->pending = palloc0(offsetof(GvPending, args) + nargs * sizeof(GvColumn *));
	transition->pending->buffer = palloc(states->capacity * sizeof(uint16));
	states->interleaved = lappend(states->interleaved, transition);
}

GvStates *
gv_states_create(const GvStatesSpec *spec, GvArena *arena, int capacity, GvCounters *counters,
				 GvSortSpace *sort_space)
{
	AggState *aggstate = spec->aggstate;
	GvStates *states = palloc0(sizeof(GvStates));
	Size width = 0;
	int nbitmaps = 0;

	states->common.aggstate = aggstate;
	states->common.counters = counters;
	states->capacity = capacity;
	if (aggstate->numtrans == 0)
		return states;

	states->ntransitions = aggstate->numtrans;
	states->transitions = palloc(states->ntransitions * sizeof(GvTransition));
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		const GvChoice *choice = &spec->choices[transno];

		init_transition(states, transno, choice, &width, &nbitmaps);
		if (choice->ordered != NULL)
			init_collecting(&states->transitions[transno], choice->ordered, sort_space);
		if (choice->is_volatile && spec->nvolatile > 1)
			init_interleaving(states, &states->transitions[transno]);
	}

	states->nfinalizers = aggstate->numaggs;
	states->finalizers = palloc(states->nfinalizers * sizeof(GvFinalizer));
	for (int aggno = 0; aggno < states->nfinalizers; aggno++)
	{
		GvFinalizer finalizer = finalizer_for(states, &aggstate->peragg[aggno]);

		/* One aggregate that reads the whole state rules out the lean update. */
		if (finalizer.shortcut == NULL)
			finalizer.transition->update = finalizer.transition->acc.kernel->update;
		states->finalizers[aggno] = finalizer;
	}

	states->initial_record = palloc0(width);
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		const GvAccumulator *acc = &states->transitions[transno].acc;

		states->initial_record[acc->offset / sizeof(Datum)] = acc->kernel->identity;
	}

	gv_array_init(&states->records, arena, width, capacity);
	if (nbitmaps > 0)
		gv_array_init(&states->filled, arena, nbitmaps * sizeof(uint64),
					  Max(capacity / BITMAP_SEGMENT_DIVISOR, 1));
	states->common.records = palloc(capacity * sizeof(char *));
	states->selection = palloc(capacity * sizeof(uint16));
	return states;
}

Size
gv_states_confine(GvStates *states, GvShelfSpace *space, GvBudget *budget)
{
	Size bytes = 0;

	states->common.shelf = gv_shelf_create(space, budget);
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		const GvAccumulator *acc = &states->transitions[transno].acc;
		AggStatePerTrans pertrans = acc->pertrans;

		if (acc->kernel != &gv_generic_accumulator ||
			(pertrans->transtypeByVal && pertrans->aggtranstype != INTERNALOID))
			continue;
		bytes += list_member_oid(pertrans->aggref->aggargtypes, NUMERICOID)
					 ? NUMERIC_STATE_BYTES
					 : OTHER_STATE_BYTES;
	}
	return bytes;
}

bool
gv_states_shelved(const GvStates *states)
{
	return states->common.shelf != NULL && !gv_shelf_is_empty(states->common.shelf);
}

void
gv_states_reset(GvStates *states)
{
	if (states->common.shelf != NULL)
		gv_shelf_reset(states->common.shelf);
	if (states->common.aggcontext != NULL)
		ReScanExprContext(states->common.aggcontext);
	if (states->common.group_context != NULL)
		ReScanExprContext(states->common.group_context);

	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		states->transitions[transno].nfilled = 0;
		states->transitions[transno].acc.may_fail = false;
		if (states->transitions[transno].acc.sorter != NULL)
			gv_sorter_reset(states->transitions[transno].acc.sorter);
	}
	gv_array_reset(&states->records);
	gv_array_reset(&states->filled);
	states->common.only_record = NULL;
	states->common.ngroups = 0;
	states->measured_bytes = states->unmeasured_bytes = 0;
	states->newest_child = NULL;
	states->rows_since_measured = 0;
}

static void
free_context(AggState *aggstate, ExprContext **context)
{
	if (*context == NULL)
		return;

	if (aggstate->curaggcontext == *context)
		aggstate->curaggcontext = aggstate->aggcontexts[0];
	FreeExprContext(*context, true);
	*context = NULL;
}

void
gv_states_destroy(GvStates *states)
{
	GvCommon *common = &states->common;

	gv_states_reset(states);
	free_context(common->aggstate, &common->aggcontext);
	free_context(common->aggstate, &common->group_context);
}

bool
gv_states_spilled(const GvStates *states)
{
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		const GvSorter *sorter = states->transitions[transno].acc.sorter;

		if (sorter != NULL && gv_sorter_has_spilled(sorter))
			return true;
	}
	return false;
}

static uint32
words_for(uint32 ngroups)
{
	return ((uint64) ngroups + GV_GROUPS_PER_WORD - 1) / GV_GROUPS_PER_WORD;
}

Size
gv_states_bytes_needed(const GvStates *states, uint32 ngroups)
{
	Size bytes = 0;

	if (states->records.width > 0)
		bytes += gv_array_bytes_needed(&states->records, ngroups);
	if (states->filled.width > 0)
		bytes += gv_array_bytes_needed(&states->filled, words_for(ngroups));
	return bytes;
}

static void
extend_records(GvStates *states, uint32 ngroups)
{
	gv_array_extend(&states->records, ngroups);

	const GvArray records = states->records;
	uint32 first = states->common.ngroups;

	/* Word by word, since a memcpy of unknown length for each short record costs more. */
	for (Size word = 0; word < records.width / sizeof(Datum); word++)
	{
		Datum initial = states->initial_record[word];

		for (uint32 group = first; group < ngroups; group++)
			((Datum *) gv_array_at(&records, group))[word] = initial;
	}
}

static void
extend_bitmaps(GvStates *states, uint32 ngroups)
{
	gv_array_extend(&states->filled, words_for(ngroups));
	for (uint32 word = words_for(states->common.ngroups); word < words_for(ngroups); word++)
		memset(gv_array_at(&states->filled, word), 0, states->filled.width);
}

void
gv_states_extend(GvStates *states, uint32 ngroups)
{
	if (ngroups <= states->common.ngroups)
		return;

	if (states->records.width > 0)
		extend_records(states, ngroups);
	if (states->filled.width > 0)
		extend_bitmaps(states, ngroups);
	states->common.ngroups = ngroups;
}

/*
 * Some aggregates make a child context for each group, and adding those up for
 * every new group would take quadratic time.  So new children are measured alone, as
 * they appear at the head of the list.  All are measured only when the new ones
 * have become a good part of the whole, or after about as many rows as there are
 * groups, which may have made the old ones grow.
 */
Size
gv_states_outside_bytes(GvStates *states)
{
	if (states->common.aggcontext == NULL)
		return 0;

	MemoryContext memory = states->common.aggcontext->ecxt_per_tuple_memory;
	Size own_bytes = MemoryContextMemAllocated(memory, false);

	if (memory->firstchild == NULL)
		return own_bytes;

	/* A new group has at most a child for each state, as a rule. */
	MemoryContext child = memory->firstchild;

	for (int n = 0; n < states->ntransitions && child != NULL && child != states->newest_child;
		 n++)
	{
		states->unmeasured_bytes += MemoryContextMemAllocated(child, true);
		child = child->nextchild;
	}
	states->newest_child = memory->firstchild;

	if (states->unmeasured_bytes > states->measured_bytes / REMEASURE_DIVISOR ||
		states->rows_since_measured > states->common.ngroups / 2)
	{
		states->measured_bytes = MemoryContextMemAllocated(memory, true) - own_bytes;
		states->unmeasured_bytes = 0;
		states->rows_since_measured = 0;
		states->common.counters->of[GV_GROUPS_MEASURED] += states->common.ngroups;
	}
	return own_bytes + states->measured_bytes + states->unmeasured_bytes;
}

/* Points rows at the one group, for later batches too.  A rescan may have very few. */
static void
locate_only_group(GvStates *states, int nrows)
{
	GvCommon *common = &states->common;

	if (common->only_record == NULL)
	{
		common->only_record = gv_array_at(&states->records, 0);
		states->npointed = 0;
	}
	for (int row = states->npointed; row < nrows; row++)
		common->records[row] = common->only_record;
	states->npointed = Max(states->npointed, nrows);
}

static pg_attribute_always_inline void
locate_rows(GvStates *states, const uint32 *ids, GvRows rows, bool dense, bool one_segment)
{
	const GvArray array = states->records;
	char *first_segment = array.segments[0];
	char **records = states->common.records;

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
	{
		int row = dense ? i : rows.index[i];

		records[row] = one_segment ? first_segment + (Size) ids[row] * array.width
								   : gv_array_at(&array, ids[row]);
	}
}

static void
locate_and_prefetch(GvStates *states, const uint32 *ids, GvRows rows)
{
	const GvArray array = states->records;
	char **records = states->common.records;
	Size last_word = array.width - sizeof(Datum);

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		char *record = gv_array_at(&array, ids[row]);

		records[row] = record;
		for (Size offset = 0; offset < last_word; offset += GV_CACHE_LINE_BYTES)
			gv_prefetch_far(record + offset);
		gv_prefetch_far(record + last_word);
	}
}

void
gv_states_locate(GvStates *states, const uint32 *ids, GvRows rows)
{
	if (states->ntransitions == 0 || rows.count == 0)
		return;

	states->common.ids = ids;
	states->rows_since_measured += rows.count;
	if (states->common.ngroups == 1)
	{
		locate_only_group(states, rows.index[rows.count - 1] + 1);
		return;
	}

	states->common.only_record = NULL;
	if ((Size) states->common.ngroups * states->records.width > GV_CACHED_BYTES)
		locate_and_prefetch(states, ids, rows);
	else if (states->records.nsegments > 1)
		locate_rows(states, ids, rows, false, false);
	else if (gv_rows_dense(rows))
		locate_rows(states, ids, rows, true, true);
	else
		locate_rows(states, ids, rows, false, true);
}

static void
mark_filled(GvStates *states, GvTransition *transition, GvRows rows)
{
	const GvArray filled = states->filled;
	const uint32 *ids = states->common.ids;
	int bitmap = transition->bitmap;
	uint32 nfilled = transition->nfilled;

	if (states->common.only_record != NULL)
	{
		*gv_filled_word(&filled, bitmap, 0) |= gv_filled_bit(0);
		transition->nfilled = 1;
		return;
	}

	for (int i = 0; i < rows.count; i++)
	{
		uint32 group = ids[rows.index[i]];
		uint64 *word = gv_filled_word(&filled, bitmap, group);

		nfilled += (*word & gv_filled_bit(group)) == 0;
		*word |= gv_filled_bit(group);
	}
	transition->nfilled = nfilled;
}

/* Runs an update or a merge on the rows that have no NULL in the first "nstrict" columns. */
static void
advance(GvStates *states, GvTransition *transition, GvAdvance method,
		const GvColumn *const *args, int nstrict, GvRows rows)
{
	for (int arg = 0; arg < nstrict && rows.count > 0; arg++)
		rows = gv_rows_not_null(rows, args[arg], states->selection);
	if (rows.count == 0)
		return;

	if (transition->bitmap != GV_NO_BITMAP && transition->nfilled < states->common.ngroups)
		mark_filled(states, transition, rows);
	method(&transition->acc, args, rows);
}

bool
gv_states_may_swell(const GvStates *states, int transno, const GvColumn *const *args,
					GvRows rows)
{
	const GvTransition *transition = &states->transitions[transno];

	/* Those that are interleaved must stay together, whichever of them swells. */
	if (transition->unbounded || transition->pending != NULL)
		return true;
	if (!transition->acc.kernel->decimal_args || args[0]->scale != GV_DECIMAL_MIXED)
		return false;

	/* A sum of two numerics of a few bytes each may have 100,000 digits. */
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (args[0]->scales[row] == GV_DECIMAL_BOXED && !gv_column_is_null(args[0], row))
			return true;
	}
	return false;
}

void
gv_states_update(GvStates *states, int transno, const GvColumn *const *args, GvRows rows)
{
	GvTransition *transition = &states->transitions[transno];
	GvPending *pending = transition->pending;

	if (likely(pending == NULL))
	{
		advance(states, transition, transition->update, args, transition->strict_args, rows);
		return;
	}
	memcpy(pending->args, args, transition->acc.pertrans->numTransInputs * sizeof(GvColumn *));
	memcpy(pending->buffer, rows.index, rows.count * sizeof(uint16));
	pending->rows = (GvRows){pending->buffer, rows.count};
}

/* Of the transitions that wait for the earliest row, the first; or NULL. */
static GvTransition *
next_in_turn(const GvStates *states)
{
	GvTransition *next = NULL;
	ListCell *cell;

	foreach(cell, states->interleaved)
	{
		GvTransition *transition = lfirst(cell);
		GvRows rows = transition->pending->rows;

		if (rows.count > 0 && (next == NULL || rows.index[0] < next->pending->rows.index[0]))
			next = transition;
	}
	return next;
}

void
gv_states_end_updates(GvStates *states)
{
	for (GvTransition *transition; (transition = next_in_turn(states)) != NULL;)
	{
		GvPending *pending = transition->pending;

		advance(states, transition, transition->update, pending->args, transition->strict_args,
				(GvRows){pending->rows.index, 1});
		pending->rows = (GvRows){pending->rows.index + 1, pending->rows.count - 1};
	}
}

void
gv_states_merge(GvStates *states, const GvColumn *const *columns, GvRows rows)
{
	for (int transno = 0; transno < states->ntransitions; transno++)
	{
		GvTransition *transition = &states->transitions[transno];

		Assert(transition->acc.kernel->merge != NULL);
		advance(states, transition, transition->acc.kernel->merge, &columns[transno], 1, rows);
	}
}
