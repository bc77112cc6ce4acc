"""Random typed expressions.

A template names its arguments' types in angle brackets: <int4> is any
expression, <=int4> a constant, and <a|b> one of those words.
"""
import re
from collections import defaultdict
from collections.abc import Set
from random import Random
from typing import TypeVar

from .datatypes import ARRAYS, TYPES, Type

Extra = TypeVar("Extra")

OUT_OF_RANGE = {"22003"}
DIVISION = {"22003", "22012"}
_BAD_CAST = {"22003", "22023", "22P02"}
_BAD_TIME = {"22008", "22023", "0A000"}

ZONES = ("UTC", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "Pacific/Apia",
         "America/Sao_Paulo", "Europe/London")
ORDERED_TYPES = [name for name in TYPES if name != "jsonb"]

_INTEGERS = ("int2", "int4", "int8")
_NUMBERS = _INTEGERS + ("numeric", "float4", "float8")
_COMPARE = "<=|!=|LT|LE|GT|GE>"
_OPERATORS = {"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "ARROW": "->", "ARROWS": "->>",
              "PATH": "#>>", "CONTAINS": "@>"}
_PLACEHOLDER = re.compile(r"<([^<>]+)>")
_ZONE = f"'<{'|'.join(ZONES)}>'"
_UNIT = "'<second|minute|hour|hour|day|day|week|month|quarter|year|decade|milliseconds>'"
_FIELD = "<epoch|year|month|day|dow|isodow|doy|week|quarter>"
_CLOCK_FIELD = "<epoch|hour|minute|second|microseconds>"
_PATTERN = "<||k|K|%|%|_|ab|é|h><|%|%|_|a|1|\\_|%_><|%|%|_|1|B|/>"
REGEX = "<|^|\\m><|k|a|(ab)?|.*?|[^/]+|(\\w)*><|(\\d+)|(.)|b*|(?=1)|é><|$|(.*)|1|/>"
_SPAN = "interval '<1 hour|15 min|1 day|7 days|1.5 s>'"

# Result type -> [(template, the SQLSTATEs that it can raise)].
_TEMPLATES: dict[str, list[tuple[str, Set[str]]]] = defaultdict(list)


def _add(result: str, *templates: str, raises: Set[str] = frozenset()) -> None:
    _TEMPLATES[result] += [(template, raises) for template in templates]


def _add_generic() -> None:
    for t in TYPES:
        _add(t, f"CASE WHEN <bool> THEN <{t}> ELSE <{t}> END", f"coalesce(<{t}>, <{t}>)",
             f"CASE WHEN <bool> THEN <{t}> WHEN <bool> THEN <={t}> END", f"nullif(<{t}>, <={t}>)",
             f"CASE <int4> WHEN 1 THEN <{t}> WHEN <=int4> THEN <={t}> ELSE <{t}> END")
        _add("bool", f"<{t}> <IS|IS NOT> NULL", f"<{t}> {_COMPARE} <={t}>",
             f"<{t}> {_COMPARE} <{t}>",
             f"<{t}> <IS|IS NOT> DISTINCT FROM <{t}>")
        if t not in ARRAYS:
            _add("bool", f"<{t}> <IN|NOT IN> (<={t}>, <={t}>, <={t}>)",
                 f"<{t}> {_COMPARE} <ANY|ALL> (ARRAY[<={t}>, <={t}>])")
    for t in ORDERED_TYPES:
        _add(t, f"<greatest|least>(<{t}>, <{t}>)")
        _add("bool", f"<{t}> BETWEEN <={t}> AND <={t}>")
    _add("bool", *["<bool> <AND|OR> <bool>", "NOT <bool>",
                   "<bool> IS <TRUE|NOT TRUE|FALSE|UNKNOWN>"] * 8,
         "<int4> IN (" + ", ".join(["<=int4>"] * 12) + ")", "<int4> = ANY (<int4[]>::int4[])")


