/*
 * overflow.h
 *		Where the rows go that one table cannot take, and how they come back.
 */
#ifndef GV_OVERFLOW_H
#define GV_OVERFLOW_H

#include "engine/forms.h"
#include "keys/ranges.h"

/* The level of a pass over the child's rows. */
#define GV_CHILD_LEVEL 0

typedef struct GvOverflow
{
	const GvTableSpec *spec;
	GvGroups *groups; /* the table's */
	GvWorkspace *workspace;
	GvForms forms;
	const GvColumn **keys;	 /* scratch: the input, while the stored form is written */
	GvBlockReader **readers; /* by feed; made at first use */

	/* The pass under way. */
	int level;
	double expected_rows;
	double rows_seen;	 /* that could have founded a group; the table counts them */
	GvSink *exchange;	 /* the sink of a parallel query's first pass */
	GvSink *spill;		 /* that of any other, once a row has come */
	GvKeyRanges *ranges; /* which divide that further, if the keys' hash is weak */
} GvOverflow;

/* It lives in the current memory context. */
extern void gv_overflow_init(GvOverflow *overflow, const GvTableSpec *spec, GvGroups *groups,
							 GvWorkspace *workspace);

/* Begins a pass over rows that have been partitioned "level" times. */
extern void gv_overflow_begin_pass(GvOverflow *overflow, int level, double expected_rows);

/* Returns the partitions that the pass spilled. */
extern List *gv_overflow_end_pass(GvOverflow *overflow);

/*
 * Writes rows of the current batch of inputs.  If the batch was itself read back in
 * evaluated form, it does not "have_stored" columns.
 */
extern void gv_overflow_input(GvOverflow *overflow, GvRows rows, bool have_stored);

/* Writes rows of any feed that begins with the keys, and has no guards. */
extern void gv_overflow_rows(GvOverflow *overflow, int feed, const GvColumn *const *columns,
							 GvRows rows);

/* The same for a feed whose keys are elsewhere. */
extern void gv_overflow_keyed(GvOverflow *overflow, int feed, const GvColumn *const *keys,
							  const GvColumn *const *columns, GvRows rows);

/* The reader for a stream of a feed. */
extern GvBlockReader *gv_overflow_reader(GvOverflow *overflow, int feed);

#endif /* GV_OVERFLOW_H */
