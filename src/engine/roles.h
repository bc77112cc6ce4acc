/*
 * roles.h
 *		What a table can be for.
 *
 * A new role is a GvRole, which table_spec.c plans, and a file with a GvTableRole.
 */
#ifndef GV_ROLES_H
#define GV_ROLES_H

#include "engine/table.h"

/* GV_ROLE_GROUPS keeps the states of a grouping set's groups.  See group_table.c. */
extern const GvTableRole gv_groups_role;

extern GvStates *gv_table_states(const GvTable *table);

/* Gives a grouping set with no keys its one group, if no row has. */
extern void gv_table_ensure_group(GvTable *table);

/* How many ids from "first" on make a batch, if their states are to be copied. */
extern int gv_table_fitting(GvTable *table, uint32 first);

/* Sends every group and its states to the exchange. */
extern void gv_table_send_states(GvTable *table);

/* GV_ROLE_FILTER drops the repeats of a DISTINCT argument.  See filter_table.c. */
extern const GvTableRole gv_filter_role;

/* Says which table takes the rows that are new, in this pass.  Without one they overflow. */
extern void gv_table_set_target(GvTable *table, GvTable *target);

/* Spills refused rows as GV_FEED_NUMBERED where it can, and returns the others. */
extern GvRows gv_table_spill_numbered(GvTable *table, const GvColumn *const *input,
									  GvRows rows);

/* Makes the filter's input again from a batch of that feed. */
extern const GvColumn *const *
gv_table_numbered_input(GvTable *table, const GvColumn *const *numbered, int nrows);

#endif /* GV_ROLES_H */
