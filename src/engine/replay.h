/*
 * replay.h
 *		Evaluates the inputs again, for rows that waited in stored form.
 */
#ifndef GV_REPLAY_H
#define GV_REPLAY_H

#include "engine/workspace.h"

typedef struct GvReplay GvReplay;

/* Lives in the current memory context.  Use it only once the child has no more rows. */
extern GvReplay *gv_replay_create(GvWorkspace *workspace);

/*
 * Has gv_inputs_next_piece() evaluate the selected rows of the stored form's columns,
 * which must last until it has returned them all.
 */
extern void gv_replay_start(GvReplay *replay, const GvColumn *const *columns, GvRows rows);

#endif /* GV_REPLAY_H */
