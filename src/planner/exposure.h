/*
 * exposure.h
 *		Whether another plan could raise an error on a row that the server's plan passes by.
 */
#ifndef GV_EXPOSURE_H
#define GV_EXPOSURE_H

#include "planner/demand.h"

/* Does whatever can fail in the second plan's scans and joins meet the first plan's rows? */
extern bool gv_risks_same_errors(GvStatement *first, GvStatement *second);

#endif /* GV_EXPOSURE_H */
