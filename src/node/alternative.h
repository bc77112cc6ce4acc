/*
 * alternative.h
 *		A second plan for a statement, for when its own turns out to be the wrong one.
 */
#ifndef GV_ALTERNATIVE_H
#define GV_ALTERNATIVE_H

#include "nodes/plannodes.h"

/* When to run the alternative. */
typedef struct GvAlternativeUses
{
	bool if_stopped;  /* only for a SELECT that has no data-modifying WITH */
	bool if_few_rows; /* only for an alternative with none of our nodes */
} GvAlternativeUses;

extern void gv_attach_alternative(PlannedStmt *statement, PlannedStmt *alternative,
								  GvAlternativeUses uses);

/* Called as each of our nodes ends, with the rows that it has read. */
extern void gv_note_rows_read(const PlannedStmt *statement, int64 rows);

/* Installs the executor hooks. */
extern void gv_alternative_startup(void);

#endif /* GV_ALTERNATIVE_H */
