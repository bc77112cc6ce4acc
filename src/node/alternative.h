/*
 * alternative.h
 *		A second plan for a statement, for a caller that fetches only some rows.
 */
#ifndef GV_ALTERNATIVE_H
#define GV_ALTERNATIVE_H

#include "nodes/plannodes.h"

/* Both are plans of one SELECT, which has no data-modifying WITH. */
extern void gv_attach_alternative(PlannedStmt *statement, PlannedStmt *alternative);

/* Installs the executor hooks. */
extern void gv_alternative_startup(void);

#endif /* GV_ALTERNATIVE_H */
