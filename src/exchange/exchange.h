/*
 * exchange.h
 *		Repartitions blocks of rows among the processes of a parallel query.
 *
 * Blocks are written to a lane and a partition.  In a later step, whoever claims
 * the partition reads what every process wrote there, in no particular order.
 */
#ifndef GV_EXCHANGE_H
#define GV_EXCHANGE_H

#include "nodes/execnodes.h"
#include "storage/dsm.h"

#include "spill/partition.h"
#include "spill/pool.h"

/* The level that the exchange partitions at.  A partition that spills goes on from there. */
#define GV_EXCHANGE_LEVEL 1

typedef enum GvExchangeStep
{
	GV_EXCHANGE_INPUT,
	GV_EXCHANGE_GROUPS,
	GV_EXCHANGE_FINISH, /* nothing is written, and nobody waits */
} GvExchangeStep;

typedef struct GvExchangeShape
{
	int nparticipants;
	int nlanes;
	int npartitions;
	int ntallies;
} GvExchangeShape;

typedef struct GvExchangeShared GvExchangeShared;
typedef struct GvExchange GvExchange;

/* For the leader, before any worker starts. */
extern Size gv_exchange_shared_size(GvExchangeShape shape);
extern void gv_exchange_shared_init(GvExchangeShared *shared, GvExchangeShape shape,
									dsm_segment *segment);
extern void gv_exchange_shared_reinit(GvExchangeShared *shared, dsa_area *area);

/* One process's end, in a memory context of its own under "parent". */
extern GvExchange *gv_exchange_open(GvExchangeShared *shared, EState *estate,
									MemoryContext parent);

/* Forgets the last run, for a rescan.  This and closing touch no shared memory. */
extern void gv_exchange_rescan(GvExchange *exchange);
extern void gv_exchange_close(GvExchange *exchange);

/* Joins the others, and returns the step that they are at. */
extern GvExchangeStep gv_exchange_join(GvExchange *exchange);

/* Publishes what was written, waits until everyone has, and returns the next step. */
extern GvExchangeStep gv_exchange_end_step(GvExchange *exchange);

/* A sink whose feeds are the lanes from "lane" on. */
extern GvSink *gv_exchange_sink(GvExchange *exchange, int lane);

/* Frees the buffers of the lanes that have been written to, which then take no more. */
extern void gv_exchange_flush(GvExchange *exchange);

/* Returns 0, 1, 2 and so on, each to one process only, afresh in each step. */
extern int gv_exchange_claim(GvExchange *exchange);

extern int gv_exchange_partitions(const GvExchange *exchange);
extern double gv_exchange_rows(const GvExchange *exchange, int lane, int partition);

/*
 * A partition is either taken, once, which frees its room, or read as often as anyone
 * likes.  A process has one stream at a time.
 */
extern GvBlockStream *gv_exchange_take(GvExchange *exchange, int lane, int partition);
extern GvBlockStream *gv_exchange_read(GvExchange *exchange, int lane, int partition);

/* Each process may set the shape's tallies in the first step.  Later, all get the same sums. */
extern void gv_exchange_set_tallies(GvExchange *exchange, const double *tallies);
extern void gv_exchange_sum_tallies(const GvExchange *exchange, double *sums);

/* Where the rows are kept.  What a process spills can have the room of what it has taken. */
extern GvPool *gv_exchange_pool(const GvExchange *exchange);

#endif /* GV_EXCHANGE_H */
