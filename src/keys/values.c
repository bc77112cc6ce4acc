/*
 * values.c
 *		One column's value for each group: what the group's first row had.
 *
 * A fixed-width value is its own cell.  Any other has a cell of a few words, which
 * points into the arena or, for a short varlena that fits, is the varlena.  The
 * two are told apart as a short header is from any other: an even address in
 * user space has neither the lowest bit set nor the highest.
 *
 * A column starts without null flags, and gets them with its first NULL.
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "base/prefetch.h"
#include "keys/values.h"

/* The widest cell for a varlena.  It is filled by whole words, from a padded value. */
#define MAX_VARLENA_CELL GV_PADDING

void
gv_values_init(GvValues *values, GvColumnType type, GvArena *arena, int capacity)
{
	Size width = sizeof(char *);

	if (type.typlen > 0)
		width = type.byval ? type.typlen : MAXALIGN(type.typlen);

	values->type = type;
	values->nullable = false;
	gv_array_init(&values->cells, arena, width, capacity);
	gv_array_init(&values->nulls, arena, sizeof(bool), capacity);
}

void
gv_values_reset(GvValues *values)
{
	values->nullable = false;
	gv_array_reset(&values->cells);
	gv_array_reset(&values->nulls);
}

void
gv_values_fit_cells(GvValues *values, const GvColumn *column, GvRows rows)
{
	Size longest = sizeof(char *);
	Size with_pointers = 0;

	if (values->type.typlen != -1)
		return;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Size size = gv_column_is_null(column, row)
						? 0
						: VARSIZE_ANY(DatumGetPointer(column->values[row]));

		longest = Max(longest, TYPEALIGN(sizeof(char *), size));
		with_pointers += sizeof(char *) + (size > sizeof(char *) ? size : 0);
	}

	Assert(values->cells.nsegments == 0);
	values->cells.width = longest <= MAX_VARLENA_CELL && longest * rows.count <= with_pointers
							  ? longest
							  : sizeof(char *);
}

Size
gv_values_bytes_needed(const GvValues *values, uint32 ngroups, const GvColumn *column,
					   GvRows rows)
{
	Size bytes = gv_array_bytes_needed(&values->cells, ngroups + rows.count);
	int16 typlen = values->type.typlen;

	if (values->nullable || column->has_nulls)
		bytes += gv_array_bytes_needed(&values->nulls, ngroups + rows.count);
	if (typlen > 0)
		return bytes;

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		if (gv_column_is_null(column, row))
			continue;

		const char *value = DatumGetPointer(column->values[row]);

		if (typlen == -1 && gv_varlena_is_short(value))
			bytes += VARSIZE_1B(value) > values->cells.width ? VARSIZE_1B(value) + 2 : 0;
		else
			bytes += gv_arena_copy_size(column->values[row], typlen);
	}
	return bytes;
}

static void
append_nulls(GvValues *values, uint32 ngroups, const GvColumn *column, const uint16 *rows,
			 int count)
{
	gv_array_extend(&values->nulls, ngroups + count);
	if (!values->nullable)
	{
		for (uint32 i = 0; i < values->nulls.nsegments; i++)
			memset(values->nulls.segments[i], false, 1U << values->nulls.shift);
		values->nullable = true;
	}
	for (int i = 0; i < count; i++)
		*(bool *) gv_array_at(&values->nulls, ngroups + i) = gv_column_is_null(column, rows[i]);
}

static pg_attribute_always_inline void
append_words(GvArray cells, uint32 ngroups, const Datum *from, const uint16 *rows, int count,
			 int width)
{
	for (int i = 0; i < count; i++)
		store_att_byval(gv_array_at(&cells, ngroups + i), from[rows[i]], width);
}

static inline void
store_varlena(char *cell, Size width, Datum value, GvArena *arena)
{
	const char *varlena = DatumGetPointer(value);

	if (!gv_varlena_is_short(varlena))
		*(Datum *) cell = gv_arena_copy(arena, value, -1);
	else if (VARSIZE_1B(varlena) <= width)
	{
		for (Size offset = 0; offset < MAX_VARLENA_CELL && offset < width;
			 offset += sizeof(uint64))
			memcpy(cell + offset, varlena + offset, sizeof(uint64));
	}
	else
	{
		Size size = VARSIZE_1B(varlena);
		char *copy = gv_arena_alloc(arena, size, 2);

		gv_copy_padded(copy, varlena, size);
		*(char **) cell = copy;
	}
}

static void
append_references(GvValues *values, uint32 ngroups, const GvColumn *column, const uint16 *rows,
				  int count)
{
	GvArray cells = values->cells;
	int16 typlen = values->type.typlen;

	for (int i = 0; i < count; i++)
	{
		char *cell = gv_array_at(&cells, ngroups + i);
		Datum value = column->values[rows[i]];

		if (gv_column_is_null(column, rows[i]))
			*(Datum *) cell = 0;
		else if (typlen == -1)
			store_varlena(cell, cells.width, value, cells.arena);
		else if (typlen > 0)
			memcpy(cell, DatumGetPointer(value), typlen);
		else
			*(Datum *) cell = gv_arena_copy(cells.arena, value, typlen);
	}
}

void
gv_values_append(GvValues *values, uint32 ngroups, const GvColumn *column, const uint16 *rows,
				 int count)
{
	gv_array_extend(&values->cells, ngroups + count);
	if (values->nullable || column->has_nulls)
		append_nulls(values, ngroups, column, rows, count);

	if (!values->type.byval)
		append_references(values, ngroups, column, rows, count);
	else if (values->type.typlen == 8)
		append_words(values->cells, ngroups, column->values, rows, count, 8);
	else if (values->type.typlen == 4)
		append_words(values->cells, ngroups, column->values, rows, count, 4);
	else
		append_words(values->cells, ngroups, column->values, rows, count, values->type.typlen);
}

static pg_attribute_always_inline void
gather_cells(GvArray cells, const uint32 *ids, GvRows rows, Datum *result, bool byval,
			 int typlen)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		const char *cell = gv_array_at(&cells, ids[row]);

		if (typlen != -1)
			result[row] = fetch_att(cell, byval, typlen);
		else
		{
			const char *pointer = *(const char *const *) cell;

			result[row] = PointerGetDatum(VARATT_IS_1B(cell) ? cell : pointer);
		}
	}
}

void
gv_values_prefetch(const GvValues *values, const uint32 *ids, GvRows rows)
{
	GvArray cells = values->cells;

	if (((Size) cells.nsegments << cells.shift) * cells.width <= GV_CACHED_BYTES)
		return;
	for (int i = 0; i < rows.count; i++)
		gv_prefetch_far(gv_array_at(&cells, ids[rows.index[i]]));
}

void
gv_values_gather(const GvValues *values, const uint32 *ids, GvRows rows, GvColumn *result)
{
	int16 typlen = values->type.typlen;

	if (typlen == -1)
		gather_cells(values->cells, ids, rows, result->values, false, -1);
	else if (typlen == -2 || (values->type.byval && typlen == 8))
		gather_cells(values->cells, ids, rows, result->values, true, 8);
	else if (values->type.byval && typlen == 4)
		gather_cells(values->cells, ids, rows, result->values, true, 4);
	else
		gather_cells(values->cells, ids, rows, result->values, values->type.byval, typlen);

	result->has_nulls = values->nullable;
	if (values->nullable)
	{
		GvArray nulls = values->nulls;

		for (int i = 0; i < rows.count; i++)
			result->nulls[rows.index[i]] = *(bool *) gv_array_at(&nulls, ids[rows.index[i]]);
	}
}
