/*
 * loading.c
 *		Getting the library into a database's connections, and out again.
 *
 * The extension's script adds the loader (see loader.c) to the database's
 * session_preload_libraries.  That setting is no member of the extension, so a
 * hook takes the entry out when the extension is dropped, by whatever command.
 *
 * A database's list replaces the server's instead of adding to it.  A copy of
 * the server's would go stale, and refuse connections once one of its
 * libraries was removed.  So where the server has a list we arrange nothing.
 *
 * A database may still be at version 1.0.0, or come from a dump of one.  On 15
 * and 16 its list then names the library itself, perhaps after such a copy.
 * On 17 and 18 it has a login trigger.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_database.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_event_trigger.h"
#include "catalog/pg_extension.h"
#include "commands/dbcommands.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "base/settings.h"
#include "loader.h"
#include "loading.h"

#define GV_NAME "groupvalues"

/* The stored lists that apply in this database, as a query's first part. */
#define WITH_STORED_LISTS                                                                      \
	"WITH stored AS ("                                                                         \
	"  SELECT setrole, setdatabase <> 0 AS here, option_value AS list"                         \
	"  FROM pg_db_role_setting, pg_options_to_table(setconfig)"                                \
	"  WHERE option_name = '" GV_PRELOAD_SETTING "' AND setdatabase IN"                        \
	"    (0, (SELECT oid FROM pg_database WHERE datname = current_database())))"

/*
 * The value in effect will not do as the inherited one: it may be this role's
 * or this client's.  The configuration files are read in that case.
 */
static const char *const database_lists_query = WITH_STORED_LISTS
	"SELECT"
	"  (SELECT list FROM stored WHERE setrole = 0 AND here),"
	"  coalesce("
	"    (SELECT list FROM stored WHERE setrole = 0 AND NOT here),"
	"    (SELECT setting FROM pg_settings"
	"     WHERE name = '" GV_PRELOAD_SETTING "' AND source = 'command line'),"
	"    (SELECT setting FROM pg_file_settings"
	"     WHERE lower(name) = '" GV_PRELOAD_SETTING "' ORDER BY seqno DESC LIMIT 1))";

static const char *const role_lists_query = WITH_STORED_LISTS
	"SELECT DISTINCT ON (rolname) rolname, list,"
	"  format('ROLE %I', rolname) ||"
	"    CASE WHEN here THEN format(' IN DATABASE %I', current_database()) ELSE '' END "
	"FROM stored JOIN pg_roles ON oid = setrole ORDER BY rolname, here DESC";

/* The trigger that is being dropped still counts. */
static const char *const clear_login_flag_query =
	"UPDATE pg_database SET dathasloginevt = false WHERE datname = current_database() AND"
	"  ARRAY(SELECT evtname FROM pg_event_trigger WHERE evtevent = 'login') ="
	"  '{groupvalues_login}'";

/* Lists of String nodes. */
typedef struct GvPreloadLists
{
	List *own;		 /* the database's setting */
	List *inherited; /* what applies without one */
} GvPreloadLists;

/* What begin_catalog_work() replaces. */
typedef struct GvCaller
{
	Oid user;
	int security_context;
	int nest_level;
} GvCaller;

static bool autoload = true; /* read by the extension's script */
static bool loaded_by_postmaster = false;
static bool disabled_by_drop = false;
static object_access_hook_type previous_object_access_hook = NULL;

PG_FUNCTION_INFO_V1(gv_version);
PG_FUNCTION_INFO_V1(gv_arrange_loading);

/* Whoever owns the extension's schema can drop it, so this borrows a superuser's rights. */
static GvCaller
begin_catalog_work(void)
{
	GvCaller caller = {.nest_level = NewGUCNestLevel()};

	GetUserIdAndSecContext(&caller.user, &caller.security_context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID,
						   caller.security_context | SECURITY_LOCAL_USERID_CHANGE);
	(void) set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	SPI_connect();
	return caller;
}

/* Frees all that was allocated since. */
static void
end_catalog_work(GvCaller caller)
{
	SPI_finish();
	AtEOXact_GUC(true, caller.nest_level);
	SetUserIdAndSecContext(caller.user, caller.security_context);
}

/* Like the server's own DDL, this sees the latest catalog at any isolation level. */
static void
run_query(const char *query)
{
	if (SPI_execute_snapshot(SPI_prepare(query, 0, NULL), NULL, NULL, GetLatestSnapshot(),
							 InvalidSnapshot, false, true, 0) < 0)
		elog(ERROR, "could not run \"%s\"", query);
}

static char *
result_value(uint64 row, int column)
{
	return SPI_getvalue(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, column);
}

