/*
 * block.h
 *		Rows of a batch as a block of bytes, column by column, and back.
 *
 * Blocks are what spilling writes and what the exchange carries.  They last no
 * longer than one query on one server, so they use the machine's own byte order.
 */
#ifndef GV_BLOCK_H
#define GV_BLOCK_H

#include "batch/batch.h"

typedef struct GvLayout
{
	int ncolumns;
	const GvColumnType *types;
} GvLayout;

typedef struct GvBlockHeader
{
	uint32 size; /* of what follows, in units of MAXIMUM_ALIGNOF */
	uint32 nrows;
} GvBlockHeader;

/* A growing buffer that holds one block, header and all. */
typedef struct GvBlockBuffer
{
	MemoryContext context; /* all that needs setting before the first use */
	char *data;
	Size size;
	Size allocated;
} GvBlockBuffer;

/* A sequence of blocks, read as bytes. */
typedef struct GvBlockStream
{
	/* Reads exactly "size" bytes of one block, or returns false at the end. */
	bool (*read)(struct GvBlockStream *stream, void *into, Size size);
} GvBlockStream;

typedef struct GvBlockReader GvBlockReader;

/* Replaces the buffer's contents with the first few of *rows, which it removes and returns. */
extern GvRows gv_block_encode(GvBlockBuffer *buffer, GvLayout layout,
							  const GvColumn *const *columns, GvRows *rows);

/* About the size of the selected rows in a block. */
extern Size gv_block_bytes(GvLayout layout, const GvColumn *const *columns, GvRows rows);

/* A reader's batches have at most "capacity" rows, and stop growing at "max_bytes". */
extern GvBlockReader *gv_block_reader_create(GvLayout layout, int capacity, Size max_bytes);

/* For a reader that has left a stream unfinished. */
extern void gv_block_reader_reset(GvBlockReader *reader);

/* Joins the stream's next blocks into a batch, and returns its rows: none at the end. */
extern int gv_block_reader_next(GvBlockReader *reader, GvBlockStream *stream,
								const GvColumn *const **columns);

#endif /* GV_BLOCK_H */
