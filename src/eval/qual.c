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

static GvRows
filter(GvQual *qual, GvRows rows, uint16 *buffer)
{
	ListCell *cell;

	foreach(cell, qual->conditions)
		rows = gv_expr_filter(lfirst(cell), rows, buffer);
	return rows;
}

/* For a batch that is longer than the program's columns. */
static pg_noinline GvRows
filter_in_pieces(GvQual *qual, GvRows rows)
{
	GvProgram *program = qual->program;
	uint16 buffer[GV_MAX_BATCH_ROWS];
	int count = 0;

	for (int done = 0; done < rows.count;)
	{
		int first = rows.index[done];
		GvRows piece = {buffer, 0};

		while (done < rows.count && rows.index[done] - first < program->capacity)
			buffer[piece.count++] = rows.index[done++] - first;
		gv_program_start_piece(program, program->inputs, first, program->capacity, SIZE_MAX);
		piece = filter(qual, piece, buffer);
		for (int i = 0; i < piece.count; i++)
			qual->buffer[count++] = piece.index[i] + first;
	}
	gv_program_start_batch(program, program->inputs);
	return (GvRows){qual->buffer, count};
}

GvRows
gv_qual_eval(GvQual *qual, GvRows rows)
{
	GvProgram *program = qual->program;

	if (rows.count == 0 || qual->conditions == NIL)
		return rows;
	if (qual->buffer == NULL)
		gv_program_scratch(program, &qual->buffer, program->max_rows * sizeof(uint16));
	if (rows.index[rows.count - 1] >= program->capacity)
		return filter_in_pieces(qual, rows);
	return filter(qual, rows, qual->buffer);
}