static List *
parse_list(char *setting)
{
	List *names = NIL;
	List *libraries = NIL;
	ListCell *cell;

	if (setting != NULL && !SplitDirectoriesString(setting, ',', &names))
		ereport(ERROR, (errcode(ERRCODE_SYNTAX_ERROR),
						errmsg("invalid list syntax in parameter \"%s\"", GV_PRELOAD_SETTING)));
	foreach(cell, names)
		libraries = lappend(libraries, makeString(lfirst(cell)));
	return libraries;
}

static GvPreloadLists
read_database_lists(void)
{
	run_query(database_lists_query);
	return (GvPreloadLists){.own = parse_list(result_value(0, 1)),
							.inherited = parse_list(result_value(0, 2))};
}

/* Sets the database's list, or removes the setting if the list is empty. */
static void
write_database_list(List *libraries)
{
	VariableSetStmt *statement = makeNode(VariableSetStmt);
	ListCell *cell;

	statement->kind = libraries != NIL ? VAR_SET_VALUE : VAR_RESET;
	statement->name = GV_PRELOAD_SETTING;
	foreach(cell, libraries)
	{
		A_Const *argument = makeNode(A_Const);

		argument->val.sval = *lfirst_node(String, cell);
		statement->args = lappend(statement->args, argument);
	}
	AlterSetting(MyDatabaseId, InvalidOid, statement);
}

/* The entries that name neither the loader nor the library, however its path is spelt. */
static List *
other_libraries(List *libraries)
{
	List *others = NIL;
	ListCell *cell;

	foreach(cell, libraries)
	{
		const char *path = strVal(lfirst(cell));
		const char *separator = last_dir_separator(path);
		const char *file = separator != NULL ? separator + 1 : path;

		if (strcmp(path, GV_LOADER) != 0 && strcmp(file, GV_NAME) != 0 &&
			strcmp(file, GV_NAME DLSUFFIX) != 0)
			others = lappend(others, lfirst(cell));
	}
	return others;
}

static bool
loads_us(List *libraries)
{
	return !equal(other_libraries(libraries), libraries);
}

/* The database's list without us.  It is empty if it says no more than the inherited one. */
static List *
own_list_without_us(GvPreloadLists lists)
{
	List *others = other_libraries(lists.own);

	return equal(others, lists.inherited) ? NIL : others;
}

/* Offers the command that gives a database or a role these libraries and the loader. */
static int
hint_at_command(const char *target, List *libraries)
{
	StringInfoData values;
	ListCell *cell;

	initStringInfo(&values);
	foreach(cell, libraries)
		appendStringInfo(&values, "%s, ", quote_literal_cstr(strVal(lfirst(cell))));
	return errhint("To load it there, run: ALTER %s SET %s = %s'%s';", target,
				   GV_PRELOAD_SETTING, values.data, GV_LOADER);
}

static char *
describe_reach(const char *connections)
{
	if (gv_enabled)
		return psprintf("groupvalues now accelerates %s", connections);
	return psprintf("groupvalues is loaded in %s, but groupvalues.enabled is off", connections);
}

/* A role's list hides the database's, and is not ours to change. */
static void
warn_of_role_lists(void)
{
	run_query(role_lists_query);
	for (uint64 row = 0; row < SPI_processed; row++)
	{
		List *libraries = parse_list(result_value(row, 2));

		if (!loads_us(libraries))
			ereport(WARNING, (errmsg("groupvalues will not be loaded for role \"%s\"",
									 result_value(row, 1)),
							  errdetail("The role has its own %s.", GV_PRELOAD_SETTING),
							  hint_at_command(result_value(row, 3), libraries)));
	}
}

static void
warn_of_server_list(List *libraries)
{
	const char *database = quote_identifier(get_database_name(MyDatabaseId));

	ereport(WARNING,
			(errmsg("%s", describe_reach("this connection only")),
			 errdetail("Nothing was arranged for new connections, because the server has its "
					   "own %s.  A list for this database would replace that one, and would "
					   "have to be kept up to date with it.",
					   GV_PRELOAD_SETTING),
			 hint_at_command(psprintf("DATABASE %s", database), libraries)));
}

/* Puts the loader in the database's list, if it should be there, and returns whether it is. */
static bool
add_loader(GvPreloadLists lists)
{
	if (list_member(lists.own, makeString(GV_LOADER)))
		return true;

	List *others = loads_us(lists.own) ? own_list_without_us(lists) : lists.own;
	bool wanted = !loaded_by_postmaster && (others != NIL || lists.inherited == NIL);

	if (wanted)
		write_database_list(lappend(list_copy(others), makeString(GV_LOADER)));
	else if (loads_us(lists.own))
		write_database_list(others);

	if (loads_us(lists.own) && others != NIL)
		ereport(WARNING,
				(errmsg("the database's %s still names other libraries", GV_PRELOAD_SETTING),
				 errdetail("They may be an outdated copy of the server's list, made by "
						   "groupvalues 1.0.0."),
				 errhint("Take out any that this database does not need.")));
	return wanted;
}

