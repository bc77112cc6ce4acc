/*
 * variance.h
 *		Does an expression have a value of its own for each row?
 */
#ifndef GV_VARIANCE_H
#define GV_VARIANCE_H

#include "nodes/pg_list.h"

/* *path begins as NIL, and carries what one call has learnt to the next. */
extern bool gv_varies_by_row(Node *node, List **path);

#endif /* GV_VARIANCE_H */
