/*
 * shelf.h
 *		A temporary file for states that grow when memory has run out.
 *
 * A kernel keeps a varlena in one word of its state, which is zero, the address of a
 * copy in the aggregate's memory, or a ticket for the shelf.  Only a ticket is odd.
 */
#ifndef GV_SHELF_H
#define GV_SHELF_H

#include "accum/accumulator.h"

#define GV_TICKET_BITS 50

static inline bool
gv_is_ticket(Datum kept)
{
	return (kept & 1) != 0;
}

extern GvShelf *gv_shelf_create(GvShelfSpace *space, GvBudget *budget);

/* Forgets every ticket, and deletes the file. */
extern void gv_shelf_reset(GvShelf *shelf);

extern bool gv_shelf_is_empty(const GvShelf *shelf);

/* May the aggregate's memory grow by so much?  It always may if there is no shelf. */
extern bool gv_may_grow(GvAccumulator *acc, Size bytes);

/* Returns the value's ticket.  "previous" is one that is no longer needed, or zero. */
extern Datum gv_shelve(GvAccumulator *acc, Datum previous, const struct varlena *value);

/* Reads a value into the current memory context. */
extern struct varlena *gv_unshelve(GvAccumulator *acc, Datum ticket);

/*
 * Replaces what is kept, and returns the new word.  "value" goes to memory if it may,
 * and otherwise "packed", which is the same but perhaps toasted, goes to the shelf.
 */
extern Datum gv_keep(GvAccumulator *acc, Datum kept, const struct varlena *value,
					 const struct varlena *packed);

extern void gv_discard(GvAccumulator *acc, Datum kept);

static inline struct varlena *
gv_kept_value(GvAccumulator *acc, Datum kept)
{
	return unlikely(gv_is_ticket(kept)) ? gv_unshelve(acc, kept)
										: (struct varlena *) DatumGetPointer(kept);
}

#endif /* GV_SHELF_H */
