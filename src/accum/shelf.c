/*
 * shelf.c
 *		A temporary file for states that grow when memory has run out.
 *
 * A group is admitted by the size that its states have then, and cannot be refused later.
 * The server's hash aggregate lets them grow, but its sort holds one group at a time.  So
 * where we stand in for a sort, a state that would take memory beyond the budget is
 * written out instead, and read back whenever it is needed.  The group stays in its table.
 *
 * That costs a system call for each of its rows, which a full table of ordinary states
 * must not pay.  So they may grow a little further, and may always take each other's places.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "port/pg_bitutils.h"

#include "accum/shelf.h"
#include "accum/support.h"
#include "base/files.h"

/* A memory context keeps a list of free chunks for each power of two, to this one at least. */
#define MAX_LISTED_POWER 10
#define MIN_CHUNK_BYTES 8

/*
 * A ticket holds, from its lowest bit, a one, its slot's size as a small floating-point
 * number, and the slot's position.  A slot is at most an eighth larger than its first value.
 */
#define MANTISSA_BITS 4
#define EXPONENT_BITS 5
#define POSITION_SHIFT (1 + MANTISSA_BITS + EXPONENT_BITS)
#define SLOT_ALIGNMENT 4

struct GvShelf
{
	GvShelfSpace *space;
	GvBudget *budget; /* the table's */
	File file;		  /* zero until it is needed */
	uint64 size;

	Size granted;	/* so much of the aggregate's memory has been found to fit the budget */
	Size when_full; /* what it had when the budget ran out, or zero */
	uint32 free_chunks[MAX_LISTED_POWER + 1];
};

GvShelf *
gv_shelf_create(GvShelfSpace *space, GvBudget *budget)
{
	GvShelf *shelf = palloc(sizeof(GvShelf));

	*shelf = (GvShelf){space, budget};
	return shelf;
}

void
gv_shelf_reset(GvShelf *shelf)
{
	if (shelf->file > 0)
		FileClose(shelf->file);
	shelf->space->disk -= (int64) shelf->size;
	*shelf = (GvShelf){shelf->space, shelf->budget};
}

bool
gv_shelf_is_empty(const GvShelf *shelf)
{
	return shelf->size == 0;
}

bool
gv_may_grow(GvAccumulator *acc, Size bytes)
{
	GvShelf *shelf = acc->common->shelf;

	if (shelf == NULL || acc->common->ngroups == 1)
		return true;

	Size held = MemoryContextMemAllocated(gv_enter_aggregate(acc), false);

	if (held + bytes <= shelf->granted)
		return true;
	if (shelf->when_full == 0)
	{
		gv_budget_set_outside(shelf->budget, Max(held, shelf->budget->outside));
		if (bytes < gv_budget_room(shelf->budget->parent))
		{
			shelf->granted = held + bytes;
			return true;
		}
		shelf->when_full = held;
	}
	return held + bytes <= shelf->when_full + shelf->space->slack;
}

static Size
slot_bytes(Datum ticket)
{
	Size mantissa = (ticket >> 1) % (1 << MANTISSA_BITS);

	return mantissa << (ticket >> (1 + MANTISSA_BITS)) % (1 << EXPONENT_BITS);
}

static uint64
slot_offset(Datum ticket)
{
	return (ticket >> POSITION_SHIFT) * SLOT_ALIGNMENT;
}

static Datum
add_slot(GvShelf *shelf, Size bytes)
{
	int exponent = Max(pg_leftmost_one_pos64(bytes) + 1 - MANTISSA_BITS, 0);
	Datum mantissa = ((bytes - 1) >> exponent) + 1;

	if (mantissa == 1 << MANTISSA_BITS)
	{
		mantissa /= 2;
		exponent++;
	}

	Datum position = shelf->size / SLOT_ALIGNMENT;
	Datum ticket = position << POSITION_SHIFT | (Datum) exponent << (1 + MANTISSA_BITS) |
				   mantissa << 1 | 1;
	Size taken = TYPEALIGN(SLOT_ALIGNMENT, slot_bytes(ticket));

	if (ticket >> GV_TICKET_BITS != 0)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("aggregate states are too large for a temporary file")));
	shelf->size += taken;
	shelf->space->disk += (int64) taken;
	shelf->space->peak_disk = Max(shelf->space->peak_disk, shelf->space->disk);
	return ticket;
}

Datum
gv_shelve(GvAccumulator *acc, Datum previous, const struct varlena *value)
{
	GvShelf *shelf = acc->common->shelf;
	Size size = VARSIZE_ANY(value);

	if (shelf->file == 0)
	{
		PrepareTempTablespaces();
		shelf->file = OpenTemporaryFile(false);
	}

	Datum ticket = size <= slot_bytes(previous) ? previous : add_slot(shelf, size);

	gv_file_write(shelf->file, slot_offset(ticket), value, size);
	acc->common->counters->of[GV_STATES_SHELVED]++;
	return ticket;
}

struct varlena *
gv_unshelve(GvAccumulator *acc, Datum ticket)
{
	Size room = slot_bytes(ticket);
	struct varlena *value = MemoryContextAllocHuge(CurrentMemoryContext, room + GV_PADDING);
	Size size = gv_file_read(acc->common->shelf->file, slot_offset(ticket), value, room);

	if (size == 0 || size < VARSIZE_ANY(value))
		elog(ERROR, "unexpected end of shelved states");
	return value;
}

/* The count of free chunks that could hold so many bytes; or NULL if none is kept. */
static inline uint32 *
free_chunks(const GvAccumulator *acc, Size bytes)
{
	GvShelf *shelf = acc->common->shelf;

	if (shelf == NULL || bytes > 1 << MAX_LISTED_POWER)
		return NULL;
	return &shelf->free_chunks[pg_ceil_log2_32(Max(bytes, MIN_CHUNK_BYTES))];
}

void
gv_discard(GvAccumulator *acc, Datum kept)
{
	if (kept == 0 || gv_is_ticket(kept))
		return;

	uint32 *count = free_chunks(acc, VARSIZE_ANY(DatumGetPointer(kept)));

	if (count != NULL)
		(*count)++;
	pfree(DatumGetPointer(kept));
}

Datum
gv_keep(GvAccumulator *acc, Datum kept, const struct varlena *value,
		const struct varlena *packed)
{
	Size size = VARSIZE_ANY(value);
	void *copy = DatumGetPointer(kept);

	if (kept == 0 || gv_is_ticket(kept) || VARSIZE_ANY(copy) != size)
	{
		uint32 *count = free_chunks(acc, size);

		gv_discard(acc, kept);
		if (count != NULL && *count > 0)
			(*count)--;
		else if (!gv_may_grow(acc, size))
			return gv_shelve(acc, gv_is_ticket(kept) ? kept : 0, packed);
		copy = MemoryContextAlloc(gv_enter_aggregate(acc), size);
	}
	memcpy(copy, value, size);
	return PointerGetDatum(copy);
}
