/*
 * registry.c
 *		Finding the kernel for a function.
 *
 * Kernels are chosen by the OID of a built-in function, never by the name of a
 * function, operator or type, which a user can give to something else.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "kernels/arithmetic.h"
#include "kernels/bucket.h"
#include "kernels/compare.h"
#include "kernels/containment.h"
#include "kernels/datetime.h"
#include "kernels/extract.h"
#include "kernels/jsonb.h"
#include "kernels/letter_case.h"
#include "kernels/like.h"
#include "kernels/numeric.h"
#include "kernels/regexp.h"
#include "kernels/registry.h"
#include "kernels/rounding.h"
#include "kernels/substring.h"
#include "kernels/text.h"

/* Each table ends with a zeroed entry. */
static const GvCallKernel *const tables[] = {
	gv_compare_kernels, gv_arithmetic_kernels,	gv_bucket_kernels,		gv_datetime_kernels,
	gv_extract_kernels, gv_jsonb_kernels,		gv_numeric_kernels,		gv_rounding_kernels,
	gv_text_kernels,	gv_containment_kernels, gv_letter_case_kernels, gv_like_kernels,
	gv_regexp_kernels,	gv_substring_kernels,
};

/* An open-addressing index of the tables, made at first use.  It is under half full. */
#define NSLOTS 2048

static const GvCallKernel *slots[NSLOTS];
static int nkernels;

/* Returns the slot that has this function, or else the free one where it belongs. */
static const GvCallKernel **
find_slot(Oid function)
{
	uint32 position = murmurhash32(function) % NSLOTS;

	while (slots[position] != NULL && slots[position]->function != function)
		position = (position + 1) % NSLOTS;
	return &slots[position];
}

static void
build_index(void)
{
	for (int i = 0; i < lengthof(tables); i++)
	{
		for (const GvCallKernel *kernel = tables[i]; OidIsValid(kernel->function); kernel++)
		{
			nkernels++;
			Assert(nkernels < NSLOTS / 2 && *find_slot(kernel->function) == NULL);
			*find_slot(kernel->function) = kernel;
		}
	}
}

const GvCallKernel *
gv_call_kernel_find(Oid function)
{
	if (nkernels == 0)
		build_index();
	return *find_slot(function);
}
