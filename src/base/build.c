/*
 * build.c
 *		Telling one build of the library from another.
 */
#include "postgres.h"

#include "base/build.h"

/* The Makefile compiles this file last, to define the stamp. */
#ifndef GV_BUILD
#define GV_BUILD __DATE__ __TIME__
#endif

const char gv_build_stamp[GV_STAMP_BYTES] = GV_BUILD;

void
gv_check_stamp(const char *stamp)
{
	if (stamp == NULL || strcmp(stamp, gv_build_stamp) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("groupvalues library has been replaced; reconnect to use the new one"),
				 errdetail("This connection and its parallel workers have loaded different "
						   "builds.")));
}
