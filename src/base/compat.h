/*
 * compat.h
 *		Every difference between the supported server versions, 15 to 18.
 *
 * The rest of the code is written for the newest server.
 */
#ifndef GV_COMPAT_H
#define GV_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "groupvalues supports PostgreSQL 15 to 18"
#endif
#if SIZEOF_VOID_P != 8 || !defined(HAVE_INT128) || !defined(USE_FLOAT8_BYVAL)
#error "groupvalues needs a 64-bit platform whose compiler has 128-bit integers"
#endif

#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "utils/acl.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#else
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

static inline AclResult
gv_function_aclcheck(Oid function, Oid role)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE);
#else
	return pg_proc_aclcheck(function, role, ACL_EXECUTE);
#endif
}

#endif /* GV_COMPAT_H */
