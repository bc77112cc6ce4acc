/*
 * index_probes.h
 *		The inner index scan of a nested loop, run for a whole batch of outer rows.
 */
#ifndef GV_INDEX_PROBES_H
#define GV_INDEX_PROBES_H

#include "source/source.h"

typedef struct GvIndexProbes GvIndexProbes;

/* Which of the loop's parameters is this node?  NULL if none. */
extern NestLoopParam *gv_as_loop_param(Node *node, const NestLoop *loop);

/* Can one scan serve a batch of outer rows, and evaluate nothing that the server would not? */
extern bool gv_can_probe_index(const NestLoop *loop, const GvInputRules *rules);

/* Compiles the probes, and the source of the inner rows that they find. */
extern GvIndexProbes *gv_index_probes_create(NestLoopState *loop, GvWanted wanted,
											 GvSourceContext *context, GvSource **source);

/* Makes the source start over, with the matches of each of these outer rows in turn. */
extern void gv_index_probes_start(GvIndexProbes *probes, const GvColumn *const *outer,
								  int nrows);

/* The outer row for which each row of the source's last batch was found. */
extern const uint16 *gv_index_probes_origins(const GvIndexProbes *probes);

extern void gv_index_probes_close(GvIndexProbes *probes);

/* Gives a nested loop's parameters the values of one outer row. */
extern void gv_set_loop_params(NestLoopState *loop, const GvColumn *const *outer, int row);

#endif /* GV_INDEX_PROBES_H */
