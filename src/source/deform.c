/*
 * deform.c
 *		Decoding the tuples of one heap page into columns.
 *
 * The server walks one tuple's attributes, each step waiting for the last.  Here
 * all tuples of a page take each step together, so the steps are independent
 * and each loop does one thing.  Where an attribute has the same width in every
 * tuple, they all move by the same distance, and stepping over it costs nothing.
 *
 * Positions are offsets into the page, which is MAXALIGNed as tuple data is.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tupdesc_details.h"
#include "access/tupmacs.h"
#include "port/pg_bitutils.h"

#include "base/cpu.h"
#include "source/deform.h"
#include "source/sweep.h"

typedef struct GvAttribute
{
	int16 typlen;
	bool byval;
	uint8 alignment;
	bool value_wanted;
	bool mere_gap; /* it has a fixed width, and no column */
} GvAttribute;

/* What is done with a by-reference value. */
typedef enum Taking
{
	SKIP,
	COPY,
	POINT,
} Taking;

/* Where each of a page's tuples has got to. */
typedef struct Cursors
{
	const char *page;
	int count;
	const OffsetNumber *lines;
	Size oversize;

	/* Tuple i is at positions[i] + ahead; each positions[i] is a multiple of "alignment". */
	uint32 positions[MaxHeapTuplesPerPage];
	uint32 ahead;
	uint32 alignment;

	uint32 starts[MaxHeapTuplesPerPage]; /* of the tuples' headers */
	bool any_nulls;
	int min_natts; /* no tuple has fewer attributes */
	bool in_place;

	/* The null bitmaps' byte for the current attribute, and the AND of them all. */
	uint8 bits[MaxHeapTuplesPerPage];
	uint8 common_bits;
	uint8 absent[MaxHeapTuplesPerPage];
} Cursors;

/* The end of a tuple's header, whose flags one instruction can combine with another's. */
typedef union HeaderEnd
{
	uint64 word;
	struct
	{
		uint16 unused;
		uint16 t_infomask2;
		uint16 t_infomask;
	} fields;
} HeaderEnd;

#define HEADER_END (offsetof(HeapTupleHeaderData, t_infomask2) - sizeof(uint16))

StaticAssertDecl(HEADER_END + sizeof(HeaderEnd) == MAXALIGN(SizeofHeapTupleHeader),
				 "the flags are in the last word of the shortest header");

static uint8
alignment_bytes(char typalign)
{
	return att_align_nominal(1, typalign);
}

GvDeformer *
gv_deformer_create(TupleDesc desc, const Bitmapset *attnos, const Bitmapset *values,
				   int capacity)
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

		deformer->attributes[a] = (GvAttribute){
			form->attlen, form->attbyval, alignment_bytes(form->attalign),
			bms_is_member(a + 1, values), form->attlen > 0 && !bms_is_member(a + 1, attnos)};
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

static inline HeapTupleHeader
tuple_at(const Cursors *cursors, int i)
{
	return (HeapTupleHeader) (cursors->page + cursors->starts[i]);
}

static void
read_headers(Cursors *cursors, const GvTuples *tuples)
{
	Page page = tuples->page;
	const OffsetNumber *lines = tuples->lines;
	int count = tuples->count;
	uint64 in_any = 0;
	uint64 in_all = PG_UINT64_MAX;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
	{
		uint32 start = ItemIdGetOffset(PageGetItemId(page, (Size) lines[i]));
		uint64 flags = *(const uint64 *) (page + start + HEADER_END);

		in_any |= flags;
		in_all &= flags;
		cursors->starts[i] = start;
		cursors->positions[i] = start + ((HeapTupleHeader) (page + start))->t_hoff;
	}
	cursors->page = page;
	cursors->lines = lines;
	cursors->oversize = tuples->oversize;
	cursors->count = count;
	cursors->ahead = 0;
	cursors->alignment = MAXIMUM_ALIGNOF;
	cursors->any_nulls = ((HeaderEnd){in_any}.fields.t_infomask & HEAP_HASNULL) != 0;
	cursors->min_natts = (HeaderEnd){in_all}.fields.t_infomask2 & HEAP_NATTS_MASK;
}

