/*
 * loading.h
 *		Getting the library into a database's connections, and out again.
 */
#ifndef GV_LOADING_H
#define GV_LOADING_H

/* Defines groupvalues.autoload, and watches for DROP EXTENSION.  Reads no catalog. */
extern void gv_loading_startup(void);

#endif /* GV_LOADING_H */
