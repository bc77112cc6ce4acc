/*
 * code_map.h
 *		Finding groups by the codes of their key columns, where those have any.
 */
#ifndef GV_CODE_MAP_H
#define GV_CODE_MAP_H

#include "keys/store.h"

typedef struct GvCodeMap GvCodeMap;

/* Lives in the current memory context. */
extern GvCodeMap *gv_code_map_create(void);

/* Forgets every group. */
extern void gv_code_map_reset(GvCodeMap *map);

/* Does what the store's "find" does, but asks it only of codes that are not yet known. */
extern GvRows gv_code_map_find(GvCodeMap *map, GvGroups *groups, const GvColumn *const *columns,
							   GvRows rows, uint32 *ids);

#endif /* GV_CODE_MAP_H */
