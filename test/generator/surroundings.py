"""What stands around a query, and how its rows are fetched.

In the templates, {query} is the query, {lead} the first item of its ORDER BY, {last} its last
column and {others} the rest of them.  {n} and {m} are small numbers.
"""
from dataclasses import dataclass, replace
from random import Random

VARIABLE = "fuzz.variable"  # a setting, for volatile calls to change and stable ones to read
ARGUMENT = "3"              # the value of $1
OUTER_PARAMETER = "p.n"     # changes between rescans


@dataclass(frozen=True)
class Script:
    setup: list[str]
    run: str        # statements whose rows are the answer
    explained: str  # a statement with the same plan
    is_bound: bool  # run goes by the extended protocol, with ARGUMENT


@dataclass(frozen=True)
class Surrounding:
    name: str
    run: str
    setup: tuple[str, ...] = ()
    explained: str = ""
    parameter: str = ""             # an int4 for the query to use, which the planner cannot know
    keeps_order: bool = False
    takes_first_rows: bool = False  # and leaves the others unread
    hides_columns: bool = False     # so that none can be left out of a comparison
    is_bound: bool = False
    numbers: tuple[int, int] = (0, 0)

    def script(self, query: str, columns: list[str], lead: str) -> Script:
        def fill(template: str) -> str:
            return template.format(query=query, lead=lead, last=columns[-1], n=self.numbers[0],
                                   m=self.numbers[1], others=", ".join(columns[:-1]))
        return Script([fill(statement) for statement in self.setup], fill(self.run),
                      fill(self.explained or self.run), self.is_bound)


NOTHING = Surrounding("nothing", "{query}", keeps_order=True)

_OUTER_ROWS = "(VALUES (3), (3), (0), (NULL), (70)) p (n)"
_PREPARE = ("DEALLOCATE ALL", "PREPARE q (int4) AS {query}")
_EXECUTE = f"EXECUTE q ({ARGUMENT})"
_CURSOR = "DECLARE c CURSOR FOR {query}"
_SCROLL = "DECLARE c SCROLL CURSOR FOR {query}"
_VIEW = ("DROP VIEW IF EXISTS v", "CREATE VIEW v AS {query}")
_NO_TARGET = "DROP TABLE IF EXISTS target"
_INSERT = "INSERT INTO target SELECT {others} FROM v RETURNING 0, *"
_FIRST_ROW = """CREATE OR REPLACE FUNCTION first_row() RETURNS text LANGUAGE plpgsql AS $$
    DECLARE r record; BEGIN {query} INTO r; RETURN r; END $$"""

# How often each comes.
_SURROUNDINGS = {
    NOTHING: 48,
    Surrounding("lateral", f"SELECT * FROM {_OUTER_ROWS}, "
                "LATERAL (SELECT * FROM ({query}) s OFFSET 0) s", parameter=OUTER_PARAMETER): 7,
    Surrounding("correlated", "SELECT n, (SELECT sum(hashtext(s::text)) FROM ({query}) s) "
                f"FROM {_OUTER_ROWS}", parameter=OUTER_PARAMETER, hides_columns=True): 3,
    Surrounding("exists", f"SELECT n, EXISTS ({{query}}) FROM {_OUTER_ROWS}",
                parameter=OUTER_PARAMETER, takes_first_rows=True): 1,
    Surrounding("prepared", f"{_EXECUTE}; EXECUTE q (70)", _PREPARE, _EXECUTE, parameter="$1",
                keeps_order=True): 3,
    Surrounding("extended protocol", "{query}", _PREPARE, _EXECUTE, parameter="$1::int4",
                keeps_order=True, is_bound=True): 4,
    Surrounding("regrouped", "SELECT {last}, count(*) FROM ({query}) s GROUP BY 1",
                hides_columns=True): 4,
    Surrounding("counted", "SELECT count(*) FROM ({query}) s"): 2,
    Surrounding("limit", "SELECT * FROM ({query}) s LIMIT {n} OFFSET {m}",
                keeps_order=True, takes_first_rows=True): 4,
    Surrounding("cursor", _CURSOR + "; FETCH {n} c; MOVE {m} c; FETCH 1 c", explained=_CURSOR,
                keeps_order=True, takes_first_rows=True): 5,
    Surrounding("cursor", _CURSOR + "; FETCH {n} c; FETCH ALL c", explained=_CURSOR,
                keeps_order=True): 2,
    Surrounding("cursor", _SCROLL + "; FETCH {n} c; FETCH BACKWARD {m} c; FETCH FIRST c",
                explained=_SCROLL, keeps_order=True, takes_first_rows=True): 2,
    Surrounding("select into", "SELECT first_row()", (_FIRST_ROW,), "{query}",
                keeps_order=True, takes_first_rows=True, hides_columns=True): 3,
    Surrounding("view", "SELECT {others} FROM v", _VIEW): 2,
    Surrounding("view", "SELECT * FROM v ORDER BY {lead} FETCH FIRST {n} ROWS WITH TIES", _VIEW): 4,
    Surrounding("insert", _INSERT, (*_VIEW, _NO_TARGET, "CREATE TABLE target (LIKE v)",
                                    "ALTER TABLE target DROP {last}")): 2,
    Surrounding("insert", _INSERT, (
        *_VIEW, _NO_TARGET, "CREATE TABLE target AS SELECT {others} FROM v WITH NO DATA",
        "ALTER TABLE target ADD {last} int8 GENERATED ALWAYS AS (7) STORED")): 2,
    # The server evaluates the arguments of spilled rows late, after some groups' HAVING.
    Surrounding("volatile", f"SET LOCAL {VARIABLE} = 3; {{query}}; SHOW {VARIABLE}",
                ("SET work_mem = '256MB'",),
                explained="{query}", parameter=f"current_setting('{VARIABLE}')::int4"): 3,
}
SURROUNDING_NAMES = sorted({surrounding.name for surrounding in _SURROUNDINGS})


def random_surrounding(rng: Random) -> Surrounding:
    (chosen,) = rng.choices(list(_SURROUNDINGS), list(_SURROUNDINGS.values()))
    if chosen == NOTHING:
        return chosen
    return replace(chosen, numbers=(rng.choice((1, 1, 3, 10, 1100)), rng.choice((0, 0, 1, 30))))
