"""The types that tables and expressions are made of, and their values."""
from dataclasses import dataclass
from random import Random

from .surroundings import VARIABLE


@dataclass(frozen=True)
class Type:
    name: str
    declarations: tuple[str, ...]  # column types that behave as this one
    formulas: tuple[str, ...]      # turn the non-negative bigint {n} into a value
    odd: tuple[str, ...]           # values that are hard to compare or hash
    extreme: tuple[str, ...] = ()  # values that also make arithmetic fail
    canonical: str = "{}"          # prints equal values alike

    @property
    def prints_equals_alike(self) -> bool:
        return self.canonical == "{}"

    def literal(self, rng: Random) -> str:
        if rng.random() < 0.03:
            return f"NULL::{self.name}"
        if rng.random() < 0.3:
            return f"'{rng.choice(self.odd + self.extreme)}'::{self.name}"
        return f"({rng.choice(self.formulas).format(n=f'{rng.randrange(12)}::int8')})::{self.name}"


# Lengths on both sides of each size class, and of a short varlena header.
_STRINGS = ("", " ", "a", "a ", "A", "é", "日本語", "%", "a_c") + tuple(
    "x" * (length - 1) + last for length in (7, 8, 9, 16, 17, 24, 25, 126, 127) for last in "ab")
_BYTES = tuple("\\x" + "61" * ones + "00" * zeroes
               for ones in (0, 1, 7, 8, 15, 16, 23, 24) for zeroes in (0, 1))
_MOMENTS = ("2000-01-01", "1999-12-31 23:59:59.999999", "2024-03-10 07:00", "2024-11-03 05:30",
            "2024-11-03 06:30", "2024-02-29 12:00", "1969-12-31 23:59:59.5", "1883-11-18 17:00",
            "2011-12-30 10:00", "2021-01-03", "0001-01-01", "0044-03-15 BC")
_CLOCKS = ("timestamp '2024-03-09' + {n} * interval '17 min 1.25 s'",
           "timestamp '2023-10-20' + {n} * interval '7 hours'",
           "timestamp '1995-01-01' + {n} * interval '11 days 1 s'")
_MIXED_CASE = "(ARRAY['key', 'KEY', 'Key'])[1 + {n} % 3] || {n} / 3"
_FOLD = 'lower(({})::text COLLATE "C")'

