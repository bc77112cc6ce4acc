#!/bin/bash
# The life cycle: every way of loading the library, and of moving or removing the extension.
# Run it with: make test ARGS=test/lifecycle.sh
set -euo pipefail

server=$PWD/scripts/server
library=$(pg_config --pkglibdir)/groupvalues.so
PGHOST=$("$server" create lifecycle)
export PGHOST PGDATABASE
failures=0

clean_up() {
	[[ -e $library ]] || mv "$library.hidden" "$library"
	"$server" stop "$(basename "$PGHOST")"
}
trap clean_up EXIT

# Runs each argument in one new connection, and prints results and messages.
sql() {
	local statement options=()
	for statement; do
		options+=(-c "$statement")
	done
	psql -X -Atq -v ON_ERROR_STOP=1 "${options[@]}" 2>&1
}

# The same, for statements that are only a means to a check.
run() {
	local output
	output=$(sql "$@") || {
		echo "$output"
		return 1
	}
}

# usage: check DESCRIPTION PATTERN ACTUAL
check() {
	# shellcheck disable=SC2053 # The right side is a pattern.
	if [[ $3 == $2 ]]; then
		echo "ok      $1"
	else
		printf 'not ok  %s\n  expected: %s\n  got:      %s\n' "$1" "$2" "$3"
		failures=$((failures + 1))
	fi
}

# Prints who would aggregate in a new connection, after the given statements.
engine() {
	local output
	output=$(sql "$@" 'SET groupvalues.debug_force = on' \
		'EXPLAIN SELECT i % 3, count(*) FROM generate_series(1, 10000) AS i GROUP BY 1') || true
	case $output in
	*GroupValuesAgg*) echo groupvalues ;;
	*HashAggregate*) echo stock ;;
	*) echo "$output" ;;
	esac
}

database_settings() {
	sql "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database AS d ON d.oid = setdatabase
		 WHERE setrole = 0 AND datname = current_database()"
}

