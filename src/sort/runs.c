/*
 * runs.c
 *		Sorted runs of rows on tape, and their merging.
 *
 * On tape a row has a few numbers, of seven bits to the byte, before its data: its
 * size with a flag, then its group if the flag says that has changed, and its weight
 * if it has one.  The server's tuplesort would write a whole tuple for each.
 *
 * As soon as there are as many runs of one generation as can be read at once, they
 * are merged into one of the next.  Only neighbours are, so ties stay in order.  A
 * tape gives its blocks back as it is read, so merging takes no more disk.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "sort/runs.h"
#include "spill/tape.h"

/* A call to the tape for each row would cost more than the rest of the merge. */
#define BUFFER_BYTES 960
#define MAX_HEADER_BYTES 15

/* What the server's own sort merges at once, at the least and at the most. */
#define MIN_FAN_IN 6
#define MAX_FAN_IN 500

#define NUMBER_BITS 7
#define NUMBER_GOES_ON (1 << NUMBER_BITS)

typedef struct Bytes
{
	int next;
	int end; /* only when reading */
	char data[BUFFER_BYTES];
} Bytes;

typedef struct Run
{
	GvTape *tape;
	int generation;
} Run;

typedef struct Reader
{
	GvRunRow row;
	int number; /* of its run */
	GvTape *tape;
	GvPackedRow *packed;
	Size allocated;
	Bytes buffer;
} Reader;

struct GvRuns
{
	const GvRowFormat *format;
	MemoryContext context;
	Size limit;
	GvSpillFile file;
	List *runs; /* oldest first */
	Size longest_row;

	GvTape *output; /* the run being written, or NULL */
	uint32 output_group;
	Bytes buffer;

	Reader **heap; /* the runs being merged, least first */
	int nreaders;
};

GvRuns *
gv_runs_create(const GvRowFormat *format, GvPool *pool, MemoryContext parent, Size limit)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(parent, "GroupValues runs", ALLOCSET_SMALL_SIZES));
	GvRuns *runs = palloc0(sizeof(GvRuns));

	runs->format = format;
	runs->context = CurrentMemoryContext;
	runs->limit = limit;
	runs->file = (GvSpillFile){.parent = runs->context, .pool = pool};
	runs->heap = palloc(MAX_FAN_IN * sizeof(Reader *));
	MemoryContextSwitchTo(caller);
	return runs;
}

void
gv_runs_destroy(GvRuns *runs)
{
	gv_spill_file_close(&runs->file);
	MemoryContextDelete(runs->context);
}

int64
gv_runs_disk_bytes(const GvRuns *runs)
{
	return gv_spill_file_bytes(&runs->file);
}

static void
write_tape(GvRuns *runs, char *data, Size size)
{
	CHECK_FOR_INTERRUPTS();
	gv_tape_write(runs->output, data, size);
}

static Size
read_tape(Reader *reader, char *into, Size size)
{
	CHECK_FOR_INTERRUPTS();
	return gv_tape_read(reader->tape, into, size);
}

static void
flush(GvRuns *runs)
{
	write_tape(runs, runs->buffer.data, runs->buffer.next);
	runs->buffer.next = 0;
}

static inline void
put_number(Bytes *buffer, uint32 number)
{
	for (; number >= NUMBER_GOES_ON; number >>= NUMBER_BITS)
		buffer->data[buffer->next++] = (char) (number | NUMBER_GOES_ON);
	buffer->data[buffer->next++] = (char) number;
}

static inline uint32
get_number(Bytes *buffer)
{
	uint32 number = 0;

	for (int shift = 0;; shift += NUMBER_BITS)
	{
		uint32 byte = (uint8) buffer->data[buffer->next++];

		number |= (byte & (NUMBER_GOES_ON - 1)) << shift;
		if (byte < NUMBER_GOES_ON)
			return number;
	}
}

void
gv_runs_write(GvRuns *runs, uint32 group, Datum row)
{
	const GvRowFormat *format = runs->format;
	Bytes *buffer = &runs->buffer;
	Size size = format->bare ? sizeof(Datum) : gv_packed_row(row)->size;

	if (unlikely(runs->output == NULL))
	{
		runs->output = gv_tape_create(&runs->file);
		runs->output_group = 0;
	}
	if (buffer->next + MAX_HEADER_BYTES + size > BUFFER_BYTES)
		flush(runs);

	put_number(buffer, size << 1 | (group != runs->output_group));
	if (group != runs->output_group)
		put_number(buffer, group - runs->output_group);
	if (format->weighted)
		put_number(buffer, gv_packed_row(row)->weight);
	runs->output_group = group;
	runs->longest_row = Max(runs->longest_row, size);

	if (buffer->next + size > BUFFER_BYTES)
	{
		flush(runs);
		write_tape(runs, gv_packed_row(row)->data, size);
		return;
	}
	if (format->bare)
		memcpy(buffer->data + buffer->next, &row, sizeof(Datum));
	else
		memcpy(buffer->data + buffer->next, gv_packed_row(row)->data, size);
	buffer->next += (int) size;
}

static void
close_output(GvRuns *runs, int generation)
{
	MemoryContext caller = MemoryContextSwitchTo(runs->context);
	Run *run = palloc(sizeof(Run));

	flush(runs);
	gv_tape_rewind(runs->output);
	*run = (Run){runs->output, generation};
	runs->runs = lappend(runs->runs, run);
	runs->output = NULL;
	MemoryContextSwitchTo(caller);
}

