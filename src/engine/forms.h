/*
 * forms.h
 *		The form in which input rows wait: evaluated, or as the child returned them.
 */
#ifndef GV_FORMS_H
#define GV_FORMS_H

#include "engine/workspace.h"

/* One writer's choice of form. */
typedef struct GvForms
{
	const GvWorkspace *workspace;
	MemoryContext context;
	double allowance; /* how many bytes it may write for each of the server's */

	bool stored;		 /* it has turned to the stored form */
	double bytes;		 /* written so far; the writer adds any of its own */
	double server_bytes; /* what the server would have written for the same rows */

	/* Made at first use. */
	const GvColumn **columns;
	GvColumn *masked;
} GvForms;

extern void gv_forms_init(GvForms *forms, const GvWorkspace *workspace, double allowance,
						  MemoryContext context);
extern void gv_forms_reset(GvForms *forms);

/* The columns of a feed of inputs for some rows of the current batch, fit for writing. */
extern const GvColumn *const *gv_forms_evaluated(GvForms *forms, const GvFeed *feed,
												 GvRows rows);

/* The same, or else the stored columns: forms->stored then says so. */
extern const GvColumn *const *gv_forms_choose(GvForms *forms, const GvFeed *feed, GvRows rows);

#endif /* GV_FORMS_H */
