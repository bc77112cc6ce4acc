/*
 * trace.c
 *		A record of the nodes that have run, for tests.
 *
 * EXPLAIN ANALYZE throws the rows away, says nothing if the statement fails, and
 * cannot see into a function, a cursor or most workers.  So a test that has
 * compared a statement's rows would have to run another to learn how they were made.
 *
 * Instead it switches groupvalues.debug_trace on, which empties the trace, runs the
 * statement, and reads groupvalues.debug_traced_nodes: a JSON array with an object
 * for each node that ran, in each process.  The object has the node's counters, and
 * its other fields of EXPLAIN (ANALYZE, VERBOSE) as they were when it last finished
 * a table.  Expressions are left out or shown as "?", since only EXPLAIN has the
 * context to name their columns.
 *
 * The entries are in a shared segment that lasts as long as the connection, and a
 * node counts straight into its entry.  So nothing has to be done when a statement
 * fails or a worker is terminated.  Workers find the segment through a third setting,
 * which the server copies to them with all the others.
 */
#include "postgres.h"

#include <limits.h>

#include "access/parallel.h"
#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "port/atomics.h"
#include "storage/dsm.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "node/trace.h"

/* Later nodes go unrecorded.  Only a function that is called for many rows starts more. */
#define MAX_ENTRIES 512

/* Enough to tell a statement from those that its functions run. */
#define STATEMENT_BYTES 100

#define SEGMENT_SETTING "groupvalues.debug_trace_segment"
#define HIDDEN (GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE)

/* The entries first .. next - 1, in a ring, since an open cursor may still use an older one. */
typedef struct Trace
{
	uint64 first;
	pg_atomic_uint64 next;
	GvTraceEntry entries[MAX_ENTRIES];
} Trace;

static bool tracing = false;
static int segment_setting = (int) DSM_HANDLE_INVALID;
static char *nodes_setting;

static dsm_segment *segment = NULL;
static Trace *trace = NULL;

static void
map_segment(dsm_segment *mapping)
{
	dsm_pin_mapping(mapping);
	segment = mapping;
	trace = dsm_segment_address(segment);
}

static void
open_in_leader(void)
{
	if (trace == NULL)
	{
		map_segment(dsm_create(sizeof(Trace), 0));
		trace->first = 0;
		pg_atomic_init_u64(&trace->next, 0);
	}

	/* Anew each time, as a rollback or RESET ALL takes it back. */
	if (!IsInParallelMode())
		SetConfigOption(SEGMENT_SETTING, psprintf("%d", (int) dsm_segment_handle(segment)),
						PGC_SUSET, PGC_S_SESSION);
}

static void
open_in_worker(void)
{
	if (trace != NULL || (dsm_handle) segment_setting == DSM_HANDLE_INVALID)
		return;

	dsm_segment *mapping = dsm_attach((dsm_handle) segment_setting);

	if (mapping == NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("could not map dynamic shared memory segment")));
	map_segment(mapping);
}

GvTraceEntry *
gv_trace_add(void)
{
	if (likely(!tracing))
		return NULL;

	if (IsParallelWorker())
		open_in_worker();
	else
		open_in_leader();
	if (trace == NULL)
		return NULL;

	uint64 number = pg_atomic_fetch_add_u64(&trace->next, 1);

	if (number - trace->first >= MAX_ENTRIES)
		return NULL;
	return memset(&trace->entries[number % MAX_ENTRIES], 0, sizeof(GvTraceEntry));
}

static void
identify(CustomScanState *node, ExplainState *es)
{
	const Plan *plan = node->ss.ps.plan;
	const char *text = node->ss.ps.state->es_sourceText;

	if (text != NULL)
		ExplainPropertyText(
			"Statement",
			pnstrdup(text, pg_mbcliplen(text, (int) strlen(text), STATEMENT_BYTES)), es);
	ExplainPropertyInteger("Plan Node", NULL, plan->plan_node_id, es);
	ExplainPropertyText("Custom Plan Provider", node->methods->CustomName, es);
	ExplainPropertyBool("Parallel Aware", plan->parallel_aware, es);
	if (IsParallelWorker())
		ExplainPropertyInteger("Worker Number", NULL, ParallelWorkerNumber, es);
}

void
gv_trace_describe(GvTraceEntry *entry, CustomScanState *node)
{
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "GroupValues trace",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	ExplainState *es = NewExplainState();

	es->format = EXPLAIN_FORMAT_JSON;
	es->analyze = es->verbose = es->hide_workers = true;
	ExplainBeginOutput(es);
	resetStringInfo(es->str);
	identify(node, es);
	node->methods->ExplainCustomScan(node, NIL, es);

	if (es->str->len >= sizeof(entry->description))
		elog(ERROR, "description of %d bytes is too long to trace", es->str->len);
	strlcpy(entry->description, es->str->data, sizeof(entry->description));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

static void
assign_tracing(bool value, void *extra)
{
	if (value && !tracing && trace != NULL && !IsParallelWorker())
		trace->first = pg_atomic_read_u64(&trace->next);
}

static void
append_entry(StringInfo json, const GvTraceEntry *entry)
{
	appendStringInfo(json, "{%s", entry->description);
	for (int c = 0; c < GV_NCOUNTERS; c++)
		appendStringInfo(json, ",\n  \"%s\": " INT64_FORMAT, gv_counter_labels[c],
						 entry->counters.of[c]);
	appendStringInfoChar(json, '}');
}

/* The trace tells of statements that ran as other users, so it is for superusers alone. */
static const char *
show_nodes(void)
{
	uint64 first = 0;
	uint64 end = 0;
	StringInfoData json;

	if (trace != NULL && superuser())
	{
		first = trace->first;
		end = pg_atomic_read_u64(&trace->next);
		end = Min(end, first + MAX_ENTRIES);
	}

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	for (uint64 number = first; number < end; number++)
	{
		const GvTraceEntry *entry = &trace->entries[number % MAX_ENTRIES];

		if (entry->description[0] == '\0')
			continue;
		if (json.len > 1)
			appendStringInfoChar(&json, ',');
		append_entry(&json, entry);
	}
	appendStringInfoChar(&json, ']');
	return json.data;
}

void
gv_define_trace_settings(void)
{
	DefineCustomBoolVariable("groupvalues.debug_trace", "Records each node that runs.",
							 "Switching it on empties the record.", &tracing, false, PGC_SUSET,
							 GUC_NOT_IN_SAMPLE, NULL, assign_tracing, NULL);
	DefineCustomStringVariable(
		"groupvalues.debug_traced_nodes", "Shows what groupvalues.debug_trace has recorded.",
		NULL, &nodes_setting, "", PGC_INTERNAL, HIDDEN, NULL, NULL, show_nodes);
	DefineCustomIntVariable(SEGMENT_SETTING, "Tells parallel workers where the record is.",
							NULL, &segment_setting, (int) DSM_HANDLE_INVALID, INT_MIN, INT_MAX,
							PGC_SUSET, HIDDEN, NULL, NULL, NULL);
}
