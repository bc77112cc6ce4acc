/*
 * batches.h
 *		A node's groups as the batches of another node's input.
 */
#ifndef GV_NODE_BATCHES_H
#define GV_NODE_BATCHES_H

extern void gv_batches_startup(void);

#endif /* GV_NODE_BATCHES_H */
