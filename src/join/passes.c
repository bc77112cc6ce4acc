/*
 * passes.c
 *		The steps that a hash join's private and shared schedules are made of.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "join/passes.h"

static bool
read_nothing(GvBlockStream *stream, void *into, Size size)
{
	return false;
}

static GvBlockStream empty_stream = {read_nothing};

int
gv_join_read(GvJoin *join, GvSide side)
{
	CHECK_FOR_INTERRUPTS();
	if (join->level == 0)
		return join->spec.read(join->spec.reader, side, &join->columns[side]);

	if (join->readers[side] == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(join->working);

		join->readers[side] = gv_block_reader_create(join->stored[side], join->spec.capacity,
													 gv_batch_bytes(join->spec.limit));
		MemoryContextSwitchTo(caller);
	}

	/* The exchange has one stream open at a time. */
	if (join->streams[side] == NULL)
		join->streams[side] = gv_exchange_read(join->exchange, side, join->partition);
	return gv_block_reader_next(join->readers[side], join->streams[side], &join->columns[side]);
}

GvRows
gv_join_hash_batch(GvJoin *join, GvSide side, const GvColumn *const *columns, int nrows,
				   uint64 *hashes, uint16 *buffer)
{
	GvRows all = gv_rows_first(nrows);
	GvRows present = gv_join_keys_present(join->spec.keys, columns, all, buffer);

	/* Any partition will do for a row that matches nothing, so they are spread out. */
	for (int row = 0; present.count < nrows && row < nrows; row++)
		hashes[row] = join->nspread++;
	gv_join_keys_hash(join->spec.keys, side, columns, present, hashes);
	return join->spec.fills[side] ? all : present;
}

bool
gv_join_fetch_inner(GvJoin *join)
{
	while (join->unloaded.count == 0)
	{
		int nrows = gv_join_read(join, GV_INNER);

		if (nrows == 0)
			return false;
		join->unloaded = gv_join_hash_batch(join, GV_INNER, join->columns[GV_INNER], nrows,
											join->hashes, join->unloaded_buffer);
		if (join->level == 0)
			join->rows_built += join->unloaded.count;
	}
	return true;
}

bool
gv_join_load(GvJoin *join)
{
	while (gv_join_fetch_inner(join))
	{
		join->unloaded = gv_join_table_add(join->table, join->columns[GV_INNER], join->unloaded,
										   join->hashes);
		if (join->unloaded.count > 0)
			return false;
	}
	return true;
}

static void
spill_inner(GvJoin *join)
{
	double loaded = (double) join->table->added.nrows;
	double left = Max(join->pass_rows - loaded, loaded);

	gv_join_spill_begin(&join->spill, join->level + 1, left / loaded, left);
	while (gv_join_fetch_inner(join))
	{
		gv_join_spill_write(&join->spill, GV_INNER, join->columns[GV_INNER], join->unloaded,
							join->hashes);
		join->spec.counters->of[GV_JOIN_ROWS_SPILLED] += join->unloaded.count;
		join->unloaded.count = 0;
	}
}

void
gv_join_build_private(GvJoin *join)
{
	bool expects_to_fit =
		join->level == 0 && join->spec.expected_bytes < (double) join->spec.limit;

	gv_join_drop_table(join);
	gv_join_table_header_init(&join->header,
							  join->spec.limit - (expects_to_fit ? 0 : join->spill.allowance));
	join->table = gv_join_table_create(join->context, join->spec.keys, &join->format,
									   &join->header, NULL);

	bool fits = gv_join_load(join);

	join->whole = fits && join->level == 0;
	join->inner_continues =
		!fits && join->passes[GV_INNER] != NULL && join->passes[GV_INNER]->one_hash;
	if (join->inner_continues)
		gv_join_spill_begin_outer(&join->spill, join->level);
	else if (!fits)
		spill_inner(join);

	gv_join_table_publish(join->table);
	gv_join_table_allocate(join->table);
	gv_join_table_link(join->table);
	gv_join_note_table(join);
}

void
gv_join_stored_outer(GvJoin *join, const bool *matched, const GvColumn **columns)
{
	int ncolumns = join->spec.layouts[GV_OUTER].ncolumns;

	memcpy(columns, join->columns[GV_OUTER], ncolumns * sizeof(GvColumn *));
	if (join->stored[GV_OUTER].ncolumns == ncolumns)
		return;

	if (join->matched == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(join->working);

		join->matched = gv_column_create(join->spec.capacity, false);
		MemoryContextSwitchTo(caller);
	}
	for (int row = 0; row < join->nouter; row++)
		join->matched->values[row] = BoolGetDatum(matched != NULL && matched[row]);
	columns[ncolumns] = join->matched;
}

bool
gv_join_pass_matters(const GvJoin *join, bool has_outer, bool has_inner)
{
	return (has_outer && (has_inner || join->spec.fills[GV_OUTER])) ||
		   (has_inner && join->spec.fills[GV_INNER]);
}

/* Frees the side's last pass, unless the other side is still reading it. */
static void
read_side_from(GvJoin *join, GvSide side, GvJoinPass *pass)
{
	GvJoinPass *last = join->passes[side];

	join->passes[side] = pass;
	join->streams[side] = pass != NULL ? &pass->partition->feeds[side].stream : &empty_stream;
	if (last != NULL && last != join->passes[!side])
	{
		pfree(last->partition);
		pfree(last);
	}
}

/* Reading a tape to its end gives its disk back. */
static void
skip_side(GvJoin *join, GvSide side)
{
	join->unloaded.count = 0;
	while (gv_join_read(join, side) > 0)
		;
}

bool
gv_join_next_spilled(GvJoin *join)
{
	int waiting = list_length(join->spill.passes);
	GvJoinPass *pass;

	if (join->spill.sink != NULL)
		gv_join_spill_end(&join->spill);

	if (join->inner_continues)
	{
		pass =
			list_length(join->spill.passes) > waiting ? gv_join_spill_next(&join->spill) : NULL;
		read_side_from(join, GV_OUTER, pass);
		if (gv_join_pass_matters(join, pass != NULL, true))
			return true;
		skip_side(join, GV_INNER);
		join->inner_continues = false;
	}

	while ((pass = gv_join_spill_next(&join->spill)) != NULL)
	{
		const GvTapeStream *feeds = pass->partition->feeds;

		read_side_from(join, GV_OUTER, pass);
		read_side_from(join, GV_INNER, pass);
		join->level = pass->partition->level;
		join->pass_rows = pass->inner_rows;
		if (gv_join_pass_matters(join, feeds[GV_OUTER].tape != NULL,
								 feeds[GV_INNER].tape != NULL))
			return true;
		skip_side(join, GV_OUTER);
		skip_side(join, GV_INNER);
	}
	read_side_from(join, GV_OUTER, NULL);
	read_side_from(join, GV_INNER, NULL);
	return false;
}

void
gv_join_note_table(GvJoin *join)
{
	join->stats.nslots = Max(join->stats.nslots, join->table->header->nslots);
	join->stats.peak_bytes = Max(join->stats.peak_bytes, gv_join_table_bytes(join->table));
	join->npasses++;
	join->stats.npasses = Max(join->stats.npasses, join->npasses);
}

void
gv_join_drop_table(GvJoin *join)
{
	if (join->table != NULL)
		gv_join_table_destroy(join->table);
	join->table = NULL;
	join->whole = false;
}
