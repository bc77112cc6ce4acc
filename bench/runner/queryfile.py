"""Reads a file of SQL statements, each under an optional one-word comment that names it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from pglast.parser import ParseError, scan

from . import BenchError

NAME = re.compile(r"--\s*(\w[\w.-]*)\s*")
COMMENTS = ("SQL_COMMENT", "C_COMMENT")
SEMICOLON, BACKSLASH = "ASCII_59", "ASCII_92"


@dataclass(frozen=True)
class Query:
    name: str
    sql: str


@dataclass(frozen=True)
class Token:
    kind: str
    start: int
    text: str


def error_at(text: str, position: int, problem: str) -> BenchError:
    line = text.count("\n", 0, position) + 1
    return BenchError(f"line {line}: {problem}")


def tokens(text: str) -> list[Token]:
    """What PostgreSQL's own lexer makes of the text, comments included."""
    # pglast misplaces errors after an accent, and may predate numbers such as 1_000 and 0xFF.
    plain = re.sub(r"[^\0-\x7f]", "z", text)
    plain = re.sub(r"(?<![\w\\])\d\w+", lambda number: "1" * len(number[0]), plain)
    try:
        starts = [(token.name, token.start) for token in scan(plain)]
    except ParseError as error:
        problem, position = error.args[0].partition(" at or near")[0], error.args[1]
        raise BenchError(problem) if position is None else error_at(text, position, problem)
    ends = [start for _, start in starts[1:]] + [len(text)]
    return [Token(kind, start, text[start:end].rstrip())
            for (kind, start), end in zip(starts, ends)]


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Yields each statement's name, which may be empty, and its text."""
    name, start, end = "", -1, 0
    for token in [*tokens(text), Token(SEMICOLON, len(text), "")]:
        if token.kind in COMMENTS:
            # A comment beside the previous statement is about that one.
            own_line = end == 0 or "\n" in text[end:token.start]
            if start < 0 and own_line and (named := NAME.fullmatch(token.text)):
                name = named[1]
            continue
        if token.kind == BACKSLASH:
            raise error_at(text, token.start, "psql's backslash commands are not supported")
        if token.kind != SEMICOLON:
            start = token.start if start < 0 else start
        elif start >= 0:
            yield name, text[start:end]
            name, start = "", -1
        end = token.start + len(token.text)


def parse(text: str) -> list[Query]:
    queries: dict[str, Query] = {}
    for number, (name, sql) in enumerate(statements(text), 1):
        name = name or f"query_{number}"
        while name in queries:
            name += f"_{number}"
        queries[name] = Query(name, sql)
    if not queries:
        raise BenchError("there are no queries")
    return list(queries.values())


def read(path: Path) -> list[Query]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        return parse(text)
    except UnicodeError:
        raise BenchError(f"{path} is not UTF-8 text: save it in that encoding") from None
    except BenchError as error:
        raise BenchError(f"{path}: {error}") from None


def select(queries: list[Query], names: list[str]) -> list[Query]:
    """The named queries, or all of them if none is named."""
    known = {query.name: query for query in queries}
    for name in names:
        if name not in known:
            raise BenchError(f'there is no query "{name}"; choose from {", ".join(known)}')
    return [known[name] for name in names] or queries
