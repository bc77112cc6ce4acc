/*
 * index_only.c
 *		Supplies the tuples of an index-only scan.
 *
 * An index stores a tuple's values as the heap does, behind another header.  So
 * each visible entry is copied to the staging page with a heap tuple's header, and
 * is decoded like one.  Visibility is settled while the entry is current, in the
 * server's way: by the map if possible, and otherwise in the heap.
 */
#include "postgres.h"

#include "access/itup.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "source/index_only.h"
#include "source/kinds.h"

#define PLAIN_HEADER_BYTES MAXALIGN(SizeofHeapTupleHeader)
#define NULLS_HEADER_BYTES MAXALIGN(SizeofHeapTupleHeader + sizeof(IndexAttributeBitMapData))

/* How an entry becomes a heap tuple. */
typedef enum Format
{
	NO_VALUES, /* none is wanted */
	SAME_LAYOUT,
	CONVERTED,
} Format;

typedef struct IndexOnly
{
	GvIndexCursor cursor;
	bool wants_values;
	MemoryContext converted; /* holds the latest tuple in that format */
} IndexOnly;

static TupleDesc
scan_desc(const IndexOnly *self)
{
	return self->cursor.node->ss_ScanTupleSlot->tts_tupleDescriptor;
}

/* An operator class may store another type than it returns: a name is kept as a cstring. */
static Format
entry_format(const IndexOnly *self)
{
	IndexScanDesc scan = self->cursor.scan;
	TupleDesc desc = scan_desc(self);

	if (scan->xs_hitup == NULL && scan->xs_itup == NULL)
		elog(ERROR, "no data returned for index-only scan");
	if (!self->wants_values)
		return NO_VALUES;
	if (scan->xs_hitup != NULL)
		return CONVERTED;

	for (int a = 0; a < desc->natts; a++)
	{
		Form_pg_attribute stored = TupleDescAttr(scan->xs_itupdesc, a);
		Form_pg_attribute returned = TupleDescAttr(desc, a);

		if (stored->attlen != returned->attlen || stored->attalign != returned->attalign)
			return CONVERTED;
	}
	return SAME_LAYOUT;
}

static bool
is_visible_in_heap(GvIndexCursor *cursor)
{
	TupleTableSlot *slot = ((IndexOnlyScanState *) cursor->node)->ioss_TableSlot;

	CHECK_FOR_INTERRUPTS();
	InstrCountTuples2(cursor->node, 1);
	if (!index_fetch_heap(cursor->scan, slot))
		return false;
	ExecClearTuple(slot);
	return true;
}

static pg_attribute_always_inline bool
find_visible_entry(GvIndexCursor *cursor, bool serializable)
{
	for (; gv_index_find_entry(cursor); gv_index_take_entry(cursor))
	{
		BlockNumber block = gv_index_entry_block(cursor);

		if (likely(gv_map_all_visible(&cursor->map, block)))
		{
			if (unlikely(serializable))
				PredicateLockPage(cursor->map.table, block, cursor->scan->xs_snapshot);
			return true;
		}
		if (is_visible_in_heap(cursor))
			return true;
	}
	return false;
}

/* Only what the deformer reads of the header is filled in. */
static pg_attribute_always_inline bool
stage_index_tuple(GvStaging *staging, IndexTuple entry, int natts, bool has_nulls)
{
	Size header_bytes = has_nulls ? NULLS_HEADER_BYTES : PLAIN_HEADER_BYTES;
	Size offset = IndexInfoFindDataOffset(has_nulls ? INDEX_NULL_MASK : 0);
	Size data_bytes = MAXALIGN(IndexTupleSize(entry)) - offset;

	if (!gv_staging_fits(staging, 1, header_bytes + data_bytes))
		return false;

	HeapTupleHeader tuple =
		(HeapTupleHeader) gv_staging_add(staging, header_bytes + data_bytes);

	tuple->t_infomask2 = natts;
	tuple->t_infomask = has_nulls ? HEAP_HASNULL : 0;
	tuple->t_hoff = header_bytes;
	if (has_nulls)
		memcpy(tuple->t_bits, entry + 1, sizeof(IndexAttributeBitMapData));
	gv_copy_words((char *) tuple + header_bytes, (const char *) entry + offset, data_bytes);
	return true;
}

