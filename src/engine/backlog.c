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
 */
#include "postgres.h"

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

#define ALL_POSITIONS ((uint64) PG_UINT32_MAX + 1)
#define MARKS_PER_WORD 64

/* The file has rows in the first form, and then perhaps rows in the second. */
typedef enum Form
{
	EVALUATED,
	STORED,
} Form;

#define NFORMS (STORED + 1)

typedef struct Part
{
	const GvFeed *feed;
	GvLayout layout; /* the feed's columns, then the marks */
	int64 end;		 /* in the file; zero if there are no such rows */
	GvBlockReader *reader;
} Part;

/* What waits for one table. */
typedef struct Waiting
{
	double nrows;
	uint64 next_position; /* of the hashes that it has not had */
	double fitting;		  /* the part of all hashes whose groups would fit in memory */
} Waiting;

struct GvBacklog
{
	GvBlockStream stream;
	GvWorkspace *workspace;
	MemoryContext context;
	BufFile *file;
	int64 size;
	double nrows;
	GvForms forms;
	Part parts[NFORMS];
	Waiting *waiting; /* by table */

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
	int64 offset;
	uint16 *selection;
};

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
gv_backlog_create(GvWorkspace *workspace)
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
	backlog->file = BufFileCreateTemp(false);
	gv_forms_init(&backlog->forms, workspace, 1, context);
	backlog->waiting = palloc0(spec->ntables * sizeof(Waiting));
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
	backlog->waiting[t].nrows += rows.count;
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

void
gv_backlog_write(GvBacklog *backlog, int nrows)
{
	if (!backlog->marked)
		return;

	GvWorkspace *workspace = backlog->workspace;
	GvRows rows = marked_rows(backlog, nrows);

	backlog->forms.bytes += (double) rows.count * backlog->nwords * backlog->word_bytes;

	const GvColumn *const *columns =
		gv_forms_choose(&backlog->forms, backlog->parts[EVALUATED].feed, rows);
	Part *part = &backlog->parts[backlog->forms.stored ? STORED : EVALUATED];
	int nvalues = part->feed->layout.ncolumns;

	for (int c = 0; c < part->layout.ncolumns; c++)
		backlog->columns[c] = c < nvalues ? columns[c] : backlog->marks[c - nvalues];
	gv_block_encode(&workspace->block, part->layout, backlog->columns, rows);
	gv_failure_point("a spill write");
	BufFileWrite(backlog->file, workspace->block.data, workspace->block.size);
	backlog->size += (int64) workspace->block.size;
	backlog->nrows += rows.count;
	part->end = backlog->size;
	gv_workspace_count(workspace, GV_ROWS_SPILLED, rows.count);

	for (int word = 0; word < backlog->nwords; word++)
		memset(backlog->marks[word]->values, 0, nrows * sizeof(Datum));
	backlog->marked = false;
}

/* The part of all hashes whose rows could spill, and still fit in the disk that is left. */
static double
affordable_part(const GvBacklog *backlog, const Waiting *waiting)
{
	double size = (double) backlog->size;
	double spare = Max(backlog->forms.server_bytes * DISK_ALLOWANCE - size, size * MIN_SLICE);

	return spare / (size * waiting->nrows / backlog->nrows);
}

bool
gv_backlog_begin_slice(GvBacklog *backlog, int t, double *expected_rows)
{
	Waiting *waiting = &backlog->waiting[t];
	uint64 left = ALL_POSITIONS - waiting->next_position;

	if (waiting->nrows == 0 || left == 0)
		return false;

	double part = Min(Max(affordable_part(backlog, waiting), waiting->fitting), 1);

	backlog->table = t;
	backlog->first_position = waiting->next_position;
	backlog->npositions = Min((uint64) (part * ALL_POSITIONS), left);
	waiting->next_position += backlog->npositions;
	*expected_rows = waiting->nrows * (double) backlog->npositions / ALL_POSITIONS;

	backlog->form = EVALUATED;
	backlog->offset = 0;
	if (BufFileSeek(backlog->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, (errcode_for_file_access(), errmsg("could not rewind temporary file")));
	return true;
}

void
gv_backlog_end_slice(GvBacklog *backlog, double load)
{
	double part = (double) backlog->npositions / ALL_POSITIONS;

	backlog->waiting[backlog->table].fitting = load > 0 ? part * TARGET_LOAD / load : 1;
}

static int
read_batch(GvBacklog *backlog, const GvColumn *const **columns)
{
	Part *part = &backlog->parts[backlog->form];

	if (part->end == 0)
		return 0;
	if (part->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(backlog->context);

		part->reader = gv_block_reader_create(part->layout, backlog->workspace->capacity,
											  backlog->workspace->batch_bytes);
		MemoryContextSwitchTo(caller);
	}
	return gv_block_reader_next(part->reader, &backlog->stream, columns);
}

bool
gv_backlog_next(GvBacklog *backlog, GvBacklogBatch *batch)
{
	int nrows;

	while ((nrows = read_batch(backlog, &batch->columns)) == 0)
	{
		if (backlog->form == STORED)
			return false;
		backlog->form = STORED;
	}
	batch->form = backlog->parts[backlog->form].feed;

	int t = backlog->table;
	const Datum *marks =
		batch->columns[batch->form->layout.ncolumns + t / MARKS_PER_WORD]->values;
	int count = 0;

	for (int row = 0; row < nrows; row++)
	{
		backlog->selection[count] = row;
		count += (marks[row] & mark_of(t)) != 0;
	}
	batch->rows = (GvRows){backlog->selection, count};
	return true;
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