def _add_numbers() -> None:
    for t in _NUMBERS:
        _add(t, f"<{t}> <+|-|*> <{t}>", f"<{t}> <+|-|*> <={t}>", f"- <{t}>", f"abs(<{t}>)",
             raises=OUT_OF_RANGE)
        _add(t, f"<{t}> / <={t}>", f"<{t}> / nullif(<{t}>, 0::{t})", raises=DIVISION)
        for other in _NUMBERS:
            if other != t:
                _add(t, f"<{other}>::{t}", raises={"22003", "0A000"})
                _add("bool", f"<{t}> {_COMPARE} <{other}>")
    for t in _INTEGERS + ("numeric",):
        _add(t, f"<{t}> % <2|7|100|-1>::{t}", f"<{t}> </|%> <{t}>", raises=DIVISION)
    _add("int4", "<int2> <+|-|*> <int4>", "<bool>::int4", raises=OUT_OF_RANGE)
    _add("int8", "<int4> <+|-|*> <int8>", "<int8> <+|-|*> <int2>", raises=OUT_OF_RANGE)
    _add("float8", "<floor|ceil|round|trunc>(<float8>)", "<float4> <+|*> <float8>",
         raises=OUT_OF_RANGE)
    _add("numeric", "<floor|ceil|round|trunc>(<numeric>)", "round(<numeric>, <-1|0|1|3>)",
         "<numeric> * (1 - <numeric>)", "<numeric>::numeric(20, 1)", raises=OUT_OF_RANGE)


def _add_strings() -> None:
    _add("bool", *[f"<text> <LIKE|NOT LIKE|ILIKE|NOT ILIKE> '{_PATTERN}'"] * 8,
         *[f"<text> <~|~|!~|~*> '{REGEX}'"] * 4, "starts_with(<text>, <text|=text>)")
    _add("text", *[f"substring(<text> FROM '{REGEX}')", "<text> || <text|=text|int4>",
                   f"regexp_replace(<text>, '{REGEX}', '<|-|\\1|\\2\\&>', '<|g|i|gi>')",
                   "<lower|upper|btrim|ltrim>(<text>)", "<left|right>(<text>, <0|1|8|17|-1>)",
                   "substr(<text>, <int4> % 20, <0|3|40>)",
                   "split_part(<text>, <'/'|'ab'|'1'|=text>, <1|2|4|-1|-2>)"] * 2)
    _add("int4", "strpos(<text>, <'a'|'é'|'ab1'|text>)")
    for t in ("int2", "int8", "numeric", "float8"):
        _add(t, f"<int4|numeric>::text::{t}", f"(<jsonb> <ARROW|ARROWS> 'a')::{t}",
             raises=_BAD_CAST)
    _add("bool", *["<jsonb> <CONTAINS> <jsonb|=jsonb>", "<jsonb> ? '<a|c|x>'",
                   "<jsonb> <CONTAINS> <=jsonb>", "<jsonb> ?& '<{a,b}|{}|{d,z}>'"] * 4)
    _add("int4", "<length|octet_length>(<text|bpchar|bytea>)", "array_position(<int4[]>, 1)",
         "(<int4[]>)[2]")
    _add("text", "md5(<text>)", "concat(<text>, <int4>)",
         "<int4|numeric|bpchar|mood|uuid>::text", "<text>::varchar(9)::text",
         *["<jsonb> <ARROWS> <'a'|'b'|'z'|0|-1>",
           "<jsonb> <PATH> '<{b,c}|{d,0}|{d,-1}|{}|{1,c}>'"] * 2)
    _add("jsonb", *["<jsonb> <ARROW> <'a'|'b'|'d'|1>"] * 4)
    _add("bpchar", "<text>::char(<1|10>)")
    _add("int4[]", "ARRAY[<int4>::int4, <int4>]", "array_append(<int4[]>, <int4>)")