/*
 * Loads which of eight attributes each tuple stores, from attribute "a" on.
 * "truncated" is true if a tuple may end before one that is wanted.
 */
static pg_attribute_always_inline void
read_bitmaps(Cursors *cursors, int a, bool truncated)
{
	const char *page = cursors->page;
	int count = cursors->count;
	uint8 common = 0xFF;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
	{
		HeapTupleHeader tuple = (HeapTupleHeader) (page + cursors->starts[i]);
		int stored = truncated ? Min(Max((int) HeapTupleHeaderGetNatts(tuple) - a, 0), 8) : 8;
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
	bool truncated = cursors->min_natts < Min(a - a % 8 + 8, nattributes);
	uint8 bit = 1 << (a % 8);
	int count = cursors->count;

	if (!cursors->any_nulls && !truncated)
		return false;

	if (a % 8 == 0 && truncated)
		read_bitmaps(cursors, a, true);
	else if (a == 0)
		read_bitmaps(cursors, 0, false);
	else if (a % 8 == 0)
		read_bitmaps(cursors, a, false);

	if (cursors->common_bits & bit)
		return false;
	for (int i = 0; i < count; i++)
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
copy_out(char *to, const char *page, const char *from, Size size)
{
	if (likely(from <= page + BLCKSZ - (Size) 2 * GV_PADDING))
		gv_copy_padded(to, from, size);
	else
		memcpy(to, from, size);
	return to + size;
}

static inline char *
max_align(char *pointer)
{
	return pointer + (-(uintptr_t) pointer & (MAXIMUM_ALIGNOF - 1));
}

/* A value can stay where it is if the page itself pads it. */
static inline Datum
point_to(const char *page, const char *from, Size size, GvArena *arena)
{
	if (likely(from + size <= page + BLCKSZ - GV_PADDING))
		return PointerGetDatum(from);
	return PointerGetDatum(memcpy(gv_arena_alloc(arena, size, MAXIMUM_ALIGNOF), from, size));
}

/* Room for one attribute of every tuple: their headers are larger than any padding. */
static char *
open_copies(GvArena *arena, const Cursors *cursors)
{
	Size bytes = cursors->oversize;

	/* A page's worth is always enough, but too much to ask of a small budget. */
	if (arena->end - arena->next >= BLCKSZ + bytes)
		return arena->next;

	for (int i = 0; i < cursors->count; i++)
		bytes += ItemIdGetLength(PageGetItemId((Page) cursors->page, cursors->lines[i]));
	gv_arena_reserve(arena, bytes, NULL);
	return arena->next;
}

static pg_attribute_always_inline void
fetch_words(const char *base, const uint32 *positions, int count, Datum *values, int typlen)
{
#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		values[i] = fetch_att(base + positions[i], true, typlen);
}

/* Copies the "stride" bytes that end with each value, which cannot reach outside its tuple. */
static pg_attribute_always_inline void
copy_short(const Cursors *cursors, const char *base, Size size, Datum *values, char *to,
		   Size stride)
{
	const uint32 *positions = cursors->positions;
	Size slack = stride - size;
	int count = cursors->count;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		memcpy(to + i * stride, base + positions[i] - slack, stride);
	for (int i = 0; i < count; i++)
		values[i] = PointerGetDatum(to + slack) + i * stride;
}

static void
fetch_copies(const Cursors *cursors, const char *base, GvAttribute attribute, Datum *values,
			 GvArena *arena)
{
	const char *page = cursors->page;
	Size size = attribute.typlen;
	Size stride = MAXALIGN(size);
	bool may_shift = attribute.alignment == 1 || size == stride;
	int count = cursors->count;
	char *to = max_align(open_copies(arena, cursors));

	arena->next = to + count * stride;
	if (may_shift && stride == sizeof(uint64))
		copy_short(cursors, base, size, values, to, sizeof(uint64));
	else if (may_shift && stride == 2 * sizeof(uint64))
		copy_short(cursors, base, size, values, to, 2 * sizeof(uint64));
	else
	{
#pragma GCC unroll 2
		for (int i = 0; i < count; i++, to += stride)
		{
			values[i] = PointerGetDatum(to);
			copy_out(to, page, base + cursors->positions[i], size);
		}
	}
}

static void
fetch_pointers(const Cursors *cursors, const char *base, Size size, Datum *values,
			   GvArena *arena)
{
	const char *page = cursors->page;
	int count = cursors->count;

#pragma GCC unroll 4
	for (int i = 0; i < count; i++)
		values[i] = point_to(page, base + cursors->positions[i], size, arena);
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

	if (!attribute.byval && cursors->in_place)
		fetch_pointers(cursors, base, attribute.typlen, values, arena);
	else if (!attribute.byval)
		fetch_copies(cursors, base, attribute, values, arena);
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
	int count = cursors->count;
	uint32 sources[MaxHeapTuplesPerPage];

	for (int i = 0; i < count; i++)
	{
		uint32 present = (uint32) cursors->absent[i] - 1;
		uint32 position = cursors->positions[i] + ahead;
		uint32 start = align_to(position, alignment);

		sources[i] = start & present;
		cursors->positions[i] = position + ((start + typlen - position) & present);
	}
	cursors->ahead = 0;
	if (values != NULL)
		fetch_words(page, sources, count, values, typlen);
}

/* Any by-reference attribute; fastest for a varlena with a short header. */
static pg_attribute_always_inline void
step_references(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena,
				bool sparse, Taking taking)
{
	const char *page = cursors->page;
	const char *base = page + cursors->ahead;
	uint32 *positions = cursors->positions;
	uint16 buffer[MaxHeapTuplesPerPage];
	GvRows rows = gv_rows_first(cursors->count);
	char *to = taking == COPY ? open_copies(arena, cursors) : NULL;

	if (sparse)
		rows = gv_rows_where(rows, (const bool *) cursors->absent, false, buffer);

#pragma GCC unroll 2
	for (int r = 0; r < rows.count; r++)
	{
		int i = sparse ? rows.index[r] : r;
		const char *from = base + positions[i];
		Size size;

		if (likely(attribute.typlen == -1 && gv_varlena_is_short(from)))
			size = VARSIZE_1B(from);
		else
		{
			/* A varlena is aligned if padding or a four-byte header comes next. */
			if (attribute.typlen != -1 || !VARATT_NOT_PAD_BYTE(from))
				from = page + align_to(from - page, attribute.alignment);
			size = att_addlength_pointer(0, attribute.typlen, from);
			positions[i] = from - base;
			if (taking == COPY)
				to = max_align(to);
		}

		positions[i] += size;
		if (taking == POINT)
			values[i] = point_to(page, from, size, arena);
		else if (taking == COPY)
		{
			values[i] = PointerGetDatum(to);
			to = copy_out(to, page, from, size);
		}
	}
	if (taking == COPY)
		arena->next = to;
}

/* Codes and char(n) often have one short header throughout a page, and so a fixed width. */
static GvAttribute
narrow_varlena(const Cursors *cursors, GvAttribute attribute)
{
	const char *base = cursors->page + cursors->ahead;
	const char *first = base + cursors->positions[0];
	int count = cursors->count;

	if (!gv_varlena_is_short(first))
		return attribute;

#pragma GCC unroll 4
	for (int i = 1; i < count; i++)
	{
		if (base[cursors->positions[i]] != *first)
			return attribute;
	}
	return (GvAttribute){VARSIZE_1B(first), false, 1};
}

/* "sparse" must be a literal. */
static pg_attribute_always_inline void
step_varlenas(Cursors *cursors, uint8 alignment, Datum *values, GvArena *arena, bool sparse)
{
	GvAttribute varlena = {-1, false, alignment};

	if (values == NULL)
		step_references(cursors, varlena, values, arena, sparse, SKIP);
	else if (cursors->in_place)
		step_references(cursors, varlena, values, arena, sparse, POINT);
	else
		step_references(cursors, varlena, values, arena, sparse, COPY);
}

/* An attribute after which the tuples' positions have nothing in common. */
static void
step_irregular(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena,
			   bool sparse)
{
	if (attribute.byval && attribute.typlen == 4)
		step_sparse_words(cursors, attribute.alignment, values, 4);
	else if (attribute.byval && attribute.typlen == 8)
		step_sparse_words(cursors, attribute.alignment, values, 8);
	else if (attribute.byval)
		step_sparse_words(cursors, attribute.alignment, values, attribute.typlen);
	else if (attribute.typlen != -1)
		step_references(cursors, attribute, values, arena, sparse,
						values != NULL ? COPY : SKIP);
	else if (sparse)
		step_varlenas(cursors, attribute.alignment, values, arena, true);
	else
		step_varlenas(cursors, attribute.alignment, values, arena, false);

	cursors->alignment = 1;
}

static inline void
step(Cursors *cursors, GvAttribute attribute, Datum *values, GvArena *arena, bool sparse)
{
	if (attribute.typlen == -1 && !sparse)
		attribute = narrow_varlena(cursors, attribute);
	if ((attribute.byval || attribute.typlen > 0) && !sparse)
		step_fixed(cursors, attribute, values, arena);
	else
		step_irregular(cursors, attribute, values, arena, sparse);
}

/*
 * Passes over the attributes after "a" that only move all tuples by one distance, as far
 * as it is known that all have them.  Returns the last.
 */
static int
skip_gaps(Cursors *cursors, const GvAttribute *attributes, int a, int nattributes)
{
	uint32 ahead = cursors->ahead;
	int end = nattributes;

	if (cursors->min_natts < nattributes)
		return a;
	if (cursors->any_nulls)
		end = Min(end,
				  a + 1 +
					  pg_rightmost_one_pos32(~((uint32) cursors->common_bits >> (a % 8 + 1))));
	for (; a + 1 < end && attributes[a + 1].mere_gap &&
		   attributes[a + 1].alignment <= cursors->alignment;
		 a++)
		ahead = align_to(ahead, attributes[a + 1].alignment) + attributes[a + 1].typlen;
	cursors->ahead = ahead;
	return a;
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
		if ((int) HeapTupleHeaderGetNatts(tuple_at(cursors, i)) <= a)
		{
			column->values[first + i] = value;
			column->nulls[first + i] = false;
		}
	}
}

static void
deform(GvDeformer *deformer, const GvTuples *tuples, int first)
{
	Cursors cursors;

	read_headers(&cursors, tuples);
	gv_sweep_on();
	cursors.in_place = deformer->in_place;
	for (int a = 0; a < deformer->nattributes; a++)
	{
		GvAttribute attribute = deformer->attributes[a];
		GvColumn *column = deformer->columns[a];
		Datum *values = attribute.value_wanted ? column->values + first : NULL;
		bool sparse = find_absent(&cursors, a, deformer->nattributes);

		if (values != NULL || a + 1 < deformer->nattributes)
			step(&cursors, attribute, values, &deformer->arena, sparse);
		if (values != NULL || attribute.typlen == -1)
			gv_sweep_on();
		if (column == NULL)
		{
			a = skip_gaps(&cursors, deformer->attributes, a, deformer->nattributes);
			continue;
		}
		set_nulls(column, &cursors, sparse, first);
		if (cursors.min_natts <= a)
			fill_missing(deformer, &cursors, a, first);
	}
}

GV_CLONE(void, deform, (GvDeformer * deformer, const GvTuples *tuples, int first),
		 (deformer, tuples, first));

void
gv_deform(GvDeformer *deformer, GvTuples tuples, int first)
{
	if (tuples.count > 0 && deformer->nattributes > 0)
		deform_cloned(deformer, &tuples, first);
}
