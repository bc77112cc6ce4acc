/*
 * qual.c
 *		A plan's implicitly ANDed conditions.
 */
#include "postgres.h"

#include "eval/qual.h"

struct GvQual
{
	GvProgram *program;
	List *conditions; /* GvExprs */
	uint16 *buffer;
};

GvQual *
gv_qual_create(GvProgram *program, List *conditions)
{
	GvQual *qual = palloc(sizeof(GvQual));

	*qual = (GvQual){program, conditions};
	return qual;
}

GvRows
gv_qual_eval(GvQual *qual, GvRows rows)
{
	GvProgram *program = qual->program;
	ListCell *cell;

	if (qual->buffer == NULL && qual->conditions != NIL)
		qual->buffer = MemoryContextAlloc(program->context, program->capacity * sizeof(uint16));
	foreach(cell, qual->conditions)
		rows = gv_expr_filter(lfirst(cell), rows, qual->buffer);
	return rows;
}
