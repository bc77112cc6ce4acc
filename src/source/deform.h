/*
 * deform.h
 *		Decoding the tuples of one heap page into columns.
 */
#ifndef GV_DEFORM_H
#define GV_DEFORM_H

#include "access/tupdesc.h"
#include "nodes/bitmapset.h"
#include "storage/bufpage.h"

#include "batch/batch.h"

/* Some tuples of a pinned page. */
typedef struct GvTuples
{
	Page page;
	const OffsetNumber *lines;
	int count;
	Size oversize;		   /* the length of a lone tuple that runs on past the page, or zero */
	const uint16 *origins; /* a tag for each, if the supplier has "origins" */
} GvTuples;

typedef struct GvDeformer
{
	GvColumn **columns; /* by attribute number - 1; NULL if not wanted */
	GvArena arena;		/* holds the by-reference values */
	bool in_place;		/* but they may stay in the page, since it outlasts the batch */
	TupleDesc desc;
	struct GvAttribute *attributes;
	int nattributes; /* up to the last wanted one */
} GvDeformer;

/* An attribute that is not among "values" gets only its null flags. */
extern GvDeformer *gv_deformer_create(TupleDesc desc, const Bitmapset *attnos,
									  const Bitmapset *values, int capacity);

/* Empties the columns. */
extern void gv_deformer_start_batch(GvDeformer *deformer);

/* Decodes the tuples into the rows from "first" on. */
extern void gv_deform(GvDeformer *deformer, GvTuples tuples, int first);

#endif /* GV_DEFORM_H */