ARRAYS = ("int4[]", "folded_texts", "folded_names")
TYPES = {t.name: t for t in (
    Type("bool", ("bool",), ("{n} % 2 = 0", "{n} % 7 = 0"), ("t", "f")),
    Type("int2", ("int2",), ("{n} % 100", "{n} % 180 - 90"), ("0", "-1", "1"), ("32767", "-32768")),
    Type("int4", ("int4", "int4", "counter"), ("{n}", "{n} - 5", "{n} * 7 + 1", "{n} % 500 * 64"),
         ("0", "-1", "1"), ("2147483647", "-2147483648", "65536")),
    Type("int8", ("int8",), ("{n}", "3 - {n}", "{n} << 32", "{n} * 1000003"), ("0", "-1", "1"),
         ("9223372036854775807", "-9223372036854775808", "4294967296")),
    Type("float4", ("float4",), ("{n} / 7.0", "{n} - 3"),
         ("0", "-0", "NaN", "Infinity", "-Infinity"),
         ("3e38", "-3e38", "1e-44"), "({} + 0::float4)"),
    Type("float8", ("float8",), ("{n} / 7.0", "{n} * 1e9 + 0.1", "{n} / 2.0 - 3"),
         ("0", "-0", "NaN", "Infinity", "-Infinity"), ("1e308", "-1e308", "1e200", "5e-324"),
         "({} + 0::float8)"),
    Type("numeric", ("numeric", "numeric", "numeric(60, 2)"),
         ("{n} * 0.01", "round({n} / 7.0 - 2, ({n} % 5)::int)", "{n} * 10000", "{n} / 3.0"),
         ("0", "0.000", "1.0", "1.00", "-1", "NaN", "0.0001", "9999.9999"),
         ("9223372036854775807", "-9223372036854775808", "999999999999999999", "1e38", "-1e38",
          "1e-30", "92233720368547758.08"), "trim_scale({})"),
    Type("text", ("text", "text", "varchar", "label", 'text COLLATE "C"'),
         ("'k' || {n}", "'Key/' || {n} || '/B'",
          "repeat('ab', ({n} % 15)::int) || {n}", "md5(({n})::text)", "({n})::text",
          "'https://example.org/a/long/shared/prefix/' || {n}",
          "CASE WHEN {n} % 50 = 1 THEN repeat(md5(({n})::text), 90) ELSE 'é' || {n} END"),
         _STRINGS),
    Type("bpchar", ("bpchar", "char(130)"), ("'c' || {n} / 3 || repeat(' ', ({n} % 3)::int)",),
         _STRINGS, (), "({})::text"),
    Type("bytea", ("bytea",), ("int8send({n})", "int4send(({n} % 9999)::int << 8)",
                               "substr(sha256(int8send({n})), 1, ({n} % 30)::int)"), _BYTES),
    Type("date", ("date",), ("date '1999-12-25' + ({n})::int",),
         ("2000-01-01", "2024-02-29", "0001-01-01", "0001-12-31 BC", "infinity", "-infinity"),
         ("5874897-12-31", "4714-11-24 BC")),
    Type("time", ("time",), ("time '00:00' + {n} * interval '61.5 s'",), ("00:00", "24:00")),
    Type("timestamp", ("timestamp",), _CLOCKS, _MOMENTS + ("infinity", "-infinity"),
         ("294276-12-31 23:59:59", "4714-11-24 BC")),
    Type("timestamptz", ("timestamptz",), _CLOCKS, _MOMENTS + ("infinity", "-infinity"),
         ("294276-12-30", "4714-11-26 BC")),
    Type("interval", ("interval",), ("{n} * interval '1 hour'", "{n} % 90 * interval '1 day'"),
         ("0", "1 day", "24 hours", "1 mon", "30 days", "-1 day +24 hours"), (),
         "interval_hash({})"),
    Type("uuid", ("uuid",), ("md5(({n})::text)", "lpad(to_hex({n}), 32, '0')"),
         ("0" * 32, "f" * 32)),
    Type("mood", ("mood",), ("(enum_range(NULL::mood))[1 + {n} % 3]",), ("low", "high")),
    Type("jsonb", ("jsonb",),
         ("jsonb_build_object('a', {n} % 9, 'b', jsonb_build_object('c', 'v' || {n}), "
          "'d', jsonb_build_array({n} % 2 = 0, 'x'))",
          "jsonb_build_object('a', {n} * 0.5, 'b', repeat('v', ({n} % 8 * 90)::int), 'd', "
          "jsonb_build_array({n}), 'z', repeat(md5(({n})::text), ({n} % 20 / 19 * 200)::int))"),
         ("null", "1.0", "1.00", '"a"', "[]", "{}", '{"a": null}', '{"a": 1.0}', '["a", {"c": 2}]'),
         (), "jsonb_hash({})"),
    Type("int4[]", ("int4[]",), ("ARRAY[{n} % 3, {n}]",), ("{}", "{NULL}", "{1}", "[0:0]={1}")),
    Type("name", ("name",), ("'n' || {n}",), ("", "a", "A", "x" * 63)),
    *(Type(name, (name,), (_MIXED_CASE,), ("", "a", "A", "abc", "aBC", "a "), (), _FOLD)
      for name in ("folded_text", "folded_name")),
    *(Type(name, (name,), (f"ARRAY[{_MIXED_CASE}, 'x']",), ("{}", "{NULL}", "{a}", "{A}"), (),
           _FOLD) for name in ARRAYS[1:]),
)}

# The enum's order is deliberately not that of its OIDs.
DEFINITIONS = (
    "CREATE TYPE mood AS ENUM ('low', 'high')",
    "ALTER TYPE mood ADD VALUE 'middling' BEFORE 'high'",
    "CREATE DOMAIN counter AS int4",
    "CREATE DOMAIN label AS varchar(4000)",
    # A server without ICU gets the same queries, under a collation that folds nothing.
    """DO $$ BEGIN
        CREATE COLLATION folding
            (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    EXCEPTION WHEN feature_not_supported THEN
        CREATE COLLATION folding FROM "C";
    END $$""",
    *(f"CREATE DOMAIN folded_{name}{suffix} AS {name}{brackets} COLLATE folding"
      for name in ("text", "name") for suffix, brackets in (("", ""), ("s", "[]"))),
    """CREATE FUNCTION mix(state int8, value int4) RETURNS int8 LANGUAGE sql VOLATILE STRICT
        RETURN (state * 31 + value) % 1000003""",
    "CREATE AGGREGATE mixed(int4) (SFUNC = mix, STYPE = int8, INITCOND = '0')",
    f"""CREATE DOMAIN tallied AS int4 CHECK (set_config('{VARIABLE}',
        ((current_setting('{VARIABLE}')::int4 + 1) % 10007)::text, true) IS NOT NULL)""",
)
