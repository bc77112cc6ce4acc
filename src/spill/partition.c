/*
 * partition.c
 *		Dealing rows out to hash partitions.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "spill/partition.h"

static void
write_blocks(GvSink *sink, int feed, int partition, GvLayout layout,
			 const GvColumn *const *columns, GvRows rows, GvBlockBuffer *buffer)
{
	while (rows.count > 0)
	{
		CHECK_FOR_INTERRUPTS();
		gv_block_encode(buffer, layout, columns, &rows);
		gv_failure_point("a spill write");
		sink->write(sink, feed, partition, buffer);
	}
}

void
gv_partition_rows(GvSink *sink, int feed, GvLayout layout, const GvColumn *const *columns,
				  GvRows rows, const uint64 *hashes, GvBlockBuffer *buffer)
{
	if (hashes == NULL)
	{
		write_blocks(sink, feed, GV_KEYLESS_PARTITION, layout, columns, rows, buffer);
		return;
	}

	uint64 finisher = gv_hash_finisher();
	uint64 salt = gv_partition_salt(sink->level);
	uint8 partitions[GV_MAX_BATCH_ROWS];
	uint16 ends[GV_MAX_PARTITIONS + 1] = {0};
	uint16 sorted[GV_MAX_BATCH_ROWS];

	/* A counting sort, which is stable. */
	for (int i = 0; i < rows.count; i++)
	{
		uint32 position = gv_partition_position(hashes[rows.index[i]], salt, finisher);

		partitions[i] = gv_hash_reduce(position, sink->npartitions);
		ends[partitions[i] + 1]++;
	}
	for (int p = 1; p < sink->npartitions; p++)
		ends[p] += ends[p - 1];
	for (int i = 0; i < rows.count; i++)
		sorted[ends[partitions[i]]++] = rows.index[i];

	for (int p = 0, start = 0; p < sink->npartitions; start = ends[p++])
		write_blocks(sink, feed, p, layout, columns, (GvRows){sorted + start, ends[p] - start},
					 buffer);
}
