/*
 * join.c
 *		A hash join of two streams of batches.
 *
 * The join is a series of passes.  Each loads as many inner rows as its limit allows
 * into a table, and runs its outer rows past that:
 *
 * UNBUILT			No inner row has been read.
 * NEEDS_OUTER		The next outer batch is read, and its keys are looked up.
 * MATCHING			Its rows are paired with the records that have their keys, a
 *					batch of pairs at a time.  The caller says which really match.
 * FILLING_OUTER	Its rows that found no match are returned, if the join keeps them.
 * FILLING_INNER	After the last batch, likewise the records that found none.
 * NEEDS_PASS		The table is dropped, and one is made for the next pass.
 * DONE				If the first table held every inner row, it stays for a rescan.
 *
 * Usually there is one pass.  But inner rows that do not fit go to hash partitions
 * on tape, and leave their hashes in a Bloom filter.  An outer row first meets the
 * table all the same.  Then, if the filter says that it may have more matches and it
 * wants them, it follows to its partition, noting whether it has had one.  It counts
 * as unmatched only in a pass that does not send it on.  Each partition is a pass of
 * its own, and may spill in turn.
 *
 * Every pass is done with a tableful of inner rows, so even a single key that is far
 * larger than memory gets through.  Once a partition is down to one hash, its inner
 * rows are not written again: each pass takes the next tableful from the same tape.
 *
 * Under Parallel Hash the first pass is shared, and may lead to one more state:
 *
 * DEALING			The table overflowed, so both sides go to the exchange; see shared.c.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "join/passes.h"
#include "join/shared.h"

/* The part of the limit that spilling may take. */
#define ALLOWANCE_DIVISOR 8

/* Only an outer row that goes on after a match, and is kept without one, needs to say so. */
static GvLayout
stored_outer_layout(const GvJoinSpec *spec)
{
	GvLayout layout = spec->layouts[GV_OUTER];

	if (!spec->fills[GV_OUTER] || spec->first_match[GV_OUTER])
		return layout;

	GvColumnType *types = palloc((layout.ncolumns + 1) * sizeof(GvColumnType));

	memcpy(types, layout.types, layout.ncolumns * sizeof(GvColumnType));
	types[layout.ncolumns] = (GvColumnType){sizeof(bool), .byval = true};
	return (GvLayout){layout.ncolumns + 1, types};
}

GvJoin *
gv_join_create(const GvJoinSpec *spec, EState *estate)
{
	GvJoin *join = palloc(sizeof(GvJoin));
	MemoryContext context = estate->es_query_cxt;

	*join = (GvJoin){
		.spec = *spec,
		.format = gv_record_format(spec->layouts[GV_INNER]),
		.stored = {stored_outer_layout(spec), spec->layouts[GV_INNER]},
		.context = context,
		.spill = {{context}, {context}, join->stored, spec->limit / ALLOWANCE_DIVISOR},
		.estate = estate,
	};
	return join;
}

void
gv_join_open(GvJoin *join)
{
	int capacity = join->spec.capacity;
	GvProbeDepth depth = GV_PROBE_ALL;

	if (join->spec.first_match[GV_OUTER])
		depth = join->spec.condition_may_fail ? GV_PROBE_ONE : GV_PROBE_GROWING;

	join->working = CurrentMemoryContext;
	join->probe = gv_probe_create(depth, capacity);
	join->hashes = palloc(capacity * sizeof(uint64));
	join->unloaded_buffer = palloc(capacity * sizeof(uint16));
	join->unmatched_buffer = palloc(capacity * sizeof(uint16));
	join->readers[GV_OUTER] = join->readers[GV_INNER] = NULL;
	join->matched = NULL;
}

static bool
is_shared(const GvJoinTable *table)
{
	return table->store.area != NULL;
}

static void
end_probing(GvJoin *join)
{
	if (is_shared(join->table) && !gv_join_shared_leave(join))
	{
		gv_join_drop_table(join);
		join->state = GV_JOIN_DONE;
		return;
	}
	join->fill = (GvStoreScan){join->spec.fills[GV_INNER] ? join->table->store.all : NIL};
	join->state = GV_JOIN_FILLING_INNER;
}

/* Is there no inner row, and no use for the outer ones then? */
static bool
is_pointless(const GvJoin *join)
{
	return join->table->header->summary.nrows == 0 && !join->spec.fills[GV_OUTER];
}

void
gv_join_build(GvJoin *join)
{
	Assert(join->state == GV_JOIN_UNBUILT);
	join->pass_rows = join->spec.expected_rows;
	join->state = GV_JOIN_NEEDS_OUTER;
	if (join->shared != NULL)
		join->state = gv_join_shared_build(join);
	else
		gv_join_build_private(join);

	if (join->state == GV_JOIN_NEEDS_OUTER && is_pointless(join))
		end_probing(join);
}

