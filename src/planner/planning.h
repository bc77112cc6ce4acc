/*
 * planning.h
 *		Plans a statement: the server's way first, and then perhaps ours.
 */
#ifndef GV_PLANNING_H
#define GV_PLANNING_H

/* Installs the planner hooks. */
extern void gv_planning_startup(void);

#endif /* GV_PLANNING_H */
