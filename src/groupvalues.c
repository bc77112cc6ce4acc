/*
 * groupvalues.c
 *		The module's entry point, and its planner hooks.
 *
 * docs/architecture.md describes how the parts fit together.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "base/settings.h"
#include "batch/batch.h"
#include "loading.h"
#include "node/plan.h"
#include "node/trace.h"
#include "planner/paths.h"
#include "planner/swap.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static planner_hook_type previous_planner;
static create_upper_paths_hook_type previous_upper_paths;

static PlannedStmt *
plan_query(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	GvOrigin origin = gv_enabled ? gv_note_origin(query, cursor_options) : (GvOrigin){0};
	PlannedStmt *statement = previous_planner != NULL
								 ? previous_planner(query, text, cursor_options, params)
								 : standard_planner(query, text, cursor_options, params);

	if (origin.query != NULL)
		gv_swap_aggregates(statement, &origin);
	return statement;
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input_rel,
				RelOptInfo *output_rel, void *extra)
{
	if (previous_upper_paths != NULL)
		previous_upper_paths(root, stage, input_rel, output_rel, extra);
	if (gv_enabled)
		gv_add_paths(root, stage, input_rel, output_rel, extra);
}

void
_PG_init(void)
{
	gv_define_settings();
	gv_define_trace_settings();
	gv_loading_startup();
	MarkGUCPrefixReserved("groupvalues");
	gv_batch_startup();
	RegisterCustomScanMethods(&gv_scan_methods);

	previous_planner = planner_hook;
	planner_hook = plan_query;
	previous_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}
