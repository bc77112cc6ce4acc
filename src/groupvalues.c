/*
 * groupvalues.c
 *		The module's entry point.
 *
 * docs/architecture.md describes how the parts fit together.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "base/settings.h"
#include "batch/batch.h"
#include "loading.h"
#include "node/alternative.h"
#include "node/batches.h"
#include "node/firsts.h"
#include "node/plan.h"
#include "node/sieve.h"
#include "node/trace.h"
#include "planner/planning.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	gv_define_settings();
	gv_define_trace_settings();
	gv_loading_startup();
	MarkGUCPrefixReserved("groupvalues");
	gv_batch_startup();
	gv_plan_startup();
	RegisterCustomScanMethods(&gv_scan_methods);
	RegisterCustomScanMethods(&gv_sieve_methods);
	gv_batches_startup();
	gv_firsts_startup();
	gv_alternative_startup();
	gv_planning_startup();
}
