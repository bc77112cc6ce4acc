/*
 * ranking.c
 *		The order of the rows within a group.
 *
 * The server's comparators define it.  Leads only spare most of the calls to them.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "batch/integer.h"
#include "node/ranking.h"
#include "sort/order_key.h"

static const struct
{
	Oid less;
	Oid greater;
	int width;
	bool is_float;
} numbers[] = {
	{F_INT2LT, F_INT2GT, sizeof(int16)},
	{F_INT4LT, F_INT4GT, sizeof(int32)},
	{F_INT8LT, F_INT8GT, sizeof(int64)},
	{F_DATE_LT, F_DATE_GT, sizeof(int32)},
	{F_TIME_LT, F_TIME_GT, sizeof(int64)},
	{F_TIMESTAMP_LT, F_TIMESTAMP_GT, sizeof(int64)},
	{F_TIMESTAMPTZ_LT, F_TIMESTAMPTZ_GT, sizeof(int64)},
	{F_FLOAT4LT, F_FLOAT4GT, sizeof(float4), true},
	{F_FLOAT8LT, F_FLOAT8GT, sizeof(float8), true},
};

GvRanking
gv_ranking_create(const GvSortKey *keys, int nkeys)
{
	GvRanking ranking = {nkeys, palloc0(nkeys * sizeof(SortSupportData))};
	Oid first = nkeys > 0 ? get_opcode(keys[0].ordering) : InvalidOid;

	for (int k = 0; k < nkeys; k++)
	{
		SortSupport key = &ranking.keys[k];

		key->ssup_cxt = CurrentMemoryContext;
		key->ssup_collation = keys[k].collation;
		key->ssup_nulls_first = keys[k].nulls_first;
		key->ssup_attno = (AttrNumber) (keys[k].resno - 1);
		PrepareSortSupportFromOrderingOp(keys[k].ordering, key);
	}
	for (Size i = 0; i < lengthof(numbers); i++)
	{
		if (first != numbers[i].less && first != numbers[i].greater)
			continue;
		ranking.lead_width = numbers[i].width;
		ranking.lead_is_float = numbers[i].is_float;
		ranking.lead_descends = first == numbers[i].greater;
	}
	return ranking;
}

static inline uint64
lead_of(const GvRanking *ranking, Datum value, bool isnull)
{
	if (isnull)
		return ranking->keys[0].ssup_nulls_first ? 0 : GV_LAST_LEAD;

	uint64 lead = ranking->lead_is_float
					  ? gv_order_of_float(gv_widen_float(value, ranking->lead_width))
					  : gv_order_of_integer(gv_widen(value, ranking->lead_width));

	return ranking->lead_descends ? ~lead : lead;
}

uint64
gv_ranking_lead(const GvRanking *ranking, const Datum *values, const bool *nulls)
{
	if (ranking->lead_width == 0)
		return 0;

	int column = ranking->keys[0].ssup_attno;

	return lead_of(ranking, values[column], nulls[column]);
}

void
gv_ranking_leads(const GvRanking *ranking, const GvColumn *const *columns, int nrows,
				 uint64 *leads)
{
	if (ranking->lead_width == 0)
	{
		memset(leads, 0, nrows * sizeof(uint64));
		return;
	}

	/* Local copies, which no store to "leads" can change. */
	GvRanking local = *ranking;
	GvColumn column = *columns[ranking->keys[0].ssup_attno];

	for (int row = 0; row < nrows; row++)
		leads[row] = lead_of(&local, column.values[row], gv_column_is_null(&column, row));
}
