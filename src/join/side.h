/*
 * side.h
 *		The two inputs of a join.
 */
#ifndef GV_SIDE_H
#define GV_SIDE_H

/* A hash join builds its table from the inner side, and probes it with the outer. */
typedef enum GvSide
{
	GV_OUTER,
	GV_INNER,
	GV_NO_SIDE,
} GvSide;

#define GV_NSIDES 2

#endif /* GV_SIDE_H */
