/*
 * registry.c
 *		Finding the kernel for a function.
 *
 * Kernels are chosen by the OID of a built-in function, never by the name of a
 * function, operator or type, which a user can give to something else.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/lsyscache.h"

#include "expr/call.h"

static const GvKernel *const tables[] = {
	gv_compare_kernels,	 gv_arithmetic_kernels, gv_bucket_kernels,
	gv_datetime_kernels, gv_extract_kernels,	gv_jsonb_kernels,
	gv_numeric_kernels,	 gv_rounding_kernels,	gv_text_kernels,
};

static bool
applies(const GvKernel *kernel, List *args, Oid collation)
{
	ListCell *cell;

	foreach(cell, args)
	{
		if ((kernel->fixed & GV_ARG(foreach_current_index(cell))) != 0 &&
			gv_variance(lfirst(cell)) == GV_PER_ROW)
			return false;
	}

	/* With no collation at all, the real function has an error to raise. */
	return !kernel->bytewise ||
		   (OidIsValid(collation) && get_collation_isdeterministic(collation));
}

/* Returns NULL if this call has no kernel. */
const GvKernel *
gv_kernel_find(Oid function, List *args, Oid collation)
{
	if (function >= FirstGenbkiObjectId)
		return NULL;

	for (int i = 0; i < lengthof(tables); i++)
	{
		for (const GvKernel *kernel = tables[i]; OidIsValid(kernel->function); kernel++)
		{
			if (kernel->function == function)
				return applies(kernel, args, collation) ? kernel : NULL;
		}
	}
	return NULL;
}
