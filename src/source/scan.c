/*
 * scan.c
 *		A source that filters and decodes a table's tuples, whoever supplies them.
 *
 * Each step decodes only the columns that it reads, and only for the tuples that
 * are left: first the quals, then a reader's row filter, and last the output.  The
 * first two read values where they lie.  The output's are copied, so that only one
 * page is ever pinned.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "expr/expr.h"
#include "expr/traits.h"
#include "source/projection.h"
#include "source/scan.h"

/*
 * A row filter costs a pass over the tuples, which it repays only by dropping most
 * of them.  If it fails to in one sample, it rests for many times as long.
 */
#define FILTER_SAMPLE_ROWS 2048
#define FILTER_REST_ROWS (32 * FILTER_SAMPLE_ROWS)

/*
 * The work above a parallel scan is shared out as its pages are.  Filling a batch with rare
 * rows could take most of them, so a batch ends once it has this share of the table.
 */
#define PARALLEL_SHARES 128

typedef struct ScanSource
{
	GvSource source;
	ScanState *node;
	GvSupplier *supplier;
	GvWanted wanted;
	GvWanted tested;

	/* All NULL if there is nothing to check. */
	GvProgram *program;
	GvQual *recheck;
	GvQual *qual;
	bool may_test_ahead; /* of the rows that are asked for */
	uint32 batch_pages;	 /* a batch that has rows reads no more */

	const AttrNumber *filter_attnos;
	int filter_seen; /* rows in this sample; negative while it rests */
	int filter_passed;

	/* While it is open.  The last two are made at first use. */
	GvDeformer *output;
	GvDeformer *for_quals;
	GvDeformer *for_filter;

	GvTuples unread; /* of the current page */
	bool needs_recheck;
	bool done;

	GvPassedTuples *passed; /* only for a sieve */
} ScanSource;

static TupleDesc
scanned_desc(const ScanSource *scan)
{
	return scan->node->ss_ScanTupleSlot->tts_tupleDescriptor;
}

static GvDeformer *
create_page_deformer(ScanSource *scan, GvWanted wanted)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->source.memory);
	GvDeformer *deformer =
		gv_deformer_create(scanned_desc(scan), wanted.columns, wanted.values,
						   Min(scan->source.context->capacity, MaxHeapTuplesPerPage));

	deformer->in_place = true;
	MemoryContextSwitchTo(caller);
	return deformer;
}

static void
scan_open(GvSource *source)
{
	ScanSource *scan = (ScanSource *) source;

	scan->output = gv_deformer_create(scanned_desc(scan), scan->wanted.columns,
									  scan->wanted.values, source->context->capacity);
	scan->for_quals = scan->for_filter = NULL;
	source->columns = (const GvColumn **) scan->output->columns;
	if (scan->supplier->methods->open != NULL)
		scan->supplier->methods->open(
			scan->supplier,
			Max(scan->output->nattributes, bms_prev_member(scan->tested.columns, -1)));
}

/* Room for what is left of a page's tuples. */
typedef struct Survivors
{
	OffsetNumber lines[MaxHeapTuplesPerPage];
	uint16 origins[MaxHeapTuplesPerPage];
} Survivors;

/* Narrows the tuples to those rows.  The tuples may already use "room". */
static GvTuples
keep_rows(GvTuples tuples, GvRows rows, Survivors *room)
{
	if (rows.count == tuples.count)
		return tuples;

#pragma GCC unroll 4
	for (int i = 0; i < rows.count; i++)
		room->lines[i] = tuples.lines[rows.index[i]];
	tuples.lines = room->lines;
	if (tuples.origins != NULL)
	{
		for (int i = 0; i < rows.count; i++)
			room->origins[i] = tuples.origins[rows.index[i]];
		tuples.origins = room->origins;
	}
	tuples.count = rows.count;
	return tuples;
}

static void
decode_for_quals(ScanSource *scan, GvTuples tuples)
{
	if (scan->for_quals == NULL)
		scan->for_quals = create_page_deformer(scan, scan->tested);
	gv_deformer_start_batch(scan->for_quals);
	gv_deform(scan->for_quals, tuples, 0);
	gv_program_start_batch(scan->program, (const GvColumn *const *) scan->for_quals->columns);
}

int
gv_scan_count_rechecked(GvSupplier *supplier, GvTuples tuples)
{
	ScanSource *scan = (ScanSource *) supplier->scan;
	int passed = 0;

	for (int left = tuples.count; left > 0; left -= tuples.count, tuples.lines += tuples.count)
	{
		tuples.count = Min(left, scan->source.context->capacity);
		decode_for_quals(scan, tuples);
		passed += gv_qual_eval(scan->recheck, gv_rows_first(tuples.count)).count;
	}
	return passed;
}

