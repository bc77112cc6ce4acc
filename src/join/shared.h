/*
 * shared.h
 *		A hash join's schedule when each process sees only part of the inner side.
 */
#ifndef GV_JOIN_SHARED_H
#define GV_JOIN_SHARED_H

#include "join/join.h"

typedef struct GvJoinShared GvJoinShared;

/* For the leader, before any worker starts. */
extern Size gv_join_shared_size(const GvJoin *join, int nparticipants);
extern void gv_join_shared_init(const GvJoin *join, GvJoinShared *shared, int nparticipants,
								dsm_segment *segment);
extern void gv_join_shared_reinit(const GvJoin *join, GvJoinShared *shared);

/*
 * Does this process's part of the build, and returns the state that follows.  That
 * is DEALING if the table overflowed, and DONE if the others have already finished.
 */
extern GvJoinState gv_join_shared_build(GvJoin *join);

/* Sends this process's outer rows to the exchange, and waits for everyone's. */
extern void gv_join_shared_deal(GvJoin *join);

/* Moves on to a partition of the exchange, if one is left. */
extern bool gv_join_shared_claim(GvJoin *join);

/* Stops probing the shared table.  The last to do so gets true, and must then free it. */
extern bool gv_join_shared_leave(GvJoin *join);
extern void gv_join_shared_free(GvJoin *join);

#endif /* GV_JOIN_SHARED_H */