static void
read_packed(GvRuns *runs, Reader *reader, Size size)
{
	Bytes *buffer = &reader->buffer;
	uint32 weight = runs->format->weighted ? get_number(buffer) : 1;
	Size buffered = Min(size, (Size) (buffer->end - buffer->next));

	if (gv_packed_bytes(size) > reader->allocated)
	{
		reader->allocated = gv_packed_bytes(size);
		reader->packed = repalloc_huge(reader->packed, reader->allocated);
	}
	reader->packed->size = size;
	reader->packed->weight = weight;
	memcpy(reader->packed->data, buffer->data + buffer->next, buffered);
	buffer->next += (int) buffered;
	if (buffered < size &&
		read_tape(reader, reader->packed->data + buffered, size - buffered) != size - buffered)
		elog(ERROR, "unexpected end of sorted rows");
	reader->row.entry.row = PointerGetDatum(reader->packed);
}

/* Returns false, and frees the reader, at the end of its run. */
static bool
read_row(GvRuns *runs, Reader *reader)
{
	Bytes *buffer = &reader->buffer;
	int left = buffer->end - buffer->next;

	if (left < MAX_HEADER_BYTES + (int) sizeof(Datum))
	{
		memmove(buffer->data, buffer->data + buffer->next, left);
		buffer->next = 0;
		buffer->end = left + (int) read_tape(reader, buffer->data + left, BUFFER_BYTES - left);
		if (buffer->end == 0)
		{
			gv_tape_close(reader->tape);
			pfree(reader->packed);
			pfree(reader);
			return false;
		}
	}

	uint32 header = get_number(buffer);

	if (header & 1)
		reader->row.group += get_number(buffer);
	if (runs->format->bare)
	{
		memcpy(&reader->row.entry.row, buffer->data + buffer->next, sizeof(Datum));
		buffer->next += sizeof(Datum);
	}
	else
		read_packed(runs, reader, header >> 1);
	reader->row.entry.prefix = gv_row_prefix(runs->format, reader->row.entry.row);
	return true;
}

static inline bool
precedes(const GvRowFormat *format, const Reader *left, const Reader *right)
{
	if (left->row.group != right->row.group)
		return left->row.group < right->row.group;

	int order = gv_entries_compare(format, &left->row.entry, &right->row.entry);

	return order != 0 ? order < 0 : left->number < right->number;
}

static void
sift_down(GvRuns *runs, int place)
{
	const GvRowFormat *format = runs->format;
	Reader **heap = runs->heap;
	Reader *reader = heap[place];
	int count = runs->nreaders;

	for (int child; (child = 2 * place + 1) < count; place = child)
	{
		child += child + 1 < count && precedes(format, heap[child + 1], heap[child]);
		if (!precedes(format, heap[child], reader))
			break;
		heap[place] = heap[child];
	}
	heap[place] = reader;
}

const GvRunRow *
gv_runs_first(const GvRuns *runs)
{
	return runs->nreaders > 0 ? &runs->heap[0]->row : NULL;
}

void
gv_runs_drop_first(GvRuns *runs)
{
	if (!read_row(runs, runs->heap[0]))
		runs->heap[0] = runs->heap[--runs->nreaders];
	if (runs->nreaders > 1)
		sift_down(runs, 0);
}

/* Takes the newest runs off the list, and begins to merge them. */
static void
open_newest(GvRuns *runs, int count)
{
	for (; count > 0; count--)
	{
		Run *run = llast(runs->runs);
		Reader *reader = MemoryContextAllocZero(runs->context, sizeof(Reader));

		runs->runs = list_delete_last(runs->runs);
		reader->number = count;
		reader->tape = run->tape;
		reader->packed = MemoryContextAlloc(runs->context, sizeof(GvPackedRow));
		pfree(run);
		if (read_row(runs, reader))
			runs->heap[runs->nreaders++] = reader;
	}
	for (int place = runs->nreaders / 2 - 1; place >= 0; place--)
		sift_down(runs, place);
}

static int
generation_from_end(const GvRuns *runs, int count)
{
	return ((const Run *) list_nth(runs->runs, list_length(runs->runs) - count))->generation;
}

static void
merge_newest(GvRuns *runs, int count)
{
	int generation = generation_from_end(runs, count) + 1;

	open_newest(runs, count);
	for (const GvRunRow *row; (row = gv_runs_first(runs)) != NULL; gv_runs_drop_first(runs))
		gv_runs_write(runs, row->group, row->entry.row);
	close_output(runs, generation);
}

static int
fan_in(const GvRuns *runs)
{
	Size fitting = runs->limit / (BLCKSZ + 2 * sizeof(Reader) + runs->longest_row);

	return (int) Max(Min(fitting, MAX_FAN_IN), MIN_FAN_IN);
}

void
gv_runs_end_run(GvRuns *runs)
{
	int count = fan_in(runs);

	close_output(runs, 0);
	while (list_length(runs->runs) >= count &&
		   generation_from_end(runs, count) <= generation_from_end(runs, 1))
		merge_newest(runs, count);
}

void
gv_runs_begin_reading(GvRuns *runs)
{
	int count = fan_in(runs);

	while (list_length(runs->runs) > count)
		merge_newest(runs, Min(count, list_length(runs->runs) - count + 1));
	open_newest(runs, list_length(runs->runs));
}
