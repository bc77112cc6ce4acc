/*
 * qual.h
 *		A plan's implicitly ANDed conditions.
 */
#ifndef GV_EVAL_QUAL_H
#define GV_EVAL_QUAL_H

#include "eval/tree.h"

typedef struct GvQual GvQual;

extern GvQual *gv_qual_create(GvProgram *program, List *conditions);

/* Each condition runs, in order, on the rows that passed the last. */
extern GvRows gv_qual_eval(GvQual *qual, GvRows rows);

#endif /* GV_EVAL_QUAL_H */
