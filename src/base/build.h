/*
 * build.h
 *		Telling one build of the library from another.
 *
 * A connection keeps the library that it loaded, but its parallel workers load
 * whichever is installed now.  Two builds may differ in their hashes or layouts,
 * so everything that a leader hands to its workers carries a stamp.
 */
#ifndef GV_BUILD_H
#define GV_BUILD_H

#define GV_STAMP_BYTES 32

/* A digest of the library's other object files, as a C string. */
extern const char gv_build_stamp[GV_STAMP_BYTES];

/* Raises an error unless the stamp is this build's.  NULL is that of 1.0.0. */
extern void gv_check_stamp(const char *stamp);

#endif /* GV_BUILD_H */
