/*
 * join_output.h
 *		What any join does with pairs of rows: its conditions, and its output.
 *
 * A join method keeps a list of pairs, numbered from 0, and gives their columns on
 * demand.  So only the columns that a step reads are gathered, and only for the
 * pairs that have come so far:
 *
 *		find some candidates;
 *		keep the pairs gv_join_output_match(output, npairs);
 *		note the matches, and drop those that the kind of join does not return;
 *		keep the pairs gv_join_output_filter(output, npairs, GV_NO_SIDE);
 *		source->columns = gv_join_output_columns(output, npairs, GV_NO_SIDE);
 *
 * Rows without a match take the last two steps, naming the side that is NULL.
 */
#ifndef GV_JOIN_OUTPUT_H
#define GV_JOIN_OUTPUT_H

#include "join/side.h"
#include "source/source.h"

typedef struct GvJoinOutput GvJoinOutput;

/* Returns an attribute of one side for all the pairs, in "buffer" or wherever it already is. */
typedef const GvColumn *(*GvFetchColumn)(GvSource *join, GvSide side, AttrNumber attno,
										 GvColumn *buffer);

/* Are the node's own conditions and target list fit for batches? */
extern bool gv_join_output_supported(const Join *plan, const GvInputRules *rules);

/* Compiles the conditions of the node that "join" stands in for. */
extern GvJoinOutput *gv_join_output_create(GvSource *join, JoinState *node, GvWanted wanted,
										   GvFetchColumn fetch);

/* The Vars of one side that may be fetched, in the order in which each step asks for them. */
extern List *gv_join_output_vars(const GvJoinOutput *output, GvSide side);

/* The attributes of one side that come out as the reader's grouping keys. */
extern Bitmapset *gv_join_output_keys(const GvJoinOutput *output, GvSide side);

/* The source to hand to the pipeline: the node's target list, over the join. */
extern GvSource *gv_join_output_project(GvJoinOutput *output);

/* The pairs that pass the join filter, or the other quals.  The node counts the rest. */
extern GvRows gv_join_output_match(GvJoinOutput *output, int npairs);
extern GvRows gv_join_output_filter(GvJoinOutput *output, int npairs, GvSide null_side);

extern const GvColumn **gv_join_output_columns(GvJoinOutput *output, int npairs,
											   GvSide null_side);

/* For the join's methods of the same names. */
extern void gv_join_output_open(GvJoinOutput *output);
extern void gv_join_output_rescan(GvJoinOutput *output);
extern void gv_join_output_release(GvJoinOutput *output);
extern void gv_join_output_describe(GvJoinOutput *output, GvSourceInfo *info);

#endif /* GV_JOIN_OUTPUT_H */
