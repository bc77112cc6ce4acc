/*
 * deform.c
 *		Decoding the tuples of one heap page into columns.
 *
 * The server walks one tuple's attributes, each step waiting for the last.  Here
 * all tuples of a page take each step together, so the steps are independent
 * and each loop does one thing.  While every tuple has a fixed-width attribute,
 * they all move by the same distance, and stepping over it costs nothing.
 *
 * Positions are offsets into the page, which is MAXALIGNed as tuple data is.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tupdesc_details.h"
#include "access/tupmacs.h"

#include "base/compat.h"
#include "source/deform.h"

typedef struct GvAttribute
{
	int16 typlen;
	bool byval;
	uint8 alignment;
} GvAttribute;

/* Where each of a page's tuples has got to. */
typedef struct Cursors
{
	const char *page;
	int count;
	Size tuple_bytes; /* of all the tuples together */

	/* Tuple i is at positions[i] + ahead; each positions[i] is a multiple of "alignment". */
	uint32 positions[MaxHeapTuplesPerPage];
	uint32 ahead;
	uint32 alignment;

	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
	bool any_nulls;
	int min_natts;

	/* The null bitmaps' byte for the current attribute, and the AND of them all. */
	uint8 bits[MaxHeapTuplesPerPage];
	uint8 common_bits;
	bool absent[MaxHeapTuplesPerPage];
} Cursors;

static uint8
alignment_bytes(char typalign)
{
	return att_align_nominal(1, typalign);
}

GvDeformer *
gv_deformer_create(TupleDesc desc, const Bitmapset *attnos, int capacity)
{
	GvDeformer *deformer = palloc0(sizeof(GvDeformer));

	deformer->desc = desc;
	deformer->nattributes = Max(bms_prev_member(attnos, -1), 0);
	deformer->attributes = palloc(deformer->nattributes * sizeof(GvAttribute));
	deformer->columns = palloc0(deformer->nattributes * sizeof(GvColumn *));
	gv_arena_init(&deformer->arena, CurrentMemoryContext);

	for (int a = 0; a < deformer->nattributes; a++)
	{
		Form_pg_attribute form = TupleDescAttr(desc, a);

		deformer->attributes[a] =
			(GvAttribute){form->attlen, form->attbyval, alignment_bytes(form->attalign)};
		if (bms_is_member(a + 1, attnos))
			deformer->columns[a] = gv_column_create(capacity, false);
	}
	return deformer;
}

void
gv_deformer_start_batch(GvDeformer *deformer)
{
	gv_arena_reset(&deformer->arena);
	for (int a = 0; a < deformer->nattributes; a++)
	{
		if (deformer->columns[a] != NULL)
			deformer->columns[a]->has_nulls = false;
	}
}

static void
read_headers(Cursors *cursors, Page page, const OffsetNumber *lines, int count)
{
	uint32 infomasks = 0;
	uint32 min_natts = MaxTupleAttributeNumber;
	Size tuple_bytes = 0;

	for (int i = 0; i < count; i++)
	{
		ItemIdData line = *PageGetItemId(page, lines[i]);
		HeapTupleHeader tuple = (HeapTupleHeader) (page + line.lp_off);

		cursors->tuples[i] = tuple;
		cursors->positions[i] = line.lp_off + tuple->t_hoff;
		infomasks |= tuple->t_infomask;
		min_natts = Min(min_natts, HeapTupleHeaderGetNatts(tuple));
		tuple_bytes += line.lp_len;
	}
	cursors->page = page;
	cursors->count = count;
	cursors->tuple_bytes = tuple_bytes;
	cursors->ahead = 0;
	cursors->alignment = MAXIMUM_ALIGNOF;
	cursors->any_nulls = (infomasks & HEAP_HASNULL) != 0;
	cursors->min_natts = (int) min_natts;
}

/* Loads which of eight attributes each tuple stores, from attribute "a" on. */
static void
read_bitmaps(Cursors *cursors, int a)
{
	uint8 common = 0xFF;

	if (cursors->min_natts >= a + 8 && !cursors->any_nulls)
	{
		cursors->common_bits = common;
		return;
	}
	for (int i = 0; i < cursors->count; i++)
	{
		HeapTupleHeader tuple = cursors->tuples[i];
		int stored = Min(Max((int) HeapTupleHeaderGetNatts(tuple) - a, 0), 8);
		int has_bitmap = (tuple->t_infomask & HEAP_HASNULL) & (stored > 0);

		/* Every tuple has room for one byte of bitmap. */
		uint8 bitmap = tuple->t_bits[(a >> 3) & -has_bitmap] | (has_bitmap - 1);

		cursors->bits[i] = bitmap & ((1 << stored) - 1);
		common &= cursors->bits[i];
	}
	cursors->common_bits = common;
}

