/*
 * bitmap_rows.c
 *		Supplies the tuples of a bitmap heap scan whose table is in shared buffers.
 *
 * With a row or two on each page, such a scan spends its time waiting for memory.  So
 * we take the bitmap from the node's child, and queue its pages for runs.c.  The node
 * itself never starts.  A table that has to be read is left to it, since it combines
 * and overlaps its reads, and so is a bitmap that workers share.
 */
#include "postgres.h"

#include "base/compat.h"
#include "source/bitmap_rows.h"
#include "source/runs.h"

typedef struct BitmapRows
{
	GvSupplier supplier;
	BitmapHeapScanState *node;
	GvCounters *counters;
	GvRunReader reader;
	GvStaging staging;

	bool started;				  /* since the last rescan */
	TIDBitmap *bitmap;			  /* NULL once it has been read */
	TBMPrivateIterator *iterator; /* over that */
	BlockNumber npages;			  /* in the table */
} BitmapRows;

static void
start(BitmapRows *self)
{
	self->bitmap = castNode(TIDBitmap, MultiExecProcNode(outerPlanState(self->node)));
	self->iterator = tbm_begin_private_iterate(self->bitmap);
	self->npages = RelationGetNumberOfBlocks(self->node->ss.ss_currentRelation);
	self->started = true;
}

static void
free_bitmap(BitmapRows *self)
{
	if (self->bitmap == NULL)
		return;
	tbm_end_private_iterate(self->iterator);
	tbm_free(self->bitmap);
	self->bitmap = NULL;
}

static bool
refill(void *owner, int most)
{
	BitmapRows *self = owner;
	GvRunReader *reader = &self->reader;
	int nlines = 0;

	if (!self->started)
		start(self);
	most = Min(most, MaxHeapTuplesPerPage);
	while (self->bitmap != NULL && nlines < most && reader->nruns < most)
	{
		GvRun run = {.first = nlines};
		int count = gv_next_bitmap_page(self->iterator, &run.block,
										reader->queue->lines + nlines, &run.recheck);

		/* An index that knows only ranges of pages may name some beyond the table's end. */
		if (count < 0 || run.block >= self->npages)
		{
			free_bitmap(self);
			break;
		}
		if (count > 0)
			gv_bitmap_stats(self->node)->exact_pages++;
		else
			gv_bitmap_stats(self->node)->lossy_pages++;
		run.count = count;
		reader->queue->runs[reader->nruns++] = run;
		nlines += count;
	}
	self->counters->of[GV_PAGES_FROM_BITMAP] += reader->nruns;
	return reader->nruns > 0;
}

static bool
next_rows(GvSupplier *supplier, int most, GvTuples *tuples, bool *recheck)
{
	return gv_runs_next(&((BitmapRows *) supplier)->reader, most, tuples, recheck);
}

static void
open_bitmap_rows(GvSupplier *supplier, int nattributes)
{
	BitmapRows *self = (BitmapRows *) supplier;
	ScanState *scan = &self->node->ss;

	self->staging.page = palloc(BLCKSZ);
	self->reader = (GvRunReader){refill, self, scan->ps.state->es_snapshot,
								 scan->ss_currentRelation, &self->staging};
	gv_runs_open(&self->reader, scan->ss_currentRelation, nattributes);
	self->reader.finder.advises_always = true;
}

static void
release_bitmap_rows(GvSupplier *supplier)
{
	BitmapRows *self = (BitmapRows *) supplier;

	gv_runs_unpin(&self->reader);
	free_bitmap(self);
}

static void
rescan_bitmap_rows(GvSupplier *supplier)
{
	BitmapRows *self = (BitmapRows *) supplier;

	release_bitmap_rows(supplier);
	gv_runs_rescan(&self->reader);
	self->started = false;
}

static const GvSupplierMethods bitmap_rows_methods = {
	.supply = GV_FROM_HEAP_PAGES,
	.open = open_bitmap_rows,
	.next = next_rows,
	.rescan = rescan_bitmap_rows,
	.release = release_bitmap_rows,
};

GvSupplier *
gv_bitmap_rows_create(ScanState *node, GvCounters *counters)
{
	if (!IsA(node, BitmapHeapScanState) || node->ps.plan->parallel_aware ||
		!gv_table_seems_cached(node->ss_currentRelation))
		return NULL;

	BitmapRows *self = palloc(sizeof(BitmapRows));

	*self = (BitmapRows){{&bitmap_rows_methods}, (BitmapHeapScanState *) node, counters};
	return &self->supplier;
}
