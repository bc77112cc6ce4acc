/*
 * review.h
 *		What became of each part of a finished plan, and why.
 */
#ifndef GV_REVIEW_H
#define GV_REVIEW_H

#include "base/refusal.h"
#include "planner/labels.h"

typedef struct GvVerdict
{
	GvPlace place;
	GvPart part;
	bool batched;
	GvRefusal refusal;
	bool inherited;	  /* nothing was decided of the node itself */
	const char *only; /* if so little of it runs in batches, a sentence that says so */

	/* If it is refused only because the server runs a node above it: that node. */
	const struct GvVerdict *cause;

	/* Itself if it is a part, or else the nearest part above it; or NULL. */
	struct GvVerdict *owner;
	List *generic; /* a String for each expression that has no kernel */
} GvVerdict;

typedef struct GvReview
{
	GvLabeller *labeller;
	List *verdicts; /* one for each plan node, parents first */
} GvReview;

/* Takes the GvDecisions that were noted while the statement was planned. */
extern GvReview *gv_review(PlannedStmt *planned, List *decisions);

/* Only the executor knows these.  Each goes to the part that owns its plan node. */
extern void gv_review_add_generic(GvReview *review, const GvGenericExpr *generic);

/* Why the part does not run in batches, or not wholly.  NULL if it does. */
extern const char *gv_verdict_reason(const GvVerdict *verdict);

/* Sends the client a NOTICE for each part that is left to the server. */
extern void gv_report_review(const GvReview *review);

#endif /* GV_REVIEW_H */