static HeapTuple
convert_index_tuple(IndexOnly *self)
{
	IndexScanDesc scan = self->cursor.scan;
	TupleDesc desc = scan_desc(self);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	NameData names[INDEX_MAX_KEYS];

	index_deform_tuple(scan->xs_itup, scan->xs_itupdesc, values, nulls);
	for (int a = 0; a < desc->natts; a++)
	{
		if (!nulls[a] && TupleDescAttr(scan->xs_itupdesc, a)->atttypid == CSTRINGOID &&
			TupleDescAttr(desc, a)->attlen == NAMEDATALEN)
		{
			namestrcpy(&names[a], DatumGetCString(values[a]));
			values[a] = NameGetDatum(&names[a]);
		}
	}

	MemoryContext caller = MemoryContextSwitchTo(self->converted);
	HeapTuple tuple = heap_form_tuple(desc, values, nulls);

	MemoryContextSwitchTo(caller);
	return tuple;
}

/* An index that rebuilds values from pieces can return more than a page holds. */
static bool
stage_converted(IndexOnly *self, GvTuples *oversized)
{
	GvStaging *staging = &self->cursor.staging;
	HeapTuple tuple = self->cursor.scan->xs_hitup;

	MemoryContextReset(self->converted);
	if (tuple == NULL)
		tuple = convert_index_tuple(self);
	if (gv_staging_fits(staging, 1, MAXALIGN(tuple->t_len)))
	{
		memcpy(gv_staging_add(staging, tuple->t_len), tuple->t_data, tuple->t_len);
		return true;
	}
	if (staging->count > 0)
		return false;

	int start = MAXALIGN(SizeOfPageHeaderData + sizeof(ItemIdData));
	GvStaging large = {MemoryContextAlloc(self->converted, start + tuple->t_len),
					   .upper = start, .origins = staging->origins};

	memcpy(gv_staging_add(&large, 0), tuple->t_data, tuple->t_len);
	*oversized = gv_staged_tuples(&large);
	oversized->oversize = tuple->t_len;
	return true;
}

/* Takes the current entry, which is visible, and those after it for as long as they fit. */
static pg_attribute_always_inline GvTuples
stage_entries(IndexOnly *self, int most, Format format)
{
	GvIndexCursor *cursor = &self->cursor;
	GvStaging *staging = &cursor->staging;
	bool recheck = cursor->scan->xs_recheck;
	bool serializable = IsolationIsSerializable();
	int natts = scan_desc(self)->natts;
	GvTuples oversized = {0};

	do
	{
		IndexTuple entry = cursor->scan->xs_itup;

		if (staging->origins != NULL)
			staging->origins[staging->count] = cursor->origin;
		if (format == NO_VALUES)
			staging->count++;
		else if (format == CONVERTED		 ? !stage_converted(self, &oversized)
				 : IndexTupleHasNulls(entry) ? !stage_index_tuple(staging, entry, natts, true)
											 : !stage_index_tuple(staging, entry, natts, false))
			break;
		cursor->found_row = cursor->first_row_only;
		gv_index_take_entry(cursor);
	} while (oversized.count == 0 && staging->count < most &&
			 find_visible_entry(cursor, serializable) && cursor->scan->xs_recheck == recheck);

	return oversized.count > 0 ? oversized : gv_staged_tuples(staging);
}

static bool
next_entries(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	IndexOnly *self = (IndexOnly *) supplier;
	GvIndexCursor *cursor = &self->cursor;

	/* An entry that is left over has been found visible. */
	gv_index_cursor_resume(cursor);
	if (cursor->position != GV_ON_ENTRY &&
		!find_visible_entry(cursor, IsolationIsSerializable()))
		return false;

	Format format = entry_format(self);

	most = Min(most, MaxHeapTuplesPerPage);
	*recheck = cursor->scan->xs_recheck;
	*tuples = format == SAME_LAYOUT ? stage_entries(self, most, SAME_LAYOUT)
			  : format == NO_VALUES ? stage_entries(self, most, NO_VALUES)
									: stage_entries(self, most, CONVERTED);
	return true;
}

static void
open_index_only(GvSupplier *supplier, int nattributes)
{
	IndexOnly *self = (IndexOnly *) supplier;

	gv_index_cursor_open(supplier, nattributes);
	self->wants_values = nattributes > 0;
	self->converted = AllocSetContextCreate(CurrentMemoryContext, "GroupValues index tuple",
											ALLOCSET_SMALL_SIZES);
}

static const GvSupplierMethods index_only_methods = {
	.supply = GV_FROM_INDEX,
	.open = open_index_only,
	.next = next_entries,
	.rescan = gv_index_cursor_rescan,
	.release = gv_index_cursor_release,
};

GvIndexCursor *
gv_index_only_create(PlanState *node)
{
	return gv_index_cursor_alloc(sizeof(IndexOnly), &index_only_methods, node);
}

static GvSource *
create_index_only(PlanState *node, GvWanted wanted, GvSourceContext *context)
{
	return gv_index_source_create(gv_index_only_create(node), wanted, context);
}

const GvSourceKind gv_index_only_kind = {GV_FROM_INDEX, gv_check_index_scan, NULL,
										 create_index_only};
