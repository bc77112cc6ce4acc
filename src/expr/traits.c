/*
 * traits.c
 *		What can be told of an expression without running it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/plans.h"
#include "expr/traits.h"

/*
 * Each level of a tree keeps a few selections on the stack, and each node may
 * have a column.  These hold both to a small multiple of the usual limits, and
 * are far beyond what people write.
 */
#define MAX_DEPTH 100
#define MAX_NODES 2000

typedef struct TreeSize
{
	int depth;
	int nodes;
} TreeSize;

static bool
is_unsupported(Node *node, void *context)
{
	TreeSize *size = context;

	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varattno <= 0 || ((Var *) node)->varlevelsup != 0;
		case T_List:
		case T_TargetEntry:
			return expression_tree_walker(node, is_unsupported, size);
		case T_SubPlan:
			if (((SubPlan *) node)->setParam != NIL)
				return true;
			break;
		case T_Aggref:
		case T_AlternativeSubPlan:
		case T_CurrentOfExpr:
		case T_GroupingFunc:
		case T_SubLink:
		case T_WindowFunc:
			return true;
		default:
			break;
	}

	if (++size->nodes > MAX_NODES || ++size->depth > MAX_DEPTH ||
		expression_tree_walker(node, is_unsupported, size))
		return true;
	size->depth--;
	return false;
}

bool
gv_expr_supported(Node *node)
{
	TreeSize size = {0};

	return !is_unsupported(node, &size) && !expression_returns_set(node) &&
		   !gv_expr_is_volatile(node);
}

/* Making a value of a type, as from text or JSON, checks every domain inside it. */
static List *
add_domains(List *domains, Oid type)
{
	if (type < FirstGenbkiObjectId)
		return domains;
	check_stack_depth();

	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return add_domains(list_append_unique_oid(domains, type), getBaseType(type));
		case TYPTYPE_RANGE:
			return add_domains(domains, get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return add_domains(domains, get_multirange_range(type));
		case TYPTYPE_COMPOSITE:
		{
			TupleDesc fields = lookup_rowtype_tupdesc_copy(type, -1);

			for (int f = 0; f < fields->natts; f++)
				domains = add_domains(domains, TupleDescAttr(fields, f)->atttypid);
			return domains;
		}
		default:
			return add_domains(domains, get_element_type(type));
	}
}

static bool
find_domains(Node *node, void *domains)
{
	if (node == NULL)
		return false;
	if (IsA(node, CoerceToDomain) || IsA(node, CoerceViaIO) || IsA(node, FuncExpr) ||
		gv_is_json_expr(node))
		*(List **) domains = add_domains(*(List **) domains, exprType(node));
	return expression_tree_walker(node, find_domains, domains);
}

List *
gv_expr_domains(Node *node)
{
	List *domains = NIL;

	find_domains(node, &domains);
	return domains;
}

/* The CHECK expressions that evaluating an expression may run. */
static List *
domain_checks(Node *node)
{
	List *checks = NIL;
	ListCell *domain;
	ListCell *cell;

	foreach(domain, gv_expr_domains(node))
	{
		/* The reference must last as long as the memory context that it is registered with. */
		DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));

		InitDomainConstraintRef(lfirst_oid(domain), ref, CurrentMemoryContext, false);
		foreach(cell, ref->constraints)
			checks = lappend(checks, lfirst_node(DomainConstraintState, cell)->check_expr);
	}
	return checks;
}

bool
gv_expr_is_volatile(Node *node)
{
	List *checks = domain_checks(node);

	check_stack_depth();
	return contain_volatile_functions(node) ||
		   (checks != NIL && gv_expr_is_volatile((Node *) checks));
}

bool
gv_expr_is_immutable(Node *node)
{
	List *checks = domain_checks(node);

	check_stack_depth();
	return !contain_mutable_functions(node) && !contain_subplans(node) &&
		   (checks == NIL || gv_expr_is_immutable((Node *) checks));
}

/* A leakproof function raises no error about its arguments.  Nor do these. */
static bool
function_may_fail(Oid function, void *unused)
{
	switch (function)
	{
		case F_NUMERIC_EQ:
		case F_NUMERIC_NE:
		case F_NUMERIC_LT:
		case F_NUMERIC_LE:
		case F_NUMERIC_GT:
		case F_NUMERIC_GE:
		case F_ENUM_EQ:
		case F_ENUM_NE:
		case F_NOW:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

static bool
is_safe_divisor(const Const *divisor)
{
	int64 value = divisor->constlen == 8   ? DatumGetInt64(divisor->constvalue)
				  : divisor->constlen == 4 ? DatumGetInt32(divisor->constvalue)
										   : DatumGetInt16(divisor->constvalue);

	return value > 0;
}

static bool
is_safe_pattern(const Const *pattern, Oid collation)
{
	return strchr(TextDatumGetCString(pattern->constvalue), '\\') == NULL &&
		   OidIsValid(collation) && get_collation_isdeterministic(collation);
}

/* Some operators can fail only for certain values on their right. */
static bool
is_safe_with_constant(const OpExpr *op)
{
	const Const *right = llast(op->args);

	if (!IsA(right, Const) || right->constisnull)
		return false;

	switch (op->opfuncid)
	{
		case F_INT2DIV:
		case F_INT4DIV:
		case F_INT8DIV:
		case F_INT24DIV:
		case F_INT84DIV:
		case F_INT2MOD:
		case F_INT4MOD:
		case F_INT8MOD:
			return is_safe_divisor(right);
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
			return is_safe_pattern(right, op->inputcollid);
		default:
			return false;
	}
}

static bool
may_fail(Node *node, void *unused)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_OpExpr:
			if (is_safe_with_constant((OpExpr *) node))
				break;
			/* FALLTHROUGH */
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			if (check_functions_in_node(node, function_may_fail, NULL))
				return true;
			break;

		/* An InitPlan runs, and may fail, when its Param is first read. */
		case T_Param:
			return ((Param *) node)->paramkind != PARAM_EXTERN;

		/* An Aggref only reads a result.  What computes that is the caller's to judge. */
		case T_Aggref:
		case T_GroupingFunc:
			return false;

		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_Const:
		case T_List:
		case T_NullTest:
		case T_RelabelType:
		case T_RowExpr:
		case T_SQLValueFunction:
		case T_TargetEntry:
		case T_Var:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_fail, NULL);
}

bool
gv_expr_may_fail(Node *node)
{
	return may_fail(node, NULL);
}

/* Does the node run nothing that could fail, but for its own expressions? */
static bool
only_moves_rows(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
		case T_BitmapAnd:
		case T_BitmapHeapScan:
		case T_BitmapIndexScan:
		case T_BitmapOr:
		case T_Hash:
		case T_HashJoin:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_Material:
		case T_Memoize:
		case T_MergeJoin:
		case T_NestLoop:
		case T_Result:
		case T_SeqScan:
		case T_SubqueryScan:
			return true;
		default:
			return false;
	}
}

bool
gv_plan_may_fail(Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	if (!only_moves_rows(plan) || gv_expr_may_fail((Node *) gv_plan_expressions(plan)))
		return true;
	foreach(cell, gv_plan_children(plan))
	{
		if (gv_plan_may_fail(*(Plan **) lfirst(cell)))
			return true;
	}
	return false;
}