static void
next_outer_batch(GvJoin *join)
{
	GvProbe *probe = join->probe;

	join->nouter = gv_join_read(join, GV_OUTER);
	if (join->nouter == 0)
	{
		end_probing(join);
		return;
	}
	gv_probe_start(probe, join->table, join->columns[GV_OUTER], join->nouter);
	join->saw_outer_key |= probe->present.count > 0 || join->spec.fills[GV_OUTER];
	join->state = GV_JOIN_MATCHING;
}

/* Sends on the outer rows that may match in a later pass, and returns them. */
static GvRows
forward_outer_rows(GvJoin *join, uint16 *buffer)
{
	GvProbe *probe = join->probe;
	GvRows rows = probe->present;
	const GvColumn **columns = palloc(join->stored[GV_OUTER].ncolumns * sizeof(GvColumn *));

	if (join->spec.first_match[GV_OUTER])
		rows = gv_rows_where(rows, probe->matched, false, buffer);
	if (join->table->header->direct)
		gv_join_keys_hash(join->spec.keys, GV_OUTER, probe->columns, rows, probe->hashes);
	rows = gv_join_spill_select(&join->spill, rows, probe->hashes, buffer);

	gv_join_stored_outer(join, probe->matched, columns);
	gv_join_spill_write(&join->spill, GV_OUTER, columns, rows, probe->hashes);
	join->spec.counters->of[GV_JOIN_ROWS_SPILLED] += rows.count;
	pfree(columns);
	return rows;
}

static void
end_outer_batch(GvJoin *join)
{
	int ncolumns = join->spec.layouts[GV_OUTER].ncolumns;
	bool *settled = join->probe->matched;
	uint16 buffer[GV_MAX_BATCH_ROWS];

	if (join->level > 0 && join->stored[GV_OUTER].ncolumns > ncolumns)
	{
		for (int row = 0; row < join->nouter; row++)
			settled[row] |= DatumGetBool(join->columns[GV_OUTER][ncolumns]->values[row]);
	}

	GvRows forwarded =
		join->spill.sink != NULL ? forward_outer_rows(join, buffer) : gv_rows_first(0);

	join->unmatched = gv_rows_first(0);
	if (join->spec.fills[GV_OUTER])
	{
		for (int i = 0; i < forwarded.count; i++)
			settled[forwarded.index[i]] = true;
		join->unmatched =
			gv_rows_where(gv_rows_first(join->nouter), settled, false, join->unmatched_buffer);
	}
	join->state = GV_JOIN_FILLING_OUTER;
}

static void
take_unmatched_outer(GvJoin *join, int most)
{
	GvPairs *pairs = &join->probe->pairs;
	GvRows rows = {join->unmatched.index, Min(join->unmatched.count, most)};

	memcpy(pairs->outer, rows.index, rows.count * sizeof(uint16));
	pairs->inner.count = rows.count;
	pairs->in_step = gv_rows_dense(rows);
	join->unmatched.index += rows.count;
	join->unmatched.count -= rows.count;
}

/* Narrows the pairs to those whose record has no match yet.  If "claim", it has one now. */
static void
keep_unmatched_records(GvJoin *join, bool claim)
{
	GvPairs *pairs = &join->probe->pairs;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int count = 0;

	for (int i = 0; i < pairs->inner.count; i++)
	{
		buffer[count] = i;
		count += !gv_record_is_matched(&join->format, pairs->inner.records[i]);
		if (claim)
			gv_record_set_matched(&join->format, pairs->inner.records[i]);
	}
	gv_pairs_keep(pairs, (GvRows){buffer, count});
}

static bool
take_unmatched_inner(GvJoin *join, int most)
{
	GvRecordList *list = &join->probe->pairs.inner;

	list->count = gv_store_scan(&join->table->store, &join->fill, most, list->records, NULL);
	list->nstepped = 0;
	if (list->count == 0)
		return false;
	keep_unmatched_records(join, false);
	return true;
}

static void
next_pass(GvJoin *join)
{
	if (join->table != NULL && is_shared(join->table))
		gv_join_shared_free(join);
	if (!join->whole)
		gv_join_drop_table(join);

	if (gv_join_next_spilled(join) || (join->shared != NULL && gv_join_shared_claim(join)))
	{
		gv_join_build_private(join);
		join->state = GV_JOIN_NEEDS_OUTER;
		return;
	}

	/* Give the disk back now: the query may run on for long. */
	gv_join_spill_reset(&join->spill);
	join->state = GV_JOIN_DONE;
}