/* An extension's script hides notices, so good news is INFO. */
static void
report_arrangement(bool listed, List *inherited)
{
	const char *all = "this connection and every new one to this database";

	if (loaded_by_postmaster)
	{
		ereport(INFO, (errmsg("%s", describe_reach("every connection to this server"))));
		return;
	}

	if (listed)
		ereport(INFO,
				(errmsg("%s", describe_reach(all)),
				 errdetail("The database's %s names \"%s\".  That loads groupvalues where it "
						   "is installed, and is an idle module of the server's elsewhere.",
						   GV_PRELOAD_SETTING, GV_LOADER)));
	else if (loads_us(inherited))
		ereport(INFO, (errmsg("%s", describe_reach(all))));
	else
		warn_of_server_list(inherited);
	warn_of_role_lists();
}

/*
 * For the extension's scripts.  Arranges for new connections to load the
 * library, if asked to, and says what came of it.  Returns whether there is a
 * setting to remove when the extension is dropped.
 */
Datum
gv_arrange_loading(PG_FUNCTION_ARGS)
{
	if (!PG_GETARG_BOOL(0))
	{
		ereport(INFO, (errmsg("%s", describe_reach(loaded_by_postmaster
													   ? "every connection to this server"
													   : "this connection only"))));
		PG_RETURN_BOOL(false);
	}

	GvCaller caller = begin_catalog_work();
	GvPreloadLists lists = read_database_lists();
	bool listed = add_loader(lists);

	report_arrangement(listed, lists.inherited);
	end_catalog_work(caller);
	PG_RETURN_BOOL(listed);
}

/*
 * A library cannot be unloaded, so the connection that drops the extension is
 * switched off instead.  Like SET, that is undone if the transaction aborts.
 */
static void
after_drop(void)
{
	GvCaller caller = begin_catalog_work();
	GvPreloadLists lists = read_database_lists();

	if (loads_us(lists.own))
		write_database_list(own_list_without_us(lists));
	end_catalog_work(caller);

	disabled_by_drop = gv_enabled && !loaded_by_postmaster;
	if (disabled_by_drop)
		SetConfigOption("groupvalues.enabled", "off", PGC_USERSET, PGC_S_SESSION);
}

/*
 * The server leaves a database marked as having login triggers until a login
 * finds none.  In older minors a standby's logins try to remove the mark too,
 * and fail.  So it goes with the last trigger.
 *
 * Whoever creates a trigger sets the mark under an exclusive lock.  Ours
 * conflicts with that one, and not with the one that a new connection takes.
 */
static void
clear_login_flag(void)
{
	GvCaller caller = begin_catalog_work();

	LockSharedObject(DatabaseRelationId, MyDatabaseId, 0, RowExclusiveLock);
	run_query(clear_login_flag_query);
	end_catalog_work(caller);
}

/*
 * A new extension's catalog row is not yet visible here, so its script's first
 * function stands for it.
 */
static void
watch_extension(ObjectAccessType access, Oid class, Oid object, int column, void *argument)
{
	if (previous_object_access_hook != NULL)
		previous_object_access_hook(access, class, object, column, argument);

	if (access == OAT_DROP && class == ExtensionRelationId &&
		object == get_extension_oid(GV_NAME, true))
		after_drop();
	else if (GV_HAS_LOGIN_TRIGGERS && access == OAT_DROP && class == EventTriggerRelationId &&
			 object == get_event_trigger_oid("groupvalues_login", true))
		clear_login_flag();
	else if (access == OAT_POST_CREATE && disabled_by_drop && creating_extension &&
			 CurrentExtensionObject == get_extension_oid(GV_NAME, true))
		SetConfigOption("groupvalues.enabled", "on", PGC_USERSET, PGC_S_SESSION);
}

/* Its presence in the catalog also makes pg_upgrade check for the library. */
Datum
gv_version(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(GV_VERSION));
}

void
gv_loading_startup(void)
{
	DefineCustomBoolVariable(
		"groupvalues.autoload",
		"Makes CREATE EXTENSION arrange for later connections to load the library.", NULL,
		&autoload, true, PGC_SUSET, 0, NULL, NULL, NULL);

	loaded_by_postmaster = process_shared_preload_libraries_in_progress;
	previous_object_access_hook = object_access_hook;
	object_access_hook = watch_extension;
}
