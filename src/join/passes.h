/*
 * passes.h
 *		The steps that a hash join's private and shared schedules are made of.
 */
#ifndef GV_JOIN_PASSES_H
#define GV_JOIN_PASSES_H

#include "join/join.h"

/* The next batch of one side in this pass, in join->columns.  Returns its number of rows. */
extern int gv_join_read(GvJoin *join, GvSide side);

/* Hashes a batch.  Rows with a NULL key get hashes too, and are returned if the side fills. */
extern GvRows gv_join_hash_batch(GvJoin *join, GvSide side, const GvColumn *const *columns,
								 int nrows, uint64 *hashes, uint16 *buffer);

/* Makes sure that some inner rows are "unloaded".  Returns false if none is left. */
extern bool gv_join_fetch_inner(GvJoin *join);

/* Adds inner rows to the table until they end, or it is full.  Returns false if it is full. */
extern bool gv_join_load(GvJoin *join);

/* Makes a private table of the pass's inner rows, and spills those that do not fit. */
extern void gv_join_build_private(GvJoin *join);

/* The outer batch's columns as they are stored, with "matched" if that is one. */
extern void gv_join_stored_outer(GvJoin *join, const bool *matched, const GvColumn **columns);

/* Moves on to the next spilled partition, if there is one. */
extern bool gv_join_next_spilled(GvJoin *join);

/* Could a pass return anything, given which sides have rows? */
extern bool gv_join_pass_matters(const GvJoin *join, bool has_outer, bool has_inner);

extern void gv_join_note_table(GvJoin *join);
extern void gv_join_drop_table(GvJoin *join);

#endif /* GV_JOIN_PASSES_H */
