/*
 * loading.c
 *		Getting the library into a database's connections, and out again.
 *
 * From version 17 the extension's script makes a login trigger, which goes
 * with the extension.  Before that it adds the library to the database's
 * session_preload_libraries.  That setting is no member of the extension, and
 * if it outlived the library's file it would refuse every connection.  So a
 * hook takes the entry out when the extension is dropped, by whatever command.
 * The hook runs on every version, as pg_upgrade carries the setting over.
 *
 * A database's list replaces the server's instead of adding to it.  We start
 * from a copy of the list that the database would inherit, and remove the
 * setting once it says no more than that list does.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "base/settings.h"
#include "loading.h"

#define GV_NAME "groupvalues"
#define PRELOAD_SETTING "session_preload_libraries"

/* Lists of String nodes. */
typedef struct GvPreloadLists
{
	List *own;		 /* the database's setting */
	List *inherited; /* what applies without one */
} GvPreloadLists;

/*
 * The value in effect will not do as the inherited one: it may be this role's
 * or this client's.  The configuration files are read in that case.
 */
static const char *const preload_lists_query =
	"WITH stored AS ("
	"  SELECT setdatabase, option_value"
	"  FROM pg_db_role_setting, pg_options_to_table(setconfig)"
	"  WHERE setrole = 0 AND option_name = '" PRELOAD_SETTING "')"
	"SELECT"
	"  (SELECT option_value FROM stored JOIN pg_database d ON d.oid = setdatabase"
	"   WHERE datname = current_database()),"
	"  coalesce("
	"    (SELECT option_value FROM stored WHERE setdatabase = 0),"
	"    (SELECT setting FROM pg_settings"
	"     WHERE name = '" PRELOAD_SETTING "' AND source = 'command line'),"
	"    (SELECT setting FROM pg_file_settings"
	"     WHERE lower(name) = '" PRELOAD_SETTING "' ORDER BY seqno DESC LIMIT 1))";

static bool autoload = true; /* read by the extension's script */
static bool loaded_by_postmaster = false;
static bool disabled_by_drop = false;
static object_access_hook_type previous_object_access_hook = NULL;

PG_FUNCTION_INFO_V1(gv_version);
PG_FUNCTION_INFO_V1(gv_add_to_preload);

/* Splits a column of the query's row into a list that outlives the SPI connection. */
static List *
library_list(int column, MemoryContext context)
{
	MemoryContext previous = MemoryContextSwitchTo(context);
	char *setting = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, column);
	List *names = NIL;
	List *libraries = NIL;
	ListCell *cell;

	if (setting != NULL && !SplitDirectoriesString(setting, ',', &names))
		ereport(ERROR, (errcode(ERRCODE_SYNTAX_ERROR),
						errmsg("invalid list syntax in parameter \"%s\"", PRELOAD_SETTING)));
	foreach(cell, names)
		libraries = lappend(libraries, makeString(lfirst(cell)));

	MemoryContextSwitchTo(previous);
	return libraries;
}

static GvPreloadLists
read_preload_lists(void)
{
	MemoryContext caller = CurrentMemoryContext;
	int nest_level = NewGUCNestLevel();

	(void) set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	SPI_connect();
	if (SPI_execute(preload_lists_query, false, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read %s", PRELOAD_SETTING);

	GvPreloadLists lists = {.own = library_list(1, caller),
							.inherited = library_list(2, caller)};

	SPI_finish();
	AtEOXact_GUC(true, nest_level);
	return lists;
}

/* Sets the database's list, or removes the setting if the list is empty. */
static void
write_preload_list(List *libraries)
{
	VariableSetStmt *statement = makeNode(VariableSetStmt);
	ListCell *cell;

	statement->kind = libraries != NIL ? VAR_SET_VALUE : VAR_RESET;
	statement->name = PRELOAD_SETTING;
	foreach(cell, libraries)
	{
		A_Const *argument = makeNode(A_Const);

		argument->val.sval = *lfirst_node(String, cell);
		statement->args = lappend(statement->args, argument);
	}
	AlterSetting(MyDatabaseId, InvalidOid, statement);
}

/* The entries that do not name this library, with or without a directory or a suffix. */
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

		if (strcmp(file, GV_NAME) != 0 && strcmp(file, GV_NAME DLSUFFIX) != 0)
			others = lappend(others, lfirst(cell));
	}
	return others;
}

/* For the extension's script.  Returns whether an inherited list had to be copied. */
Datum
gv_add_to_preload(PG_FUNCTION_ARGS)
{
	GvPreloadLists lists = read_preload_lists();
	List *current = lists.own != NIL ? lists.own : lists.inherited;
	List *others = other_libraries(current);

	if (!equal(others, current))
		PG_RETURN_BOOL(false);

	write_preload_list(lappend(others, makeString(GV_NAME)));
	PG_RETURN_BOOL(lists.own == NIL && lists.inherited != NIL);
}

/* Whoever owns the extension's schema can drop it, so this borrows a superuser's rights. */
static void
remove_from_preload(void)
{
	Oid user;
	int security_context;

	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID,
						   security_context | SECURITY_LOCAL_USERID_CHANGE);

	GvPreloadLists lists = read_preload_lists();
	List *others = other_libraries(lists.own);

	if (!equal(others, lists.own))
		write_preload_list(equal(others, lists.inherited) ? NIL : others);

	SetUserIdAndSecContext(user, security_context);
}

/*
 * A library cannot be unloaded, so the connection that drops the extension is
 * switched off instead.  Like SET, that is undone if the transaction aborts.
 */
static void
after_drop(void)
{
	remove_from_preload();
	disabled_by_drop = gv_enabled && !loaded_by_postmaster;
	if (disabled_by_drop)
		SetConfigOption("groupvalues.enabled", "off", PGC_USERSET, PGC_S_SESSION);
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
