/*
 * loader.h
 *		The name by which a preload list asks for groupvalues without depending on it.
 */
#ifndef GV_LOADER_H
#define GV_LOADER_H

/* loader.c explains it.  The Makefile installs the loader under this name. */
#define GV_LOADER "$libdir/euc2004_sjis2004"

#define GV_PRELOAD_SETTING "session_preload_libraries"

#endif /* GV_LOADER_H */
