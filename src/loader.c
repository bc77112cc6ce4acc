/*
 * loader.c
 *		A small library of its own, which loads groupvalues and may be missing.
 *
 * The server has two ways to load a library in each connection to a database,
 * and either can lock people out.  A file that session_preload_libraries names
 * must exist, on every standby too, or the connection is refused.  A login
 * trigger takes a snapshot, which a deferrable transaction has to wait for and
 * a serializable one cannot have on a standby.
 *
 * But the server looks for a library under the name as given, and only then
 * with ".so" added.  So the list names one of the server's own modules, and
 * this file is installed under that name without the suffix:
 *
 *		$libdir/euc2004_sjis2004		this file, if groupvalues is installed
 *		$libdir/euc2004_sjis2004.so		the server's, which does nothing when loaded
 *
 * That module converts between two rare encodings.  Every server has it, and
 * it has only two functions.  The conversion finds this file too, in any
 * database, so we pass those two on.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/resowner.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "loader.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

PG_FUNCTION_INFO_V1(euc_jis_2004_to_shift_jis_2004);
PG_FUNCTION_INFO_V1(shift_jis_2004_to_euc_jis_2004);

static Datum
call_servers(const char *name, PGFunction *function, FunctionCallInfo fcinfo)
{
	if (*function == NULL)
		*function = (PGFunction) load_external_function(GV_LOADER DLSUFFIX, name, true, NULL);
	return (*function)(fcinfo);
}

Datum
euc_jis_2004_to_shift_jis_2004(PG_FUNCTION_ARGS)
{
	static PGFunction function;

	return call_servers(__func__, &function, fcinfo);
}

Datum
shift_jis_2004_to_euc_jis_2004(PG_FUNCTION_ARGS)
{
	static PGFunction function;

	return call_servers(__func__, &function, fcinfo);
}

/* An error would end the connection, so it becomes a warning. */
static void
try_to_load(const char *name, const char *path)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		load_file(path, false);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);

		ErrorData *error = CopyErrorData();

		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		ereport(WARNING, (errcode(error->sqlerrcode),
						  errmsg("%s is not loaded: %s", name, error->message)));
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
}

/* The server reports a malformed list, and loads nothing from it. */
static List *
split(const char *setting)
{
	List *libraries;

	return SplitDirectoriesString(pstrdup(setting), ',', &libraries) ? libraries : NIL;
}

/*
 * The list in the server's configuration.  A connection forgets a value that
 * is overridden, but not which file it came from.
 */
static List *
configured_libraries(void)
{
	const char *file = gv_find_setting(GV_PRELOAD_SETTING)->sourcefile;
	ConfigVariable *first = NULL;
	ConfigVariable *last = NULL;
	const char *setting = "";

	if (file == NULL || !ParseConfigFile(file, true, NULL, 0, 0, DEBUG1, &first, &last))
		return NIL;
	for (const ConfigVariable *item = first; item != NULL; item = item->next)
		if (pg_strcasecmp(item->name, GV_PRELOAD_SETTING) == 0)
			setting = item->value;
	return split(setting);
}

void
_PG_init(void)
{
	/* Otherwise a conversion wants us, or a parallel worker is copying its leader. */
	if (!IsInitProcessingMode() || strstr(session_preload_libraries_string, GV_LOADER) == NULL)
		return;

	/*
	 * A database's list hides the server's.  If it exists only for our sake,
	 * it must not cost the database what the server is given later.
	 */
	if (list_length(split(session_preload_libraries_string)) == 1)
	{
		ListCell *cell;

		foreach(cell, configured_libraries())
			if (strcmp(lfirst(cell), GV_LOADER) != 0)
				try_to_load(lfirst(cell), lfirst(cell));
	}

	try_to_load("groupvalues", "$libdir/groupvalues");
}
