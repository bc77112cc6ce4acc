/*
 * budget.c
 *		The memory that one node may use, and reservations against it.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "utils/memutils.h"

#include "base/settings.h"
#include "memory/budget.h"

#define HUGE_PAGE_BYTES ((Size) 2 * 1024 * 1024)

void
gv_budget_init(GvBudget *budget, GvBudget *parent, MemoryContext context, Size limit)
{
	*budget = (GvBudget){.parent = parent, .context = context, .limit = limit};
}

Size
gv_budget_used(GvBudget *budget)
{
	Size used = MemoryContextMemAllocated(budget->context, true) + budget->outside;

	budget->peak = Max(budget->peak, used);
	return used;
}

void
gv_budget_note_peak(GvBudget *budget)
{
	for (; budget != NULL; budget = budget->parent)
		(void) gv_budget_used(budget);
}

Size
gv_budget_room(GvBudget *budget)
{
	Size room = SIZE_MAX;

	for (; budget != NULL; budget = budget->parent)
	{
		Size used = gv_budget_used(budget);

		room = Min(room, budget->limit - Min(used, budget->limit));
	}
	return room;
}

bool
gv_budget_allows(GvBudget *budget, Size bytes)
{
	gv_failure_point("a reservation");
	return budget->insist || bytes < gv_budget_room(budget);
}

void
gv_budget_set_outside(GvBudget *budget, Size bytes)
{
	Size previous = budget->outside;

	for (; budget != NULL; budget = budget->parent)
		budget->outside = budget->outside - previous + bytes;
}

void *
gv_alloc_block(MemoryContext context, Size bytes)
{
	gv_failure_point("an allocation");

	char *block = MemoryContextAllocHuge(context, bytes);

#ifdef MADV_HUGEPAGE
	/* Only whole huge pages inside the block, so the process grows by no more than it. */
	Size skip = TYPEALIGN(HUGE_PAGE_BYTES, block) - (uintptr_t) block;

	if (bytes >= skip + HUGE_PAGE_BYTES)
		(void) madvise(block + skip, TYPEALIGN_DOWN(HUGE_PAGE_BYTES, bytes - skip),
					   MADV_HUGEPAGE);
#endif
	return block;
}