bool
gv_join_next(GvJoin *join, int most, GvSide *null_side)
{
	for (;;)
	{
		switch (join->state)
		{
			case GV_JOIN_DEALING:
				gv_join_shared_deal(join);
				join->state = GV_JOIN_NEEDS_PASS;
				break;

			case GV_JOIN_NEEDS_OUTER:
				next_outer_batch(join);
				break;

			case GV_JOIN_MATCHING:
				*null_side = GV_NO_SIDE;
				if (!gv_probe_next(join->probe, most))
				{
					end_outer_batch(join);
					break;
				}
				if (join->spec.first_match[GV_INNER])
					keep_unmatched_records(join, false);
				return true;

			case GV_JOIN_FILLING_OUTER:
				*null_side = GV_INNER;
				if (join->unmatched.count == 0)
				{
					join->state = GV_JOIN_NEEDS_OUTER;
					break;
				}
				take_unmatched_outer(join, most);
				return true;

			case GV_JOIN_FILLING_INNER:
				*null_side = GV_OUTER;
				if (take_unmatched_inner(join, most))
					return true;
				join->state = GV_JOIN_NEEDS_PASS;
				break;

			case GV_JOIN_NEEDS_PASS:
				next_pass(join);
				break;

			case GV_JOIN_UNBUILT:
			case GV_JOIN_DONE:
				return false;
		}
	}
}

static void
note_outer_matches(GvJoin *join)
{
	GvPairs *pairs = &join->probe->pairs;
	bool *matched = join->probe->matched;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int count = 0;

	if (pairs->in_step)
	{
		memset(matched, true, pairs->inner.count);
		return;
	}
	for (int i = 0; i < pairs->inner.count; i++)
	{
		buffer[count] = i;
		count += !matched[pairs->outer[i]];
		matched[pairs->outer[i]] = true;
	}
	if (join->spec.first_match[GV_OUTER])
		gv_pairs_keep(pairs, (GvRows){buffer, count});
}

void
gv_join_confirm(GvJoin *join)
{
	const GvJoinSpec *spec = &join->spec;
	GvRecordList *list = &join->probe->pairs.inner;

	if (spec->first_match[GV_OUTER] || spec->fills[GV_OUTER])
		note_outer_matches(join);
	if (spec->first_match[GV_INNER])
		keep_unmatched_records(join, true);
	for (int i = 0; spec->fills[GV_INNER] && i < list->count; i++)
		gv_record_set_matched(&join->format, list->records[i]);
	if (!spec->returns_matches)
		list->count = 0;
}

GvRows
gv_join_select(const GvJoin *join, const GvColumn *const *keys, GvRows rows, uint16 *buffer)
{
	uint64 hashes[GV_MAX_BATCH_ROWS];
	uint32 heads[GV_MAX_BATCH_ROWS];

	rows = gv_join_keys_present(join->spec.keys, keys, rows, buffer);
	if (join->table->bitmap != NULL)
		return gv_join_table_select(join->table, keys[0], rows, buffer);
	if (!join->table->header->direct)
		gv_join_keys_hash(join->spec.keys, GV_OUTER, keys, rows, hashes);
	return gv_join_table_find(join->table, keys, rows, hashes, heads, buffer);
}

bool
gv_join_can_select(const GvJoin *join)
{
	return join->state == GV_JOIN_NEEDS_OUTER && (join->whole || is_shared(join->table));
}

static void
forget_matches(GvJoin *join)
{
	GvStoreScan scan = {join->table->store.all};
	GvRecord *records[GV_MAX_BATCH_ROWS];
	int count;

	while ((count = gv_store_scan(&join->table->store, &scan, lengthof(records), records,
								  NULL)) > 0)
	{
		for (int i = 0; i < count; i++)
			*gv_record_flags(&join->format, records[i]) &= ~1;
	}
}

bool
gv_join_rewind(GvJoin *join)
{
	if (!join->whole)
		return false;
	if (join->spec.fills[GV_INNER] || join->spec.first_match[GV_INNER])
		forget_matches(join);
	join->state = GV_JOIN_NEEDS_OUTER;
	return true;
}

void
gv_join_reset(GvJoin *join)
{
	gv_join_drop_table(join);
	gv_join_spill_reset(&join->spill);
	if (join->exchange != NULL)
		gv_exchange_close(join->exchange);
	join->exchange = NULL;

	/* A reader may have stopped between two blocks. */
	for (GvSide side = GV_OUTER; side < GV_NSIDES; side++)
	{
		if (join->level > 0 && join->readers[side] != NULL)
			gv_block_reader_reset(join->readers[side]);
		join->passes[side] = NULL;
	}
	join->state = GV_JOIN_UNBUILT;
	join->step = GV_EXCHANGE_INPUT;
	join->level = 0;
	join->npasses = join->rows_built = 0;
	join->unloaded.count = 0;
	join->inner_continues = false;
}
