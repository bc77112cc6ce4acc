/*
 * vars.h
 *		Renumbering an expression's Vars.
 */
#ifndef GV_VARS_H
#define GV_VARS_H

#include "nodes/pg_list.h"

/*
 * Copies an expression, or a list of them.  Each Var becomes an OUTER_VAR whose
 * number is its position, from 1, in *vars: a list of the original Vars, which grows
 * to hold them.  Vars of different relations get different positions.  An Aggref
 * counts as a Var.
 */
extern Node *gv_number_vars(Node *node, List **vars);

/* Undoes that. */
extern Node *gv_restore_vars(Node *node, List *vars);

#endif /* GV_VARS_H */
