/*
 * records.h
 *		The inner rows of a hash join, as they lie in its table.
 *
 * A record is a GvRecord, the fixed-width columns, a few bytes of flags, and then
 * the other columns end to end.  So a match costs one cache miss however many columns
 * are read.  It holds no pointer, and can be shared between processes.  It is always
 * smaller than the server's own form of the row, so we spill no sooner.
 */
#ifndef GV_JOIN_RECORDS_H
#define GV_JOIN_RECORDS_H

#include "spill/block.h"

typedef struct GvRecord
{
	uint32 next; /* the handle of an earlier record in the same chain, or 0 */
	uint32 hash;
} GvRecord;

typedef struct GvRecordFormat
{
	GvLayout layout;
	int *places; /* by column: its offset, or its number among those of variable width */
	int nvariable;
	int *variable; /* the columns of variable width */
	int flags;	   /* the offset of the bits: "matched", then each column's "is null" */
	int fixed_bytes;
} GvRecordFormat;

/* Some records, with how far their columns of variable width have been stepped over. */
typedef struct GvRecordList
{
	GvRecord **records;
	int count;
	const char **cursors;
	int nstepped; /* set it to 0 whenever the list changes */
} GvRecordList;

extern GvRecordFormat gv_record_format(GvLayout layout);

/* Sets sizes[i] for the i'th selected row.  Each is MAXALIGNed. */
extern void gv_records_measure(const GvRecordFormat *format, const GvColumn *const *columns,
							   GvRows rows, Size *sizes);

/* Writes the i'th selected row at records[i].  They ascend, and padding follows the last. */
extern void gv_records_write(const GvRecordFormat *format, const GvColumn *const *columns,
							 GvRows rows, GvRecord *const *records);

extern Size gv_record_size(const GvRecordFormat *format, const GvRecord *record);

/* Fills row i of "result" from the i'th record.  It is quickest for ascending columns. */
extern void gv_records_gather(const GvRecordFormat *format, GvRecordList *list, int column,
							  bool nullable, GvColumn *result);

static inline uint8 *
gv_record_flags(const GvRecordFormat *format, const GvRecord *record)
{
	return (uint8 *) record + format->flags;
}

static inline bool
gv_record_is_null(const GvRecordFormat *format, const GvRecord *record, int column)
{
	return (gv_record_flags(format, record)[(column + 1) / 8] >> ((column + 1) % 8)) & 1;
}

static inline bool
gv_record_is_matched(const GvRecordFormat *format, const GvRecord *record)
{
	return *gv_record_flags(format, record) & 1;
}

/* Processes may race here, but all write the same byte. */
static inline void
gv_record_set_matched(const GvRecordFormat *format, GvRecord *record)
{
	if (!gv_record_is_matched(format, record))
		*gv_record_flags(format, record) |= 1;
}

#endif /* GV_JOIN_RECORDS_H */
