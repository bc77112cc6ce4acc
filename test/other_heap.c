/*
 * other_heap.c
 *		A table access method for the tests: the heap, less each page's odd-numbered tuples.
 *
 * Whoever reads its pages directly gets the wrong rows.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "fmgr.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(other_heap_handler);

static bool
next_even_tuple(TableScanDesc scan, ScanDirection direction, TupleTableSlot *slot)
{
	while (heap_getnextslot(scan, direction, slot))
	{
		if (ItemPointerGetOffsetNumber(&slot->tts_tid) % 2 == 0)
			return true;
	}
	return false;
}

Datum
other_heap_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine methods;

	methods = *GetHeapamTableAmRoutine();
	methods.scan_getnextslot = next_even_tuple;
	PG_RETURN_POINTER(&methods);
}
