/*
 * toast.h
 *		Reading compressed and out-of-line values: only as far as needed, and only once.
 */
#ifndef GV_EVAL_TOAST_H
#define GV_EVAL_TOAST_H

#include "batch/string.h"
#include "eval/program.h"

typedef struct GvToastReader GvToastReader;

#define GV_WHOLE_VALUE SIZE_MAX

/* For one node's argument.  Those that are the same input column get the same reader. */
extern GvToastReader *gv_toast_reader(GvProgram *program, Expr *argument);

/*
 * Returns a plain, padded varlena that has at least the first "wanted" bytes of a row's
 * toasted value, or else all of them.  It may be in the current memory context.
 */
extern struct varlena *gv_toast_read(GvToastReader *reader, Datum value, int row, Size wanted);

#endif /* GV_EVAL_TOAST_H */
