/*
 * word_table.h
 *		A hash table for packed keys of one size class, kept inside the cells.
 */
#ifndef GV_WORD_TABLE_H
#define GV_WORD_TABLE_H

#include "keys/cells.h"
#include "keys/store.h"

/* A batch's packed keys, by row.  Each is padded, and need not be in a GvPackedRows. */
typedef struct GvWordKeys
{
	const Datum *starts;
	const uint8 *lengths;
	uint32 *positions; /* where each row's lookup ended */
} GvWordKeys;

typedef struct GvWordTable
{
	GvCells cells;
	int nwords;
	const struct GvWordMethods *methods; /* for its hash function */
} GvWordTable;

extern void gv_word_table_init(GvWordTable *table, int nwords);

/* Sets ids[row] for each row, to GV_NO_GROUP if its key is not there.  May any be so? */
extern bool gv_word_table_find(GvWordTable *table, GvWordKeys keys, GvRows rows, uint32 *ids);

/* These two take the rows that the last lookup did not find. */
extern bool gv_word_table_reserve(GvWordTable *table, GvWordKeys keys, GvRows rows,
								  GvBudget *budget);
extern void gv_word_table_insert(GvWordTable *table, GvWordKeys keys, GvRows rows,
								 GvGroups *groups, uint32 *ids);

#endif /* GV_WORD_TABLE_H */
