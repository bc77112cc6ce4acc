/*
 * cpu.c
 *		Which instructions the processor has.
 */
#include "postgres.h"

#include "base/cpu.h"

GvCpuLevel gv_cpu_level = GV_CPU_PORTABLE;

/* The compiler's test includes whether the kernel saves the wider registers. */
static GvCpuLevel
best_level(void)
{
#if GV_X86
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
		!__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("popcnt") ||
		!__builtin_cpu_supports("sse4.2"))
		return GV_CPU_PORTABLE;

	/* Processors from before VBMI2 lower their clock for AVX-512, and so slow other queries. */
	if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
		!__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl") ||
		!__builtin_cpu_supports("avx512vbmi2"))
		return GV_CPU_AVX2;
	return GV_CPU_AVX512;
#else
	return GV_CPU_PORTABLE;
#endif
}

void
gv_cpu_limit(GvCpuLevel most)
{
	gv_cpu_level = Min(most, best_level());
}
