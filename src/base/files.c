/*
 * files.c
 *		Unbuffered reads and writes of temporary files, counted as a BufFile's are.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "storage/bufmgr.h"
#include "utils/wait_event.h"

#include "base/files.h"

static instr_time
read_clock(void)
{
	instr_time now;

	INSTR_TIME_SET_ZERO(now);
	if (track_io_timing)
		INSTR_TIME_SET_CURRENT(now);
	return now;
}

static void
count_io(Size size, instr_time start, int64 *blocks, instr_time *time)
{
	instr_time end = read_clock();

	*blocks += (int64) ((size + BLCKSZ - 1) / BLCKSZ);
	INSTR_TIME_ACCUM_DIFF(*time, end, start);
}

void
gv_file_write(File file, uint64 offset, const void *data, Size size)
{
	instr_time start = read_clock();

	if (FileWrite(file, unconstify(void *, data), (int) size, (off_t) offset,
				  WAIT_EVENT_BUFFILE_WRITE) != (int) size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(file))));
	count_io(size, start, &pgBufferUsage.temp_blks_written, &pgBufferUsage.temp_blk_write_time);
}

Size
gv_file_read(File file, uint64 offset, void *into, Size size)
{
	instr_time start = read_clock();
	ssize_t got = FileRead(file, into, (int) size, (off_t) offset, WAIT_EVENT_BUFFILE_READ);

	if (got < 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(file))));
	count_io(got, start, &pgBufferUsage.temp_blks_read, &pgBufferUsage.temp_blk_read_time);
	return got;
}