# Makes a database, runs statements in it, and makes it the current one.
new_database() {
	createdb --maintenance-db=postgres "$1"
	PGDATABASE=$1
	(($# == 1)) || run "${@:2}"
}

restart() {
	"$server" stop lifecycle
	"$server" start lifecycle "$@"
}

create='CREATE EXTENSION groupvalues'
drop='DROP EXTENSION groupvalues'
has_login_trigger=$(($(sql 'SHOW server_version_num') >= 170000))
run 'CREATE ROLE visitor LOGIN'

creating_and_dropping() {
	new_database "it's \"odd\""
	check 'nothing is loaded at first' stock "$(engine)"
	check 'only a superuser can create it' '*permission denied*' "$(PGUSER=visitor sql "$create")"
	check 'an aborted CREATE leaves nothing' stock "$(run BEGIN "$create" ROLLBACK && engine)"
	check 'CREATE accelerates its own connection' groupvalues "$(engine "$create")"
	check 'and new ones' groupvalues "$(engine)"
	check "and an ordinary user's" groupvalues "$(PGUSER=visitor engine)"
	check "and a replica role's" groupvalues \
		"$(PGOPTIONS='-c session_replication_role=replica' engine)"
	check 'but no other database' stock "$(PGDATABASE=postgres engine)"
	check "the library is of the extension's version" t \
		"$(sql "SELECT extversion = groupvalues_version() FROM pg_extension WHERE extname = 'groupvalues'")"

	check 'an aborted DROP spares its connection' groupvalues "$(engine BEGIN "$drop" ROLLBACK)"
	check 'and new ones' groupvalues "$(engine)"
	check 'DROP and CREATE in one connection' groupvalues "$(engine "$drop" "$create")"
	check 'DROP takes effect in its own connection' stock "$(engine "$drop")"
	check 'and in new ones' stock "$(engine)"
	check 'and leaves no setting' '' "$(database_settings)"
	check 'CREATE says one thing' \
		'INFO:  groupvalues now accelerates this connection and every new one to this database' \
		"$(sql "$create")"

	local without='-c session_preload_libraries='
	PGOPTIONS=$without run "$drop"
	check 'DROP cleans up from a connection that lacks the library' '' "$(database_settings)"
}

cascades() {
	new_database cascades 'CREATE SCHEMA "Theirs" AUTHORIZATION visitor' "$create SCHEMA \"Theirs\""
	check 'it works from any schema' groupvalues "$(engine)"
	PGUSER=visitor run 'DROP SCHEMA "Theirs" CASCADE'
	check "an ordinary user's DROP SCHEMA CASCADE unloads it" stock "$(engine)"
	check 'and leaves no setting' '' "$(database_settings)"

	run "$create" 'CREATE VIEW dependent AS SELECT groupvalues_version()' "$drop CASCADE"
	check 'DROP EXTENSION CASCADE unloads it' stock "$(engine)"

	run "$create" 'CREATE EXTENSION citext' 'DROP EXTENSION citext'
	check 'dropping another extension does not' groupvalues "$(engine)"
}

other_libraries() {
	local loaded="SELECT count(*) FROM pg_settings WHERE name = 'auto_explain.log_analyze'" before

	new_database own_list \
		"ALTER DATABASE own_list SET session_preload_libraries = auto_explain, '\$libdir/citext'"
	before=$(database_settings)
	run "$create"
	check "the database's own libraries still load" '1 groupvalues' "$(sql "$loaded") $(engine)"
	run "$drop"
	check 'and DROP restores their list' "$before" "$(database_settings)"

	restart session_preload_libraries=auto_explain
	new_database server_list
	PGOPTIONS='-c session_preload_libraries=citext' run "$create"
	check "the server's libraries still load" '1 groupvalues' "$(sql "$loaded") $(engine)"
	check "and a client's are not copied" '' "$(database_settings | grep citext)"
	run "$drop"
	check 'and after DROP the database inherits them again' 1 "$(database_settings)$(sql "$loaded")"
	restart session_preload_libraries=
}

loading_by_hand() {
	new_database by_hand
	check 'LOAD works without the extension' groupvalues "$(engine "LOAD 'groupvalues'")"
	check 'opting out is reported' '*this connection only' \
		"$(sql 'SET groupvalues.autoload = off' "$create")"
	check 'and loads nothing later' stock "$(engine)$(database_settings)"
	check 'until any user calls into the library' groupvalues \
		"$(PGUSER=visitor engine 'SELECT groupvalues_version()')"
	run "$drop"

	restart shared_preload_libraries=groupvalues
	check 'shared_preload_libraries works without the extension' groupvalues "$(engine)"
	check 'CREATE then has nothing to arrange' '*every connection to this server' \
		"$(sql "$create")$(database_settings)$(sql 'SELECT evtname FROM pg_event_trigger')"
	check 'and DROP nothing to undo' groupvalues "$(engine "$drop")"
	restart shared_preload_libraries=
}

copies() {
	new_database original "$create"

	new_database restored
	pg_dump original | psql -X -q -v ON_ERROR_STOP=1 &>/dev/null
	check 'a restored dump is accelerated' groupvalues "$(engine)"

	pg_dump --create restored >"$GV_TMP/restored.sql"
	dropdb restored
	psql -X -q -v ON_ERROR_STOP=1 -f "$GV_TMP/restored.sql" postgres &>/dev/null
	check 'and so is one that carries the settings' groupvalues "$(engine)"
	run "$drop"
	check 'which DROP then removes' stock "$(engine)$(database_settings)"

	createdb --template=original copied
	PGDATABASE=copied
	if ((!has_login_trigger)); then
		check "a template's settings are not copied" stock "$(engine)"
		run "$drop" "$create"
	fi
	check 'a copy of a template is accelerated' groupvalues "$(engine)"

	local standby
	standby=$("$server" standby lifecycle_standby)
	check 'and so is a hot standby' groupvalues "$(PGHOST=$standby engine)"
	"$server" stop lifecycle_standby
}

missing_library() {
	new_database missing "$create"
	mv "$library" "$library.hidden"
	if ((has_login_trigger)); then
		check 'a missing library is a warning' 'WARNING:  groupvalues is not loaded: *1' \
			"$(sql 'SELECT 1')"
	else
		check 'a missing library refuses connections' '*FATAL:  could not access file*' "$(engine)"
		PGOPTIONS='-c session_preload_libraries=' \
			run 'ALTER DATABASE missing RESET session_preload_libraries'
	fi
	check 'stock runs the queries without it' stock "$(engine)"
	run "$drop"
	check 'and the extension can be dropped' 1 "$(sql 'SELECT 1')"
	mv "$library.hidden" "$library"
}

upgrade() {
	local bin new
	bin=$(pg_config --bindir)
	new_database upgraded "$create"
	new=$("$server" create lifecycle_upgraded)
	"$server" stop lifecycle_upgraded
	"$server" stop lifecycle
	local upgrade=("$server" run env -C "$new" pg_upgrade -U postgres --no-sync
		-b "$bin" -B "$bin" -d "$PGHOST/data" -D "$new/data")

	# The old server shares the installation, and must let pg_upgrade in without the library.
	mv "$library" "$library.hidden"
	check 'pg_upgrade refuses to go on without the library' '*required libraries*fatal*' \
		"$(PGOPTIONS='-c session_preload_libraries=' "${upgrade[@]}" --check 2>&1)"
	mv "$library.hidden" "$library"

	"${upgrade[@]}"
	PGHOST=$new
	"$server" start lifecycle_upgraded
	check 'an upgraded database is accelerated' groupvalues "$(engine)"
	run "$drop"
	check 'until DROP' stock "$(engine)$(database_settings)"
}

creating_and_dropping
cascades
other_libraries
loading_by_hand
copies
missing_library
upgrade
((failures == 0))
