/*
 * settings.c
 *		The extension's configuration parameters.
 */
#include "postgres.h"

#include <limits.h>

#include "utils/guc.h"
#include "utils/plancache.h"

#include "base/cpu.h"
#include "base/settings.h"

bool gv_enabled = true;
bool gv_report_refusals = false;
bool gv_debug_force = false;
int gv_debug_hash_bits = 64;
bool gv_debug_fused_floats = false;

static const struct config_enum_entry cpu_levels[] = {
	[GV_CPU_PORTABLE] = {"portable", GV_CPU_PORTABLE},
	[GV_CPU_AVX2] = {"avx2", GV_CPU_AVX2},
	[GV_CPU_AVX512] = {"avx512", GV_CPU_AVX512},
	{0},
};

static int debug_instructions = GV_CPU_AVX512;
static int debug_fail_at = 0;
static int points_until_failure = 0;

/* A cached plan would otherwise keep the node, or the lack of it, for good. */
static void
assign_enabled(bool value, void *extra)
{
	if (value != gv_enabled)
		ResetPlanCache();
}

static void
assign_debug_force(bool value, void *extra)
{
	if (value != gv_debug_force)
		ResetPlanCache();
}

static void
assign_debug_fail_at(int value, void *extra)
{
	points_until_failure = value;
}

static void
assign_debug_instructions(int value, void *extra)
{
	gv_cpu_limit(value);
}

static const char *
show_debug_instructions(void)
{
	return cpu_levels[gv_cpu_level].name;
}

void
gv_define_settings(void)
{
	DefineCustomBoolVariable("groupvalues.enabled", "Runs aggregation a batch at a time.", NULL,
							 &gv_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL, assign_enabled,
							 NULL);
	DefineCustomBoolVariable("groupvalues.report_refusals",
							 "Reports why a part of a plan is left to the server.", NULL,
							 &gv_report_refusals, false, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable("groupvalues.debug_force",
							 "Uses the node wherever it is correct, whatever the estimates.",
							 NULL, &gv_debug_force, false, PGC_USERSET,
							 GUC_EXPLAIN | GUC_NOT_IN_SAMPLE, NULL, assign_debug_force, NULL);
	DefineCustomIntVariable("groupvalues.debug_hash_bits",
							"Truncates hashes to this many bits, to provoke collisions.", NULL,
							&gv_debug_hash_bits, 64, 0, 64, PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL,
							NULL, NULL);
	DefineCustomBoolVariable("groupvalues.debug_fused_floats",
							 "Acts as if the server fused multiplications with additions.",
							 NULL, &gv_debug_fused_floats, false, PGC_SUSET, GUC_NOT_IN_SAMPLE,
							 NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"groupvalues.debug_instructions", "Uses no vector instructions beyond these.",
		"It shows the level in use, which the processor may limit.", &debug_instructions,
		GV_CPU_AVX512, cpu_levels, PGC_USERSET, GUC_NOT_IN_SAMPLE, NULL,
		assign_debug_instructions, show_debug_instructions);
	DefineCustomIntVariable("groupvalues.debug_fail_at",
							"Fails the Nth reservation, allocation or spill write from now.",
							"Zero fails none.", &debug_fail_at, 0, 0, INT_MAX, PGC_SUSET,
							GUC_NOT_IN_SAMPLE, NULL, assign_debug_fail_at, NULL);
}

void
gv_failure_point(const char *what)
{
	if (unlikely(points_until_failure > 0) && --points_until_failure == 0)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_RESOURCES),
						errmsg("injected failure in %s", what)));
}