static GvRows
apply_quals(ScanSource *scan, GvTuples tuples)
{
	int count = tuples.count;
	GvRows rows = gv_rows_first(count);

	decode_for_quals(scan, tuples);
	if (scan->needs_recheck)
	{
		rows = gv_qual_eval(scan->recheck, rows);
		InstrCountFiltered2(scan->node, count - rows.count);
		count = rows.count;
	}
	rows = gv_qual_eval(scan->qual, rows);
	InstrCountFiltered1(scan->node, count - rows.count);
	return rows;
}

static GvRows
apply_filter(ScanSource *scan, GvTuples tuples, uint16 *buffer)
{
	GvRowFilter *filter = scan->source.filter;
	const GvColumn *keys[GV_MAX_FILTER_KEYS];

	if (scan->for_filter == NULL)
	{
		GvWanted wanted = {0};

		for (int k = 0; k < filter->nkeys; k++)
			gv_want_column(&wanted, scan->filter_attnos[k], true);
		scan->for_filter = create_page_deformer(scan, wanted);
		bms_free(wanted.columns);
		bms_free(wanted.values);
	}
	gv_deformer_start_batch(scan->for_filter);
	gv_deform(scan->for_filter, tuples, 0);
	for (int k = 0; k < filter->nkeys; k++)
		keys[k] = scan->for_filter->columns[scan->filter_attnos[k] - 1];

	GvRows rows = filter->select(filter, keys, gv_rows_first(tuples.count), buffer);

	filter->dropped += tuples.count - rows.count;
	return rows;
}

static GvTuples
filter_if_it_pays(ScanSource *scan, GvTuples tuples, Survivors *room)
{
	uint16 buffer[MaxHeapTuplesPerPage];
	bool resting = scan->filter_seen < 0;

	scan->filter_seen += tuples.count;
	if (resting || tuples.count == 0)
		return tuples;

	tuples = keep_rows(tuples, apply_filter(scan, tuples, buffer), room);
	scan->filter_passed += tuples.count;
	if (scan->filter_seen >= FILTER_SAMPLE_ROWS)
	{
		scan->filter_seen = scan->filter_passed > scan->filter_seen / 2 ? -FILTER_REST_ROWS : 0;
		scan->filter_passed = 0;
	}
	return tuples;
}

static bool
next_page(ScanSource *scan, int most)
{
	CHECK_FOR_INTERRUPTS();

	MemoryContext caller = MemoryContextSwitchTo(scan->node->ps.state->es_query_cxt);

	scan->done = !scan->supplier->methods->next(scan->supplier, most, &scan->unread,
												&scan->needs_recheck);
	MemoryContextSwitchTo(caller);
	return !scan->done;
}

/* Passes over the tuples before the first that qualifies, testing at most so many. */
static int
skip_rejected(ScanSource *scan, int most)
{
	GvTuples tuples = scan->unread;

	tuples.count = Min(tuples.count, most);
	if (tuples.count == 0)
		return 0;

	GvRows rows = apply_quals(scan, tuples);
	int skipped = rows.count > 0 ? rows.index[0] : tuples.count;

	/* The others will be tested, and counted, again. */
	InstrCountFiltered1(scan->node, skipped - (tuples.count - rows.count));
	scan->unread.lines += skipped;
	scan->unread.count -= skipped;
	return skipped;
}

static int
scan_next(GvSource *source, GvBatchLimit limit)
{
	ScanSource *scan = (ScanSource *) source;
	GvDeformer *output = scan->output;
	Survivors room;
	int stride = 1;
	uint32 npages = 0;
	int nrows = 0;

	gv_deformer_start_batch(output);
	while (!scan->done && nrows < limit.rows && gv_arena_used(&output->arena) < limit.bytes &&
		   (npages++ < scan->batch_pages || nrows == 0) &&
		   (scan->unread.count > 0 || next_page(scan, Max(limit.rows, stride))))
	{
		/* A page is split only if it would not fit even an empty batch. */
		if (nrows > 0 && nrows + scan->unread.count > limit.rows)
			break;

		GvTuples tuples = scan->unread;

		tuples.count = Min(tuples.count, limit.rows);
		scan->unread.lines += tuples.count;
		scan->unread.count -= tuples.count;
		if (tuples.origins != NULL)
			scan->unread.origins += tuples.count;

		if (scan->needs_recheck || scan->node->ps.plan->qual != NIL)
			tuples = keep_rows(tuples, apply_quals(scan, tuples), &room);
		if (source->filter != NULL && source->filter->select != NULL)
			tuples = filter_if_it_pays(scan, tuples, &room);
		gv_deform(output, tuples, nrows);
		if (tuples.origins != NULL)
			memcpy(scan->supplier->origins + nrows, tuples.origins,
				   tuples.count * sizeof(uint16));
		nrows += tuples.count;

		/* The search for a single row takes longer and longer strides. */
		if (limit.rows == 1 && nrows == 0 && scan->may_test_ahead && !scan->needs_recheck &&
			tuples.origins == NULL)
			stride = Min(stride + 1 + skip_rejected(scan, stride), source->context->capacity);
	}
	source->batch_bytes = gv_arena_used(&output->arena);
	return nrows;
}

