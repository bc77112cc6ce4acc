/*
 * probe.c
 *		Pairing one batch of outer rows with the records that have their keys.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/hash.h"
#include "base/prefetch.h"
#include "join/probe.h"

/* Rounds of one record are the quickest, until few rows are left in them. */
#define SHALLOW_ROUND_ROWS 64

GvProbe *
gv_probe_create(GvProbeDepth policy, int capacity)
{
	GvProbe *probe = palloc(sizeof(GvProbe));

	*probe = (GvProbe){
		.policy = policy,
		.pairs = {palloc(capacity * sizeof(uint16)),
				  {.records = palloc(capacity * sizeof(GvRecord *)),
				   .cursors = palloc(capacity * sizeof(char *))},
				  palloc0(capacity * sizeof(uint32))},
		.hashes = palloc(capacity * sizeof(uint64)),
		.matched = palloc(capacity * sizeof(bool)),
		.chains = palloc(capacity * sizeof(uint32)),
		.active = palloc(capacity * sizeof(uint16)),
		.present_buffer = palloc(capacity * sizeof(uint16)),
		.keys = {gv_column_create(capacity, false), gv_column_create(capacity, false)},
	};
	return probe;
}

/* Begins to fetch each active row's next record. */
static void
prefetch_chains(const GvProbe *probe)
{
	char *const *pages = probe->table->store.pages;
	const uint32 *chains = probe->chains;
	const uint16 *active = probe->active;
	int count = probe->nactive;

	if (probe->table->header->totals.chunk_bytes <= GV_CACHED_BYTES)
		return;
	for (int i = 0; i < count; i++)
	{
		const char *record = (const char *) gv_store_record(pages, chains[active[i]]);

		gv_prefetch_far(record);
		gv_prefetch_far(record + GV_CACHE_LINE_BYTES / 2);
	}
}

void
gv_probe_start(GvProbe *probe, GvJoinTable *table, const GvColumn *const *columns, int nrows)
{
	probe->table = table;
	probe->columns = columns;
	probe->present =
		gv_join_keys_present(table->keys, columns, gv_rows_first(nrows), probe->present_buffer);
	memset(probe->matched, false, nrows);
	if (!table->header->direct)
		gv_join_keys_hash(table->keys, GV_OUTER, columns, probe->present, probe->hashes);

	probe->nactive = gv_join_table_find(table, columns, probe->present, probe->hashes,
										probe->chains, probe->active)
						 .count;
	probe->position = probe->nsurvivors = 0;
	probe->depth = 1;
	prefetch_chains(probe);
}

static void
begin_round(GvProbe *probe)
{
	GvRows rows = {probe->active, probe->nsurvivors};

	if (probe->policy != GV_PROBE_ALL)
		rows = gv_rows_where(rows, probe->matched, false, probe->active);
	probe->nactive = rows.count;
	probe->position = probe->nsurvivors = 0;
	if (probe->policy == GV_PROBE_ALL)
		probe->depth = PG_INT32_MAX;
	else if (probe->policy == GV_PROBE_GROWING && rows.count < SHALLOW_ROUND_ROWS)
		probe->depth = Min(probe->depth * 2, GV_MAX_BATCH_ROWS);
	prefetch_chains(probe);
}

/* Every chain is one record, which has its row's key.  None needs to be read. */
static int
take_heads(GvProbe *probe, int most)
{
	char *const *pages = probe->table->store.pages;
	const uint16 *active = probe->active + probe->position;
	const uint32 *chains = probe->chains;
	GvRecord **records = probe->pairs.inner.records;
	uint32 *handles = probe->pairs.handles;
	int count = Min(most, probe->nactive - probe->position);

	memcpy(probe->pairs.outer, active, count * sizeof(uint16));
#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
	{
		handles[i] = chains[active[i]];
		records[i] = gv_store_record(pages, handles[i]);
	}
	probe->position += count;
	return count;
}

/* Takes each row's next record, for a depth of one. */
static pg_attribute_always_inline int
take_one_each(GvProbe *probe, int most, bool direct)
{
	char *const *pages = probe->table->store.pages;
	uint64 finisher = gv_hash_finisher();
	uint32 *chains = probe->chains;
	uint16 *outer = probe->pairs.outer;
	GvRecord **records = probe->pairs.inner.records;
	uint32 *handles = probe->pairs.handles;
	GvRows rows = {probe->active + probe->position,
				   Min(probe->nactive - probe->position, most)};
	bool survives[GV_MAX_BATCH_ROWS];
	int count = 0;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint32 hash = direct ? 0 : gv_record_hash(probe->hashes[row], finisher);
		uint32 handle = chains[row];
		GvRecord *record = gv_store_record(pages, handle);

		__builtin_prefetch(gv_store_record(pages, chains[gv_row_ahead(rows, i)]));
		while (!direct && unlikely(record->hash != hash) && record->next != 0)
			record = gv_store_record(pages, handle = record->next);

		chains[row] = record->next;
		survives[i] = record->next != 0;
		if (direct || likely(record->hash == hash))
		{
			outer[count] = row;
			handles[count] = handle;
			records[count++] = record;
		}
	}
	probe->position += rows.count;
	probe->nsurvivors +=
		gv_rows_marked(rows, survives, probe->active + probe->nsurvivors).count;
	return count;
}

