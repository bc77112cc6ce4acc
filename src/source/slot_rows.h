/*
 * slot_rows.h
 *		Columns that are filled from a plan's tuples, a row at a time.
 *
 * A tuple's by-reference values last only until the next is asked for, so they
 * are copied.
 */
#ifndef GV_SLOT_ROWS_H
#define GV_SLOT_ROWS_H

#include "source/source.h"

typedef struct GvSlotAttribute
{
	int index; /* in the slot */
	int16 typlen;
	bool copied;
	GvColumn *column;
} GvSlotAttribute;

typedef struct GvSlotRows
{
	const GvColumn **columns; /* by attribute number - 1 */
	GvSlotAttribute *attributes;
	int nattributes;
	int last_attno;
	GvArena arena;
	int count;
} GvSlotRows;

/* The first compiles, and the second allocates the columns.  Both use the current context. */
extern void gv_slot_rows_init(GvSlotRows *rows, TupleDesc desc, GvWanted wanted);
extern void gv_slot_rows_open(GvSlotRows *rows, int capacity);

/* These bracket the rows of a batch. */
extern void gv_slot_rows_clear(GvSlotRows *rows);
extern void gv_slot_rows_finish(GvSlotRows *rows);

/* A virtual slot in which every attribute is NULL until gv_slot_load() sets it. */
extern TupleTableSlot *gv_slot_create(TupleDesc desc);

/* The other way: makes some attributes of such a slot those of one row of a batch. */
extern void gv_slot_load(TupleTableSlot *slot, const Bitmapset *attnos,
						 const GvColumn *const *columns, int row);

static inline Datum
gv_slot_copy_value(GvArena *arena, Datum value, int16 typlen)
{
	const char *from = DatumGetPointer(value);

	if (typlen != -1 || !gv_varlena_is_short(from))
		return gv_arena_copy(arena, value, typlen);

	char *copy = gv_arena_alloc(arena, VARSIZE_1B(from), 1);

	memcpy(copy, from, VARSIZE_1B(from));
	return PointerGetDatum(copy);
}

static inline void
gv_slot_rows_add(GvSlotRows *rows, TupleTableSlot *slot)
{
	int row = rows->count++;

	slot_getsomeattrs(slot, rows->last_attno);
	for (int i = 0; i < rows->nattributes; i++)
	{
		const GvSlotAttribute *attribute = &rows->attributes[i];
		GvColumn *column = attribute->column;
		Datum value = slot->tts_values[attribute->index];
		bool isnull = slot->tts_isnull[attribute->index];

		if (attribute->copied && !isnull)
			value = gv_slot_copy_value(&rows->arena, value, attribute->typlen);
		column->values[row] = value;
		column->nulls[row] = isnull;
	}
}

static inline bool
gv_slot_rows_have_room(const GvSlotRows *rows, GvBatchLimit limit)
{
	return rows->count < limit.rows && gv_arena_used(&rows->arena) < limit.bytes;
}

#endif /* GV_SLOT_ROWS_H */
