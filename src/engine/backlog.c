/*
 * backlog.c
 *		One copy of the input rows that any of several tables refused.
 *
 * Each table would partition the same rows by other keys, and so needs a copy of
 * its own, where the server may sort just one.  So the first pass writes the rows
 * once, in input order, with a mark for each table that refused them.  The tables
 * then read that file one after another.
 *
 * Even one table's partitions would double the disk.  So it takes its rows in
 * slices: a reading of the file picks out one range of hashes, narrow enough that
 * the partitions would fit in the disk that is left if every row spilled.  When a
 * slice turns out to fit in memory, the next is made as wide as will.
 *
 * In a parallel query the rows go to the exchange instead, undivided, and every process
 * can read them all.  A slice is then a run of the exchange's partitions.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "engine/backlog.h"
#include "engine/forms.h"

/* The file and one slice's partitions together may take so much of the server's disk. */
#define DISK_ALLOWANCE 1.15

/* A slice may always have this part of the file, which bounds the number of readings. */
#define MIN_SLICE 0.125

/* The part of memory that a slice is sized to fill, since hashes do not divide evenly. */
#define TARGET_LOAD 0.8

/* So that the groups which all processes have begun fit again, and the work divides evenly. */
#define MIN_SLICES_PER_PROCESS 2

#define ALL_POSITIONS ((uint64) PG_UINT32_MAX + 1)
#define MARKS_PER_WORD 64

/* The file has rows in the first form, and then perhaps rows in the second. */
typedef enum Form
{
	EVALUATED,
	STORED,
} Form;

#define NFORMS (STORED + 1)

StaticAssertDecl(NFORMS == GV_BACKLOG_LANES, "each form has a lane");

/* What has been written, as an array that the exchange can add up. */
typedef enum Tally
{
	TALLY_PROCESSES,
	TALLY_ROWS,
	TALLY_BYTES,
	TALLY_STORED_BYTES,
	TALLY_SERVER_BYTES,
	TALLY_OTHERS, /* the rows of each table, then the bytes of each evaluated input */
} Tally;

typedef struct Part
{
	const GvFeed *feed;
	GvLayout layout; /* the feed's columns, then the marks */
	int64 end;		 /* in the file; zero if it has no such rows */
	GvBlockReader *reader;
} Part;

/* How far one table has got, in a serial query. */
typedef struct Progress
{
	uint64 next_position; /* of the hashes that it has not had */
	double fitting;		  /* the part of all hashes whose groups would fit in memory */
} Progress;

struct GvBacklog
{
	GvBlockStream stream;
	GvWorkspace *workspace;
	MemoryContext context;
	BufFile *file; /* or else the exchange */
	int64 size;
	GvExchange *exchange;
	int lane;
	double *tallies;
	GvForms forms;
	Part parts[NFORMS];
	Progress *progress; /* by table */

	/* A bit for each table, in columns of words. */
	int nwords;
	int word_bytes;
	GvColumn **marks;
	bool marked;
	const GvColumn **columns;

	/* The slice under way. */
	int table;
	uint64 first_position;
	uint64 npositions;
	Form form;
	GvBlockStream *reading;
	int64 offset;
	const GvColumn *const *read_marks; /* of the current batch */
	int nread;
	uint16 *selection;
};

bool
gv_backlog_needed(const GvTablesSpec *spec)
{
	int copies = 0;

	/* A set without keys refuses nothing, and filters see only what their set took. */
	for (int t = 0; t < spec->nsets && copies < 2; t++)
		copies += Max(spec->tables[t].groups.nkeys > 0, spec->nfilters);
	return copies > 1;
}

int
gv_backlog_tallies(const GvTablesSpec *spec)
{
	return TALLY_OTHERS + spec->ntables + spec->evaluated.layout.ncolumns;
}

static inline double *
table_rows(const GvBacklog *backlog, int t)
{
	return &backlog->tallies[TALLY_OTHERS + t];
}

static inline double *
input_bytes(const GvBacklog *backlog, int input)
{
	return table_rows(backlog, backlog->workspace->spec.ntables) + input;
}

static bool
read_part(GvBlockStream *stream, void *into, Size size)
{
	GvBacklog *backlog = (GvBacklog *) stream;

	if (backlog->offset >= backlog->parts[backlog->form].end)
		return false;
	BufFileReadExact(backlog->file, into, size);
	backlog->offset += (int64) size;
	return true;
}

