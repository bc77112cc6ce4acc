/*
 * placeholders.h
 *		Reads SQL in which $1 and its like stand for values that nobody has kept.
 */
#ifndef GV_PLACEHOLDERS_H
#define GV_PLACEHOLDERS_H

#include "nodes/parsenodes.h"

/* Returns the RawStmts. */
extern List *gv_parse_with_placeholders(const char *text);

/*
 * Takes a SELECT, INSERT, UPDATE, DELETE or MERGE from among those, which it may change,
 * and the TypeNames that are declared for the first parameters.
 */
extern Query *gv_analyze_with_placeholders(RawStmt *statement, const char *text,
										   List *declared);

#endif /* GV_PLACEHOLDERS_H */
