/*
 * files.h
 *		Unbuffered reads and writes of temporary files, counted as a BufFile's are.
 */
#ifndef GV_FILES_H
#define GV_FILES_H

#include "storage/fd.h"

extern void gv_file_write(File file, uint64 offset, const void *data, Size size);

/* Returns the bytes read, which are fewer than "size" only at the file's end. */
extern Size gv_file_read(File file, uint64 offset, void *into, Size size);

#endif /* GV_FILES_H */
