/*
 * column_table.h
 *		A hash table for keys of any length, compared column by column.
 */
#ifndef GV_COLUMN_TABLE_H
#define GV_COLUMN_TABLE_H

#include "keys/cells.h"
#include "keys/key_tree.h"

typedef struct GvColumnTable
{
	GvCells cells;
	GvKeyTree tree;

	/* By row; allocated at first use, since most queries pack all their keys. */
	uint64 *hashes;
	uint32 *positions; /* how far each row's probe has come */
	bool *collided;	   /* has it met another key with its hash? */
	GvColumn *stored;
	bool moved; /* the cells have grown since the positions were set */
} GvColumnTable;

extern void gv_column_table_init(GvColumnTable *table, const GvGroupsSpec *spec);
extern void gv_column_table_reset(GvColumnTable *table);

/* Sets ids[row] for each row, to GV_NO_GROUP if its key is not there. */
extern void gv_column_table_find(GvColumnTable *table, GvGroups *groups,
								 const GvColumn *const *columns, GvRows rows, uint32 *ids);

extern bool gv_column_table_reserve(GvColumnTable *table, int more, GvBudget *budget);

/* The rows must be ones that the last lookup did not find. */
extern void gv_column_table_insert(GvColumnTable *table, GvGroups *groups,
								   const GvColumn *const *columns, GvRows rows, uint32 *ids);

#endif /* GV_COLUMN_TABLE_H */
