/*
 * attempt.h
 *		Runs a step that may fail, in a subtransaction.
 */
#ifndef GV_ATTEMPT_H
#define GV_ATTEMPT_H

typedef enum GvEnding
{
	GV_KEEP_EFFECTS, /* if it succeeds: its locks and its memory */
	GV_UNDO_EFFECTS,
} GvEnding;

/* Returns the step's error, or NULL.  A cancel is not caught. */
extern ErrorData *gv_attempt(void (*step)(void *argument), void *argument, GvEnding ending);

#endif /* GV_ATTEMPT_H */
