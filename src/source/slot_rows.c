/*
 * slot_rows.c
 *		Columns that are filled from a plan's tuples, a row at a time.
 */
#include "postgres.h"

#include "executor/tuptable.h"

#include "source/slot_rows.h"

void
gv_slot_rows_init(GvSlotRows *rows, TupleDesc desc, GvWanted wanted)
{
	*rows = (GvSlotRows){
		.columns = palloc0(desc->natts * sizeof(GvColumn *)),
		.attributes = palloc(bms_num_members(wanted.columns) * sizeof(GvSlotAttribute)),
	};
	for (int attno = -1; (attno = bms_next_member(wanted.columns, attno)) >= 0;)
	{
		Form_pg_attribute form = TupleDescAttr(desc, attno - 1);

		rows->attributes[rows->nattributes++] = (GvSlotAttribute){
			attno - 1, form->attlen, !form->attbyval && bms_is_member(attno, wanted.values)};
		rows->last_attno = attno;
	}
}

void
gv_slot_rows_open(GvSlotRows *rows, int capacity)
{
	gv_arena_init(&rows->arena, CurrentMemoryContext);
	for (int i = 0; i < rows->nattributes; i++)
	{
		GvSlotAttribute *attribute = &rows->attributes[i];

		attribute->column = gv_column_create(capacity, false);
		rows->columns[attribute->index] = attribute->column;
	}
}

void
gv_slot_rows_clear(GvSlotRows *rows)
{
	gv_arena_reset(&rows->arena);
	rows->count = 0;
}

void
gv_slot_rows_finish(GvSlotRows *rows)
{
	for (int i = 0; i < rows->nattributes; i++)
	{
		GvColumn *column = rows->attributes[i].column;

		column->has_nulls = memchr(column->nulls, true, rows->count) != NULL;
	}
}

TupleTableSlot *
gv_slot_create(TupleDesc desc)
{
	/* A copy is not reference-counted, so the slot need not be dropped. */
	return ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(CreateTupleDescCopy(desc), &TTSOpsVirtual));
}

void
gv_slot_load(TupleTableSlot *slot, const Bitmapset *attnos, const GvColumn *const *columns,
			 int row)
{
	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
	{
		slot->tts_values[attno - 1] = columns[attno - 1]->values[row];
		slot->tts_isnull[attno - 1] = gv_column_is_null(columns[attno - 1], row);
	}
}
