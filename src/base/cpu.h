/*
 * cpu.h
 *		Which instructions the processor has, and functions that are compiled for each set.
 *
 * The library is built for the baseline of its architecture.  On x86-64 the hottest
 * loops are compiled twice more, and one is chosen for each call.  Answers are the
 * same at every level: no float is reordered or fused, and no stored hash depends on it.
 */
#ifndef GV_CPU_H
#define GV_CPU_H

typedef enum GvCpuLevel
{
	GV_CPU_PORTABLE,
	GV_CPU_AVX2, /* with BMI2 and CRC32C */
	GV_CPU_AVX512,
} GvCpuLevel;

/* The level in use. */
extern GvCpuLevel gv_cpu_level;

/* Uses the best level that the processor has, up to this one. */
extern void gv_cpu_limit(GvCpuLevel most);

#ifdef __x86_64__

#include <immintrin.h>

#define GV_X86 1
#define GV_AVX2_FEATURES "avx2,bmi,bmi2,popcnt,sse4.2"
#define GV_AVX2 __attribute__((target(GV_AVX2_FEATURES)))
#define GV_AVX512                                                                              \
	__attribute__((target(GV_AVX2_FEATURES ",avx512f,avx512bw,avx512dq,avx512vl")))

/*
 * Defines NAME_cloned(), which calls a copy of the static function NAME, and of all
 * that it calls in its file, compiled for the level in use.  GCC's target_clones would
 * choose once and for all, so that the other copies could not be tested.
 */
#define GV_CLONE(type, name, parameters, arguments)                                            \
	static GV_AVX2 __attribute__((flatten)) type name##_avx2 parameters                        \
	{                                                                                          \
		return name arguments;                                                                 \
	}                                                                                          \
	static GV_AVX512 __attribute__((flatten)) type name##_avx512 parameters                    \
	{                                                                                          \
		return name arguments;                                                                 \
	}                                                                                          \
	static inline type name##_cloned parameters                                                \
	{                                                                                          \
		return gv_cpu_level == GV_CPU_AVX512 ? name##_avx512 arguments                         \
			   : gv_cpu_level == GV_CPU_AVX2 ? name##_avx2 arguments                           \
											 : name arguments;                                 \
	}                                                                                          \
	extern GvCpuLevel gv_cpu_level /* takes the caller's semicolon */

#else

#define GV_X86 0
#define GV_CLONE(type, name, parameters, arguments)                                            \
	static inline type name##_cloned parameters                                                \
	{                                                                                          \
		return name arguments;                                                                 \
	}                                                                                          \
	extern GvCpuLevel gv_cpu_level

#endif

#endif /* GV_CPU_H */