static Part
make_part(const GvBacklog *backlog, const GvFeed *feed)
{
	int ncolumns = feed->layout.ncolumns + backlog->nwords;
	GvColumnType *types = palloc(ncolumns * sizeof(GvColumnType));
	GvColumnType word = {.typlen = (int16) backlog->word_bytes, .byval = true};

	for (int c = 0; c < ncolumns; c++)
		types[c] = c < feed->layout.ncolumns ? feed->layout.types[c] : word;
	return (Part){feed, {ncolumns, types}};
}

GvBacklog *
gv_backlog_create(GvWorkspace *workspace, GvExchange *exchange, int lane)
{
	const GvTablesSpec *spec = &workspace->spec;
	MemoryContext context = AllocSetContextCreate(workspace->budget.context,
												  "GroupValues backlog", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	GvBacklog *backlog = palloc0(sizeof(GvBacklog));
	int mark_bytes = (spec->ntables + BITS_PER_BYTE - 1) / BITS_PER_BYTE;

	backlog->stream.read = read_part;
	backlog->workspace = workspace;
	backlog->context = context;
	backlog->file = exchange == NULL ? BufFileCreateTemp(false) : NULL;
	backlog->exchange = exchange;
	backlog->lane = lane;
	backlog->tallies = palloc0(gv_backlog_tallies(spec) * sizeof(double));
	gv_forms_init(&backlog->forms, workspace, 1, context);
	backlog->progress = palloc0(spec->ntables * sizeof(Progress));
	backlog->selection = palloc(workspace->capacity * sizeof(uint16));

	backlog->nwords = (spec->ntables + MARKS_PER_WORD - 1) / MARKS_PER_WORD;
	backlog->word_bytes = (int) Min(pg_nextpower2_32(mark_bytes), sizeof(uint64));
	backlog->marks = palloc(backlog->nwords * sizeof(GvColumn *));
	for (int word = 0; word < backlog->nwords; word++)
		backlog->marks[word] = gv_column_create(workspace->capacity, false);

	backlog->parts[EVALUATED] = make_part(backlog, &spec->evaluated);
	backlog->parts[STORED] = make_part(backlog, &spec->stored);
	backlog->columns = palloc(
		Max(backlog->parts[EVALUATED].layout.ncolumns, backlog->parts[STORED].layout.ncolumns) *
		sizeof(GvColumn *));

	MemoryContextSwitchTo(caller);
	return backlog;
}

void
gv_backlog_destroy(GvBacklog *backlog)
{
	if (backlog->file != NULL)
		BufFileClose(backlog->file);
	MemoryContextDelete(backlog->context);
}

static inline Datum
mark_of(int t)
{
	return (Datum) 1 << (t % MARKS_PER_WORD);
}

void
gv_backlog_mark(GvBacklog *backlog, int t, GvRows rows)
{
	Datum *marks = backlog->marks[t / MARKS_PER_WORD]->values;

	for (int i = 0; i < rows.count; i++)
		marks[rows.index[i]] |= mark_of(t);
	*table_rows(backlog, t) += rows.count;
	backlog->marked |= rows.count > 0;
}

static GvRows
marked_rows(GvBacklog *backlog, int nrows)
{
	int count = 0;

	for (int row = 0; row < nrows; row++)
	{
		Datum any = 0;

		for (int word = 0; word < backlog->nwords; word++)
			any |= backlog->marks[word]->values[row];
		backlog->selection[count] = row;
		count += any != 0;
	}
	return (GvRows){backlog->selection, count};
}

static void
write_block(GvBacklog *backlog, Form form, GvRows rows)
{
	GvWorkspace *workspace = backlog->workspace;
	GvBlockBuffer *block = &workspace->block;
	Part *part = &backlog->parts[form];

	gv_failure_point("a spill write");
	if (backlog->exchange != NULL)
	{
		GvSink *sink = gv_exchange_sink(backlog->exchange, backlog->lane);

		sink->write(sink, form, GV_KEYLESS_PARTITION, block);
		gv_workspace_count(workspace, GV_ROWS_EXCHANGED, rows.count);
		return;
	}
	BufFileWrite(backlog->file, block->data, block->size);
	backlog->size += (int64) block->size;
	part->end = backlog->size;
	gv_workspace_count(workspace, GV_ROWS_SPILLED, rows.count);
}

static void
tally_block(GvBacklog *backlog, Form form, GvRows rows)
{
	const GvLayout *layout = &backlog->parts[form].feed->layout;
	double bytes = (double) backlog->workspace->block.size;

	backlog->tallies[TALLY_ROWS] += rows.count;
	backlog->tallies[TALLY_BYTES] += bytes;
	backlog->tallies[TALLY_SERVER_BYTES] = backlog->forms.server_bytes;
	if (form == STORED)
		backlog->tallies[TALLY_STORED_BYTES] += bytes;
	for (int c = 0; form == EVALUATED && c < layout->ncolumns; c++)
		*input_bytes(backlog, c) += (double) gv_block_bytes((GvLayout){1, &layout->types[c]},
															&backlog->columns[c], rows);
}

void
gv_backlog_write(GvBacklog *backlog, int nrows)
{
	if (!backlog->marked)
		return;

	GvRows rows = marked_rows(backlog, nrows);

	backlog->forms.bytes += (double) rows.count * backlog->nwords * backlog->word_bytes;

	const GvColumn *const *columns =
		gv_forms_choose(&backlog->forms, backlog->parts[EVALUATED].feed, rows);
	Form form = backlog->forms.stored ? STORED : EVALUATED;
	const Part *part = &backlog->parts[form];
	int nvalues = part->feed->layout.ncolumns;

	for (int c = 0; c < part->layout.ncolumns; c++)
		backlog->columns[c] = c < nvalues ? columns[c] : backlog->marks[c - nvalues];
	for (GvRows rest = rows; rest.count > 0;)
	{
		GvRows taken =
			gv_block_encode(&backlog->workspace->block, part->layout, backlog->columns, &rest);

		write_block(backlog, form, taken);
		tally_block(backlog, form, taken);
	}

	for (int word = 0; word < backlog->nwords; word++)
		memset(backlog->marks[word]->values, 0, nrows * sizeof(Datum));
	backlog->marked = false;
}

void
gv_backlog_publish(GvBacklog *backlog)
{
	backlog->tallies[TALLY_PROCESSES] = 1;
	gv_exchange_set_tallies(backlog->exchange, backlog->tallies);
}

void
gv_backlog_collect(GvBacklog *backlog)
{
	gv_exchange_sum_tallies(backlog->exchange, backlog->tallies);
}

/* The disk that is left for partitions. */
static double
spare_bytes(const GvBacklog *backlog)
{
	double size = backlog->tallies[TALLY_BYTES];

	return Max(backlog->tallies[TALLY_SERVER_BYTES] * DISK_ALLOWANCE - size, size * MIN_SLICE);
}

/* What table t's partitions would take, if all its rows spilled. */
static double
spilled_bytes(const GvBacklog *backlog, int t)
{
	const GvTableSpec *spec = &backlog->workspace->spec.tables[t];
	const GvFeed *input = &spec->feeds[GV_FEED_INPUT];
	int ncolumns = input->layout.ncolumns;
	double bytes = backlog->tallies[TALLY_STORED_BYTES] + 1;

	if (spec->numbered)
		bytes += backlog->tallies[TALLY_ROWS] * sizeof(uint32);
	for (int c = spec->numbered ? ncolumns - 1 : 0; c < ncolumns; c++)
		bytes += *input_bytes(backlog, input->inputs[c]);
	return bytes * *table_rows(backlog, t) / Max(backlog->tallies[TALLY_ROWS], 1);
}

static void
begin_form(GvBacklog *backlog, Form form)
{
	backlog->form = form;
	backlog->reading = backlog->exchange == NULL
						   ? &backlog->stream
						   : gv_exchange_read(backlog->exchange, backlog->lane + (int) form,
											  GV_KEYLESS_PARTITION);
}

/* Returns the rows to expect. */
static double
begin_range(GvBacklog *backlog, int t, uint64 first, uint64 last)
{
	backlog->table = t;
	backlog->first_position = first;
	backlog->npositions = last - first;
	backlog->reading = NULL;
	return *table_rows(backlog, t) * (double) backlog->npositions / ALL_POSITIONS;
}

bool
gv_backlog_begin_slice(GvBacklog *backlog, int t, double *expected_rows)
{
	Progress *progress = &backlog->progress[t];
	uint64 first = progress->next_position;

	Assert(backlog->exchange == NULL);
	if (*table_rows(backlog, t) == 0 || first == ALL_POSITIONS)
		return false;

	double part =
		Min(Max(spare_bytes(backlog) / spilled_bytes(backlog, t), progress->fitting), 1);

	progress->next_position = Min(first + (uint64) ceil(part * ALL_POSITIONS), ALL_POSITIONS);
	*expected_rows = begin_range(backlog, t, first, progress->next_position);

	backlog->offset = 0;
	if (BufFileSeek(backlog->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, (errcode_for_file_access(), errmsg("could not rewind temporary file")));
	return true;
}

bool
gv_backlog_has_rows(const GvBacklog *backlog, int t)
{
	return *table_rows(backlog, t) > 0;
}

int
gv_backlog_slices(const GvBacklog *backlog, int t, bool with_filters)
{
	const GvTablesSpec *spec = &backlog->workspace->spec;
	double bytes = spilled_bytes(backlog, t);

	for (int f = 0; with_filters && f < spec->nfilters; f++)
		bytes += spilled_bytes(backlog, gv_first_filter(spec, t) + f);
	if (bytes == 0)
		return 0;

	/* Every process may be spilling a slice. */
	double part = Max(bytes / spare_bytes(backlog), with_filters ? MIN_SLICES_PER_PROCESS : 0);
	double slices = ceil(part * backlog->tallies[TALLY_PROCESSES]);

	return (int) Min(slices, gv_exchange_partitions(backlog->exchange));
}

/* The inverse of gv_hash_reduce(). */
static uint64
first_position_of(const GvBacklog *backlog, int partition)
{
	int npartitions = gv_exchange_partitions(backlog->exchange);

	return (partition * ALL_POSITIONS + npartitions - 1) / npartitions;
}

double
gv_backlog_begin_partitions(GvBacklog *backlog, int t, int first, int last)
{
	return begin_range(backlog, t, first_position_of(backlog, first),
					   first_position_of(backlog, last));
}

void
gv_backlog_end_slice(GvBacklog *backlog, double load)
{
	double part = (double) backlog->npositions / ALL_POSITIONS;

	backlog->progress[backlog->table].fitting = load > 0 ? part * TARGET_LOAD / load : 1;
}

static int
read_batch(GvBacklog *backlog, const GvColumn *const **columns)
{
	Part *part = &backlog->parts[backlog->form];

	if (part->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(backlog->context);

		part->reader = gv_block_reader_create(part->layout, backlog->workspace->capacity,
											  backlog->workspace->batch_bytes);
		MemoryContextSwitchTo(caller);
	}
	return gv_block_reader_next(part->reader, backlog->reading, columns);
}

bool
gv_backlog_next(GvBacklog *backlog, GvBacklogBatch *batch)
{
	/* No sooner, since the exchange has one stream at a time. */
	if (backlog->reading == NULL)
		begin_form(backlog, EVALUATED);
	while ((backlog->nread = read_batch(backlog, &batch->columns)) == 0)
	{
		if (backlog->form == STORED)
			return false;
		begin_form(backlog, STORED);
	}
	batch->form = backlog->parts[backlog->form].feed;
	backlog->read_marks = batch->columns + batch->form->layout.ncolumns;
	batch->rows = gv_backlog_waiting(backlog, backlog->table);
	return true;
}

GvRows
gv_backlog_waiting(GvBacklog *backlog, int t)
{
	const Datum *marks = backlog->read_marks[t / MARKS_PER_WORD]->values;
	int nrows = backlog->nread;
	int count = 0;

	for (int row = 0; row < nrows; row++)
	{
		backlog->selection[count] = row;
		count += (marks[row] & mark_of(t)) != 0;
	}
	return (GvRows){backlog->selection, count};
}

GvRows
gv_backlog_in_slice(const GvBacklog *backlog, const GvColumn *const *keys, GvRows rows,
					uint16 *buffer)
{
	const GvGroupsSpec *groups = &backlog->workspace->spec.tables[backlog->table].groups;
	uint64 salt = gv_partition_salt(GV_BACKLOG_LEVEL);
	uint64 finisher = gv_hash_finisher();
	uint64 hashes[GV_MAX_BATCH_ROWS];
	int count = 0;

	if (backlog->npositions == ALL_POSITIONS)
		return rows;

	gv_keys_hash(groups->keys, groups->nkeys, keys, rows, hashes);
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		uint64 position = gv_partition_position(hashes[row], salt, finisher);

		buffer[count] = row;
		count += position - backlog->first_position < backlog->npositions;
	}
	return (GvRows){buffer, count};
}

int64
gv_backlog_disk_bytes(const GvBacklog *backlog)
{
	return backlog->size;
}
