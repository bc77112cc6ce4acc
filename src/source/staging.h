/*
 * staging.h
 *		A private page on which tuples from many places are decoded together.
 *
 * Decoding and filtering cost a few calls for each page, which a lone tuple cannot
 * repay.  The page has line pointers and tuples where a heap page has them, and no
 * header worth reading.
 */
#ifndef GV_STAGING_H
#define GV_STAGING_H

#include "access/htup_details.h"

#include "source/deform.h"

/* Any heap tuple fits an empty page. */
typedef struct GvStaging
{
	char *page;
	int count;
	int upper;		 /* where the last tuple begins */
	uint16 *origins; /* NULL unless the tuples are tagged */
} GvStaging;

static inline void
gv_staging_clear(GvStaging *staging)
{
	staging->count = 0;
	staging->upper = BLCKSZ;
}

/* Is there room for so many tuples, of so many bytes in all once each is MAXALIGNed? */
static inline bool
gv_staging_fits(const GvStaging *staging, int count, Size bytes)
{
	return SizeOfPageHeaderData + (staging->count + count) * sizeof(ItemIdData) + bytes <=
		   staging->upper;
}

/* Returns the place for the next tuple, which must fit, and be no shorter than a header. */
static inline char *
gv_staging_add(GvStaging *staging, Size size)
{
	staging->upper -= (int) MAXALIGN(size);
	((PageHeader) staging->page)->pd_linp[staging->count++] =
		(ItemIdData){.lp_off = staging->upper, .lp_flags = LP_NORMAL, .lp_len = size};
	return staging->page + staging->upper;
}

/* Both places are MAXALIGNed, and padded to that.  A call would cost more than a short copy. */
static inline void
gv_copy_words(char *to, const char *from, Size size)
{
	for (Size done = 0; done < size; done += MAXIMUM_ALIGNOF)
	{
		uint64 word;

		memcpy(&word, from + done, sizeof(word));

		/* Keeps the compiler from making the loop a call after all. */
		__asm__("" : "+r"(word));
		memcpy(to + done, &word, sizeof(word));
	}
}

static inline GvTuples
gv_staged_tuples(const GvStaging *staging)
{
	return (GvTuples){staging->page, gv_row_numbers + FirstOffsetNumber, staging->count,
					  .origins = staging->origins};
}

#endif /* GV_STAGING_H */