/* Takes up to "depth" records of each row in turn. */
static pg_attribute_always_inline int
take_runs(GvProbe *probe, int most, bool direct)
{
	char *const *pages = probe->table->store.pages;
	uint64 finisher = gv_hash_finisher();
	uint16 *outer = probe->pairs.outer;
	GvRecord **records = probe->pairs.inner.records;
	uint32 *handles = probe->pairs.handles;
	int count = 0;

	while (count < most && probe->position < probe->nactive)
	{
		int row = probe->active[probe->position];
		uint32 hash = direct ? 0 : gv_record_hash(probe->hashes[row], finisher);
		uint32 next = probe->chains[row];
		int end = count + Min(probe->depth, most - count);

		while (next != 0 && count < end)
		{
			GvRecord *record = gv_store_record(pages, next);

			outer[count] = row;
			handles[count] = next;
			records[count] = record;
			count += direct || record->hash == hash;
			next = record->next;
		}
		probe->chains[row] = next;
		probe->active[probe->nsurvivors] = row;
		probe->nsurvivors += next != 0;
		probe->position++;
	}
	return count;
}

static void
drop_unequal(GvProbe *probe)
{
	GvPairs *pairs = &probe->pairs;
	GvJoinKeys keys = probe->table->keys;
	GvRows rows = gv_rows_first(pairs->inner.count);
	bool differs[GV_MAX_BATCH_ROWS];
	uint16 buffer[GV_MAX_BATCH_ROWS];

	memset(differs, false, rows.count);
	for (int k = 0; k < keys.count; k++)
	{
		const GvColumn *outer =
			gv_pairs_outer_column(pairs, probe->columns[k], probe->keys[GV_OUTER]);

		gv_records_gather(probe->table->store.format, &pairs->inner, k, false,
						  probe->keys[GV_INNER]);
		gv_join_key_compare(&keys.keys[k], outer->values, probe->keys[GV_INNER]->values, rows,
							differs);
		if (memchr(differs, true, pairs->inner.count) != NULL)
			rows = gv_rows_where(rows, differs, false, buffer);
	}
	gv_pairs_keep(pairs, rows);
}

bool
gv_probe_next(GvProbe *probe, int most)
{
	const GvJoinTableHeader *header = probe->table->header;
	GvPairs *pairs = &probe->pairs;
	int count;

	CHECK_FOR_INTERRUPTS();
	if (probe->position == probe->nactive)
		begin_round(probe);
	if (probe->nactive == 0)
		return false;

	if (header->direct && !header->chained)
		count = take_heads(probe, most);
	else if (probe->depth == 1)
		count = header->direct ? take_one_each(probe, most, true)
							   : take_one_each(probe, most, false);
	else
		count = header->direct ? take_runs(probe, most, true) : take_runs(probe, most, false);

	pairs->inner.count = count;
	pairs->inner.nstepped = 0;
	pairs->in_step = probe->depth == 1 && gv_rows_dense((GvRows){pairs->outer, count});
	if (!header->direct)
		drop_unequal(probe);
	return true;
}

void
gv_pairs_keep(GvPairs *pairs, GvRows kept)
{
	uint16 *outer = pairs->outer;
	GvRecord **records = pairs->inner.records;

	if (kept.count == pairs->inner.count)
		return;
	for (int i = 0; i < kept.count; i++)
	{
		outer[i] = outer[kept.index[i]];
		records[i] = records[kept.index[i]];
		pairs->handles[i] = pairs->handles[kept.index[i]];
	}
	pairs->inner.count = kept.count;
	pairs->inner.nstepped = 0;
	pairs->in_step = false;
}

const GvColumn *
gv_pairs_outer_column(const GvPairs *pairs, const GvColumn *column, GvColumn *buffer)
{
	const uint16 *outer = pairs->outer;
	const Datum *from = column->values;
	Datum *to = buffer->values;
	int count = pairs->inner.count;

	if (pairs->in_step)
		return column;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		to[i] = from[outer[i]];
	buffer->has_nulls = column->has_nulls;
	for (int i = 0; column->has_nulls && i < count; i++)
		buffer->nulls[i] = column->nulls[outer[i]];

	buffer->codes.dictionary = buffer->codes.of != NULL ? column->codes.dictionary : 0;
	buffer->codes.range = column->codes.range;
	for (int i = 0; buffer->codes.dictionary != 0 && i < count; i++)
		buffer->codes.of[i] = column->codes.of[outer[i]];
	return buffer;
}
