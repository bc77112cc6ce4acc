/*
 * budget.h
 *		The memory that one node may use, and reservations against it.
 *
 * A budget counts what a memory context and its children really hold, so
 * scratch space, tape buffers and allocator overhead are all included.
 * Whatever grows with the number of groups first asks gv_budget_allows().  A
 * refusal is no error: it tells the engine to stop admitting groups.
 *
 * Budgets nest.  A table's budget is a part of the node's, and a reservation
 * must fit both.
 */
#ifndef GV_BUDGET_H
#define GV_BUDGET_H

typedef struct GvBudget
{
	struct GvBudget *parent;
	MemoryContext context;
	Size limit;
	Size outside; /* bytes held on our behalf in other contexts */
	Size peak;
	bool insist; /* grant everything: an empty table must make progress */
} GvBudget;

/* The part of a limit that one batch's by-reference values may take. */
static inline Size
gv_batch_bytes(Size limit)
{
	return Min(limit / 32, (Size) 1024 * 1024);
}

extern void gv_budget_init(GvBudget *budget, GvBudget *parent, MemoryContext context,
						   Size limit);

/* Bytes in use now.  Also records the peak. */
extern Size gv_budget_used(GvBudget *budget);

/* Records the peak of this budget and of those it is part of. */
extern void gv_budget_note_peak(GvBudget *budget);

/* Bytes that may still be reserved. */
extern Size gv_budget_room(GvBudget *budget);

extern bool gv_budget_allows(GvBudget *budget, Size bytes);

/* States how many bytes are now held outside the context. */
extern void gv_budget_set_outside(GvBudget *budget, Size bytes);

/* Allocates a block of any size, on huge pages where the system offers them. */
extern void *gv_alloc_block(MemoryContext context, Size bytes);

#endif /* GV_BUDGET_H */