static int
sieve_next(GvSource *source, GvBatchLimit limit)
{
	ScanSource *scan = (ScanSource *) source;
	GvRows rows = {0};

	while (rows.count == 0 && !scan->done && next_page(scan, limit.rows))
		rows = apply_quals(scan, scan->unread);
	for (int i = 0; i < rows.count; i++)
		scan->passed->lines[i] = scan->unread.lines[rows.index[i]];
	return rows.count;
}

static void
scan_rescan(GvSource *source)
{
	ScanSource *scan = (ScanSource *) source;

	scan->unread.count = 0;
	scan->done = false;
	if (scan->supplier->methods->rescan != NULL)
		scan->supplier->methods->rescan(scan->supplier);
	if (scan->program != NULL)
		gv_program_rescan(scan->program);
}

static void
scan_close(GvSource *source)
{
	GvSupplier *supplier = ((ScanSource *) source)->supplier;

	if (supplier->methods->release != NULL)
		supplier->methods->release(supplier);
}

static void
scan_release(GvSource *source)
{
	ScanSource *scan = (ScanSource *) source;

	scan_close(source);
	if (scan->program != NULL)
		gv_program_release(scan->program);
}

static bool
scan_push_filter(GvSource *source, GvRowFilter *filter, const AttrNumber *attnos)
{
	((ScanSource *) source)->filter_attnos = attnos;
	return true;
}

static void
scan_describe(GvSource *source, GvSourceInfo *info)
{
	ScanSource *scan = (ScanSource *) source;

	if (scan->program != NULL)
		gv_source_info_add_generic(info, scan->node->ps.plan,
								   gv_program_generic_exprs(scan->program));
}

static const GvSourceMethods scan_methods = {
	.open = scan_open,
	.next = scan_next,
	.rescan = scan_rescan,
	.release = scan_release,
	.close = scan_close,
	.push_filter = scan_push_filter,
	.describe = scan_describe,
};

static const GvSourceMethods sieve_methods = {
	.open = scan_open,
	.next = sieve_next,
	.rescan = scan_rescan,
	.close = scan_close,
	.describe = scan_describe,
};

static ScanSource *
compile_quals(ScanState *node, GvSupplier *supplier, List *recheck,
			  const GvSourceMethods *methods, GvSourceContext *context)
{
	ScanSource *scan = gv_source_alloc(sizeof(ScanSource), methods, context);
	const Plan *plan = node->ps.plan;

	scan->source.supply = supplier->methods->supply;
	scan->node = node;
	scan->supplier = supplier;
	supplier->scan = &scan->source;
	if (plan->qual != NIL || recheck != NIL)
	{
		gv_want_vars(&scan->tested, (Node *) list_make2(plan->qual, recheck));
		scan->program =
			gv_source_program(context, &node->ps, Min(context->capacity, MaxHeapTuplesPerPage));
		scan->recheck = gv_qual_compile(scan->program, recheck);
		scan->qual = gv_qual_compile(scan->program, plan->qual);
	}
	return scan;
}

GvSource *
gv_scan_create(ScanState *node, GvSupplier *supplier, List *recheck, GvWanted wanted,
			   GvSourceContext *context)
{
	ScanSource *scan = compile_quals(node, supplier, recheck, &scan_methods, context);
	List *tlist = node->ps.plan->targetlist;

	scan->may_test_ahead =
		node->ps.plan->qual != NIL && !gv_expr_may_fail((Node *) node->ps.plan->qual);
	scan->batch_pages =
		node->ps.plan->parallel_aware
			? (BlockNumber) node->ss_currentRelation->rd_rel->relpages / PARALLEL_SHARES + 1
			: PG_UINT32_MAX;
	scan->wanted = gv_projection_needs(tlist, wanted);
	return gv_projection_create(&node->ps, tlist, NIL, wanted, &scan->source);
}

GvSource *
gv_scan_create_sieve(ScanState *node, GvSupplier *supplier, List *recheck,
					 GvPassedTuples *passed, GvSourceContext *context)
{
	ScanSource *scan = compile_quals(node, supplier, recheck, &sieve_methods, context);

	scan->passed = passed;
	scan->source.bypassed = &node->ps;
	return &scan->source;
}
