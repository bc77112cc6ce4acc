/*
 * word_table.h
 *		A hash table for packed keys of one size class, kept inside the cells.
 */
#ifndef GV_WORD_TABLE_H
#define GV_WORD_TABLE_H

#include "keys/cells.h"
#include "keys/groups.h"

typedef struct GvWordTable
{
	GvCells cells;
	int nwords;
} GvWordTable;

extern void gv_word_table_init(GvWordTable *table, int nwords);

/* Sets ids[row] for each row, to GV_NO_GROUP if its key is not there. */
extern void gv_word_table_find(const GvWordTable *table, GvPackedRows packed, GvRows rows,
							   uint32 *ids);

extern bool gv_word_table_reserve(GvWordTable *table, int more, GvBudget *budget);

extern void gv_word_table_insert(GvWordTable *table, GvPackedRows packed, GvRows rows,
								 GvGroups *groups, uint32 *ids);

#endif /* GV_WORD_TABLE_H */
