/*
 * ranking.h
 *		The order of the rows within a group.
 */
#ifndef GV_RANKING_H
#define GV_RANKING_H

#include "utils/sortsupport.h"

#include "batch/batch.h"
#include "node/plan.h"

/*
 * A row's lead is a number made from its first key.  Of two rows with different
 * leads, the one with the lower sorts first.  Equal leads tell nothing.
 */
#define GV_LAST_LEAD PG_UINT64_MAX

typedef struct GvRanking
{
	int nkeys;
	SortSupportData *keys; /* ssup_attno is the column, from 0 */
	int lead_width;		   /* of the first key, or 0 if it is no integer or float */
	bool lead_is_float;
	bool lead_descends;
} GvRanking;

extern GvRanking gv_ranking_create(const GvSortKey *keys, int nkeys);

extern uint64 gv_ranking_lead(const GvRanking *ranking, const Datum *values, const bool *nulls);

/* Sets leads[row] for rows 0 .. nrows - 1. */
extern void gv_ranking_leads(const GvRanking *ranking, const GvColumn *const *columns,
							 int nrows, uint64 *leads);

#endif /* GV_RANKING_H */