def _add_times() -> None:
    for t in ("timestamp", "timestamptz"):
        _add(t, *[f"date_trunc({_UNIT}, <{t}>)"] * 4,
             f"date_bin({_SPAN}, <{t}>, '2001-01-01 00:07')",
             f"<{t}> <+|-> <interval|=interval>", f"<date>::{t}", raises=_BAD_TIME)
        _add("date", f"<{t}>::date", f"<{t}>::date", raises=_BAD_TIME)
        _add("numeric", f"extract({_FIELD} FROM <{t}>)", f"extract({_CLOCK_FIELD} FROM <{t}>)",
             f"floor(extract(epoch FROM <{t}>) / 300) * 300", raises=_BAD_TIME)
        _add("float8", f"date_part('<{_FIELD[1:-1]}|hour|second>', <{t}>)", raises=_BAD_TIME)
        _add("text", f"to_char(date_trunc({_UNIT}, <{t}>), 'YYYY-MM-DD HH24 TZ')", raises=_BAD_TIME)
        _add("interval", f"<{t}> - <={t}>", raises=_BAD_TIME)
        _add("bool", f"<{t}> {_COMPARE} <date|timestamp|timestamptz|=date>")
    _add("timestamp", f"<timestamptz> AT TIME ZONE {_ZONE}", "<timestamptz>::timestamp",
         raises=_BAD_TIME)
    _add("timestamptz", f"<timestamp> AT TIME ZONE {_ZONE}", "<timestamp>::timestamptz",
         f"date_trunc({_UNIT}, <timestamptz>, {_ZONE})", f"date_trunc({_UNIT}, <date>)",
         raises=_BAD_TIME)
    _add("numeric", f"extract({_FIELD} FROM <date>)", raises=_BAD_TIME)
    _add("date", "<date> <+|-> <int2>", raises=_BAD_TIME)
    _add("int4", "<date> - <date>", raises=_BAD_TIME)
    _add("time", "<timestamp>::time")


_add_generic()
_add_numbers()
_add_strings()
_add_times()


class Expressions:
    """Makes the expressions of one query, and remembers which errors they can raise."""

    def __init__(self, rng: Random, columns: dict[str, Type]) -> None:
        self.rng = rng
        self.raises: set[str] = set()
        self.parameter = ""  # an int4 that changes between executions
        self._columns: dict[str, list[str]] = defaultdict(list)
        for name, datatype in columns.items():
            self._columns[datatype.name].append(name)

    def column_type(self) -> str:
        return self.rng.choice(list(self._columns))

    def pick(self, templates: list[tuple[str, Extra]]) -> tuple[str, Extra]:
        """One of (template, ...), preferring those whose first argument can be a column."""
        for _ in range(8):
            entry = self.rng.choice(templates)
            wanted = [t for words in _PLACEHOLDER.findall(entry[0]) for t in words.split("|")
                      if t in TYPES]
            if not wanted or wanted[0] in self._columns:
                break
        return entry

    def expand(self, template: str, depth: int) -> str:
        def fill(match: re.Match[str]) -> str:
            word = self.rng.choice(match[1].split("|"))
            if word in TYPES:
                return self.make(word, self.rng.randint(0, depth))
            if word[:1] == "=" and word[1:] in TYPES:
                return self._constant(word[1:])
            return _OPERATORS.get(word, word)
        return _PLACEHOLDER.sub(fill, template)

    def make(self, typename: str, depth: int) -> str:
        if depth == 0:
            names = self._columns.get(typename)
            return self.rng.choice(names) if names else self._constant(typename)
        template, raises = self.pick(_TEMPLATES[typename])
        self.raises |= raises
        return f"({self.expand(template, depth - 1)})"

    def _constant(self, typename: str) -> str:
        if self.parameter and typename in _NUMBERS and self.rng.random() < 0.5:
            return f"{self.parameter}::{typename}"
        literal = TYPES[typename].literal(self.rng)
        return f"(SELECT {literal})" if self.rng.random() < 0.02 else literal
