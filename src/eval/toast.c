/*
 * toast.c
 *		Reading compressed and out-of-line values: only as far as needed, and only once.
 *
 * A prefix of a value costs less than the whole, but going back for more costs as much
 * again.  So a reader learns how far into its values anyone has looked, and reads that
 * far at once.  The reach at least doubles at each mistake, so mistakes are few.
 *
 * Where several nodes read one column, what the first has read is kept for the others until
 * the piece of the batch ends.  Those bytes count as the piece's results, whether or not
 * there was room to keep them, so that batches shrink until there is.
 */
#include "postgres.h"

#include "access/detoast.h"

#include "eval/toast.h"

/* The part of a program's working memory for values that are kept. */
#define KEPT_DIVISOR 4

struct GvToastReader
{
	GvProgram *program;
	int input; /* its attribute number, or 0 if it reads something else */
	int nusers;
	Size reach;

	struct varlena **kept; /* working memory: by row, or NULL */
	uint64 piece;		   /* that those belong to */
};

GvToastReader *
gv_toast_reader(GvProgram *program, Expr *argument)
{
	ListCell *cell;

	while (IsA(argument, RelabelType))
		argument = ((RelabelType *) argument)->arg;

	int input = IsA(argument, Var) ? ((Var *) argument)->varattno : 0;

	foreach(cell, program->toast_readers)
	{
		GvToastReader *reader = lfirst(cell);

		if (reader->input == input)
		{
			reader->nusers++;
			return reader;
		}
	}

	GvToastReader *reader = palloc(sizeof(GvToastReader));

	*reader = (GvToastReader){program, input, .nusers = 1};
	if (input > 0)
		program->toast_readers = lappend(program->toast_readers, reader);
	return reader;
}

static struct varlena *
fetch(GvToastReader *reader, Datum value, Size length)
{
	struct varlena *toasted = (struct varlena *) DatumGetPointer(value);

	if (reader->reach < length / 2)
		return detoast_attr_slice(toasted, 0, (int32) reader->reach);
	return detoast_attr(toasted);
}

static struct varlena *
pad(struct varlena *plain)
{
	Size size = VARSIZE(plain);
	char *padded = repalloc_huge(plain, size + GV_PADDING);

	memset(padded + size, 0, GV_PADDING);
	return (struct varlena *) padded;
}

static struct varlena **
kept_values(GvToastReader *reader)
{
	GvProgram *program = reader->program;
	Size size = program->capacity * sizeof(struct varlena *);

	if (reader->kept == NULL)
		gv_program_scratch(program, &reader->kept, size);
	else if (reader->piece != program->piece)
		memset(reader->kept, 0, size);
	reader->piece = program->piece;
	return reader->kept;
}

struct varlena *
gv_toast_read(GvToastReader *reader, Datum value, int row, Size wanted)
{
	GvProgram *program = reader->program;
	Size length = toast_raw_datum_size(value) - VARHDRSZ;

	if (wanted > reader->reach)
		reader->reach = Max(wanted, 2 * reader->reach);
	if (reader->nusers == 1)
		return pad(fetch(reader, value, length));

	struct varlena **kept = &kept_values(reader)[row];

	if (*kept != NULL && VARSIZE(*kept) - VARHDRSZ >= Min(wanted, length))
		return *kept;

	struct varlena *plain = fetch(reader, value, length);

	program->toast_bytes += VARSIZE(plain);
	if (gv_arena_used(&program->toast_arena) + VARSIZE(plain) >
		program->budget.limit / KEPT_DIVISOR)
		return pad(plain);
	*kept = (struct varlena *) DatumGetPointer(
		gv_arena_copy(&program->toast_arena, PointerGetDatum(plain), -1));
	return *kept;
}
