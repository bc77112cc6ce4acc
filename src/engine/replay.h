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

/* Takes the selected rows of the stored form's columns, which must last until they are used up.
 */
extern void gv_replay_start(GvReplay *replay, const GvColumn *const *columns, GvRows rows);

/* Makes some of them the current batch of inputs, and returns how many: none at the end. */
extern int gv_replay_next(GvReplay *replay);

#endif /* GV_REPLAY_H */
