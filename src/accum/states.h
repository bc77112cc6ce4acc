/*
 * states.h
 *		The transition states of all aggregates, for every group of one table.
 *
 * One group's states lie side by side in a record, so a row costs one cache
 * miss however many aggregates there are.  Each of the AggState's transition
 * states ("transno") is run by an accumulator: a kernel if there is one for its
 * transition function, and otherwise the server's own functions.
 *
 *		gv_states_extend(states, ngroups);
 *		gv_states_locate(states, ids, rows);
 *		for each transno:
 *			gv_states_update(states, transno, args, rows that pass its FILTER);
 *		gv_states_end_updates(states);
 *		...
 *		gv_states_finalize(states, group, values, nulls);
 *
 * Each group sees its rows in the order given, unless the accumulator "collects"
 * them to sort them itself.  FILTER is the caller's business, and so is the DISTINCT
 * of one that does not collect.
 */
#ifndef GV_STATES_H
#define GV_STATES_H

#include "nodes/execnodes.h"

#include "base/counters.h"
#include "batch/batch.h"
#include "sort/sorter.h"

typedef struct GvStatesSpec GvStatesSpec;
typedef struct GvStates GvStates;

/* What all tables' shelves have in common; see shelf.c. */
typedef struct GvShelfSpace
{
	Size slack; /* by which each table's states may still grow when the budget has run out */
	int64 disk;
	int64 peak_disk;
} GvShelfSpace;

/* What the planner and the engine need to know of an aggregate's accumulator. */
typedef struct GvAccumulatorTraits
{
	bool kernel;	   /* false if it runs through the server's functions */
	bool decimal_args; /* takes its one argument in decimal form */
	bool mergeable;	   /* its states can be exported and merged */
	bool order_free;   /* its result cannot depend on the order of the rows */
	bool collects;	   /* it keeps all its arguments, in a sorter, until a group is finalized */
} GvAccumulatorTraits;

/* For the planner: works from the catalogs.  Follows aggref->aggsplit. */
extern GvAccumulatorTraits gv_accumulator_traits(const Aggref *aggref);

/*
 * Chooses the accumulators.  Call while the executor starts: an aggregate may be
 * redefined later, and nothing below reads the catalogs.  "one_group" says that there
 * are no keys.
 */
extern GvStatesSpec *gv_states_spec_create(AggState *aggstate, bool one_group);
extern GvAccumulatorTraits gv_states_traits(const GvStatesSpec *spec, int transno);

/* How many sorters each GvStates has. */
extern int gv_states_sorters(const GvStatesSpec *spec);

/* Can a group's state grow with its rows, without bound? */
extern bool gv_states_unbounded(const GvStatesSpec *spec);

/*
 * Creates empty states in the current memory context.  Records come from
 * "arena".  "capacity" is the most rows in a batch, and a power of two.
 */
extern GvStates *gv_states_create(const GvStatesSpec *spec, GvArena *arena, int capacity,
								  GvCounters *counters, GvSortSpace *sort_space);

/*
 * Keeps kernels' states from growing beyond the budget that "budget" is a part of.  Those of
 * other accumulators need room set aside, of which this returns the bytes for each group.
 */
extern Size gv_states_confine(GvStates *states, GvShelfSpace *space, GvBudget *budget);

/* Has some state found no room in memory? */
extern bool gv_states_shelved(const GvStates *states);

/* Drops every group, running aggregates' callbacks.  The caller resets the arena. */
extern void gv_states_reset(GvStates *states);

/* Resets, and frees what lives outside the memory context of creation. */
extern void gv_states_destroy(GvStates *states);

/* The most that gv_states_extend() would take from the arena. */
extern Size gv_states_bytes_needed(const GvStates *states, uint32 ngroups);

/* Adds groups in their initial state until there are "ngroups". */
extern void gv_states_extend(GvStates *states, uint32 ngroups);

/*
 * Bytes that by-reference states hold outside the arena and the context of
 * creation.  Cheap enough to call for every new group.
 */
extern Size gv_states_outside_bytes(GvStates *states);

/*
 * Begins a batch in which each selected row belongs to the group ids[row].  The
 * caller then updates, or merges, with these rows or some of them.  A state may
 * be left out: a group's state is empty until an update has given it a row.
 * "ids" must last until then; it is not read while there is only one group.
 */
extern void gv_states_locate(GvStates *states, const uint32 *ids, GvRows rows);

/* Could this update take more than a few words for a group, outside its record? */
extern bool gv_states_may_swell(const GvStates *states, int transno,
								const GvColumn *const *args, GvRows rows);

/*
 * Advances one state by the selected rows.  "args" are the aggregate's arguments.
 * This, like exporting and merging, resets the AggState's tmpcontext.
 */
extern void gv_states_update(GvStates *states, int transno, const GvColumn *const *args,
							 GvRows rows);

/*
 * If several transition functions are volatile, their updates have only been noted.  This runs
 * them in the server's order: all of them on one row, and then on the next.
 */
extern void gv_states_end_updates(GvStates *states);

/*
 * Computes every aggregate of one group, by aggno, in the current memory
 * context: final values, or partial states if the plan skips the final step.
 * For a rescan it can be repeated, as the server's hash aggregate repeats it.
 * Groups must come in the order of their ids, and a result lasts until the next call.
 * Direct arguments are evaluated in the AggState's own ExprContext.
 */
extern void gv_states_finalize(GvStates *states, uint32 group, Datum *values, bool *nulls);

/* If so, each group can be finalized only once. */
extern bool gv_states_spilled(const GvStates *states);

/* Is it certain, given the rows seen, that no group's finalization can fail? */
extern bool gv_states_cannot_fail(const GvStates *states);

/*
 * How many of the "count" groups from "first" on may be finalized as columns, or
 * exported, if the copies of their states are to take about "bytes".  At least one.
 */
extern int gv_states_fitting(GvStates *states, uint32 first, int count, Size bytes);

/*
 * Computes one aggregate, which does not collect, for the groups first + row of the selected
 * rows.  A by-reference result goes to "arena"; the current memory context takes litter.
 */
extern void gv_states_finalize_column(GvStates *states, int aggno, uint32 first, GvRows rows,
									  GvColumn *result, GvArena *arena);

/*
 * Mergeable states travel between processes as columns, in a private format.
 * This gives their number and types; none is in decimal form.
 */
extern int gv_states_export_types(const GvStatesSpec *spec, GvColumnType **types);

/* Fills the selected rows of those columns from the groups first + row. */
extern void gv_states_export(GvStates *states, uint32 first, GvRows rows,
							 GvColumn *const *columns, GvArena *arena);

/* Merges exported states into the located groups. */
extern void gv_states_merge(GvStates *states, const GvColumn *const *columns, GvRows rows);

#endif /* GV_STATES_H */