/* Does any tuple lack attribute "a"?  If so, marks those that do. */
static bool
find_absent(Cursors *cursors, int a, int nattributes)
{
	if (!cursors->any_nulls && cursors->min_natts >= nattributes)
		return false;
	if (a % 8 == 0)
		read_bitmaps(cursors, a);

	uint8 bit = 1 << (a % 8);

	if (cursors->common_bits & bit)
		return false;
	for (int i = 0; i < cursors->count; i++)
		cursors->absent[i] = !(cursors->bits[i] & bit);
	return true;
}

static inline uint32
align_to(uint32 position, uint32 alignment)
{
	return (position + alignment - 1) & ~(alignment - 1);
}

/* Copies a value out of the page, which has no padding, and returns the copy's end. */
static inline char *
copy_out(char *to, const char *page, uint32 position, uint32 size)
{
	if (likely(position + 2 * GV_PADDING <= BLCKSZ))
		gv_copy_padded(to, page + position, size);
	else
		memcpy(to, page + position, size);
	return to + size;
}

static inline char *
max_align(char *pointer)
{
	return pointer + (-(uintptr_t) pointer & (MAXIMUM_ALIGNOF - 1));
}

/* Room for one attribute of every tuple: their headers are larger than any padding. */
static char *
open_copies(GvArena *arena, const Cursors *cursors)
{
	gv_arena_reserve(arena, cursors->tuple_bytes, NULL);
	return arena->next;
}

static pg_attribute_always_inline void
fetch_words(const char *base, const uint32 *positions, int count, Datum *values, int typlen)
{
	for (int i = 0; i < count; i++)
		values[i] = fetch_att(base + positions[i], true, typlen);
}

/* A fixed-width attribute that every tuple has. */
static void
step_fixed(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena)
{
	uint32 *positions = cursors->positions;
	int count = cursors->count;

	if (attribute.alignment <= cursors->alignment)
		cursors->ahead = align_to(cursors->ahead, attribute.alignment);
	else
	{
		uint32 ahead = cursors->ahead;

		for (int i = 0; i < count; i++)
			positions[i] = align_to(positions[i] + ahead, attribute.alignment);
		cursors->ahead = 0;
		cursors->alignment = attribute.alignment;
	}

	const char *base = cursors->page + cursors->ahead;

	cursors->ahead += attribute.typlen;
	if (values == NULL)
		return;

	if (!attribute.byval)
	{
		char *to = open_copies(arena, cursors);

		for (int i = 0; i < count; i++)
		{
			to = max_align(to);
			values[i] = PointerGetDatum(to);
			to = copy_out(to, cursors->page, base - cursors->page + positions[i],
						  attribute.typlen);
		}
		arena->next = to;
	}
	else if (attribute.typlen == 4)
		fetch_words(base, positions, count, values, 4);
	else if (attribute.typlen == 8)
		fetch_words(base, positions, count, values, 8);
	else if (attribute.typlen == 2)
		fetch_words(base, positions, count, values, 2);
	else
		fetch_words(base, positions, count, values, 1);
}

/* A by-value attribute that some tuples lack.  Those read the page's header instead. */
static pg_attribute_always_inline void
step_sparse_words(Cursors *cursors, uint32 alignment, Datum *values, int typlen)
{
	const char *page = cursors->page;
	uint32 ahead = cursors->ahead;

	for (int i = 0; i < cursors->count; i++)
	{
		uint32 present = (uint32) cursors->absent[i] - 1;
		uint32 position = cursors->positions[i] + ahead;
		uint32 start = align_to(position, alignment);

		if (values != NULL)
			values[i] = fetch_att(page + (start & present), true, typlen);
		cursors->positions[i] = position + ((start + typlen - position) & present);
	}
}

/* Any by-reference attribute; fastest for a varlena with a short header. */
static pg_attribute_always_inline void
step_references(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena,
				bool sparse, bool wanted)
{
	const char *page = cursors->page;
	uint32 *positions = cursors->positions;
	uint32 ahead = cursors->ahead;
	uint16 buffer[MaxHeapTuplesPerPage];
	GvRows rows = gv_rows_first(cursors->count);
	char *to = wanted ? open_copies(arena, cursors) : NULL;

	if (sparse)
	{
		for (int i = 0; i < rows.count; i++)
			positions[i] += ahead;
		ahead = 0;
		rows = gv_rows_where(rows, cursors->absent, false, buffer);
	}

	for (int r = 0; r < rows.count; r++)
	{
		int i = sparse ? rows.index[r] : r;
		uint32 position = positions[i] + ahead;
		uint32 size;

		if (likely(attribute.typlen == -1 && VARATT_IS_1B(page + position) &&
				   !VARATT_IS_1B_E(page + position)))
			size = VARSIZE_1B(page + position);
		else
		{
			/* A varlena is aligned if padding or a four-byte header comes next. */
			if (attribute.typlen != -1 || !VARATT_NOT_PAD_BYTE(page + position))
				position = align_to(position, attribute.alignment);
			size = att_addlength_pointer(0, attribute.typlen, page + position);
			if (wanted)
				to = max_align(to);
		}

		positions[i] = position + size;
		if (wanted)
		{
			values[i] = PointerGetDatum(to);
			to = copy_out(to, page, position, size);
		}
	}
	if (wanted)
		arena->next = to;
}

/* An attribute after which the tuples' positions have nothing in common. */
static void
step_irregular(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena,
			   bool sparse)
{
	GvAttribute varlena = {-1, false, attribute.alignment};

	if (attribute.byval && attribute.typlen == 4)
		step_sparse_words(cursors, attribute.alignment, values, 4);
	else if (attribute.byval && attribute.typlen == 8)
		step_sparse_words(cursors, attribute.alignment, values, 8);
	else if (attribute.byval)
		step_sparse_words(cursors, attribute.alignment, values, attribute.typlen);
	else if (attribute.typlen != -1)
		step_references(cursors, attribute, values, arena, sparse, values != NULL);
	else if (sparse && values != NULL)
		step_references(cursors, varlena, values, arena, true, true);
	else if (sparse)
		step_references(cursors, varlena, values, arena, true, false);
	else if (values != NULL)
		step_references(cursors, varlena, values, arena, false, true);
	else
		step_references(cursors, varlena, values, arena, false, false);

	cursors->ahead = 0;
	cursors->alignment = 1;
}

static void
set_nulls(GvColumn *column, const Cursors *cursors, bool sparse, int first)
{
	if (sparse && !column->has_nulls)
		memset(column->nulls, false, first);
	column->has_nulls |= sparse;

	if (sparse)
		memcpy(column->nulls + first, cursors->absent, cursors->count);
	else if (column->has_nulls)
		memset(column->nulls + first, false, cursors->count);
}

/* Tuples older than an added column take the default that it was added with. */
static void
fill_missing(GvDeformer *deformer, const Cursors *cursors, int a, int first)
{
	GvColumn *column = deformer->columns[a];
	bool isnull;
	Datum value = getmissingattr(deformer->desc, a + 1, &isnull);

	if (isnull)
		return;
	if (!deformer->attributes[a].byval)
		value = gv_arena_copy(&deformer->arena, value, deformer->attributes[a].typlen);

	for (int i = 0; i < cursors->count; i++)
	{
		if ((int) HeapTupleHeaderGetNatts(cursors->tuples[i]) <= a)
		{
			column->values[first + i] = value;
			column->nulls[first + i] = false;
		}
	}
}

void
gv_deform(GvDeformer *deformer, Page page, const OffsetNumber *lines, int count, int first)
{
	Cursors cursors;

	if (count == 0 || deformer->nattributes == 0)
		return;

	read_headers(&cursors, page, lines, count);
	for (int a = 0; a < deformer->nattributes; a++)
	{
		GvAttribute attribute = deformer->attributes[a];
		GvColumn *column = deformer->columns[a];
		Datum *values = column != NULL ? column->values + first : NULL;
		bool sparse = find_absent(&cursors, a, deformer->nattributes);

		if (attribute.typlen > 0 && !sparse)
			step_fixed(&cursors, attribute, values, &deformer->arena);
		else
			step_irregular(&cursors, attribute, values, &deformer->arena, sparse);

		if (column == NULL)
			continue;
		set_nulls(column, &cursors, sparse, first);
		if (cursors.min_natts <= a)
			fill_missing(deformer, &cursors, a, first);
	}
}
