"""Reads a file of SQL statements, each under an optional one-word comment that names it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from . import BenchError

TOKEN = re.compile(
    r"""
      (?P<space> \s+ )
    | (?P<comment> --[^\n]* )
    | (?P<block> /\* )
    | [Ee]' (?: [^'\\] | \\. | '' )* '
    | '[^']*' | "[^"]*"
    | (?P<tag> \$ (?:[^\W\d]\w*)? \$ ) .*? (?P=tag)
    | (?P<unclosed> [Ee]?' | " | \$ (?:[^\W\d]\w*)? \$ )
    | \w[\w$]*
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
NAME = re.compile(r"--\s*(\w[\w.-]*)\s*")


@dataclass(frozen=True)
class Query:
    name: str
    sql: str


def error_at(text: str, position: int, problem: str) -> BenchError:
    line = text.count("\n", 0, position) + 1
    return BenchError(f"line {line}: {problem}")


def end_of_block_comment(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise error_at(text, start, "this comment is never closed")


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Yields every token but white space and block comments."""
    position = 0
    while token := TOKEN.match(text, position):
        position = token.end()
        if token["unclosed"]:
            raise error_at(text, token.start(), f"this {token[0]} is never closed")
        if token[0] == "\\":
            raise error_at(text, token.start(), "psql's backslash commands are not supported")
        if token["block"]:
            position = end_of_block_comment(text, token.start())
        elif not token["space"]:
            yield token


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Yields each statement's name, which may be empty, and its text."""
    name, start, end = "", -1, 0
    for token in tokens(text):
        if token["comment"]:
            # A comment beside the previous statement is about that one.
            own_line = end == 0 or "\n" in text[end:token.start()]
            if start < 0 and own_line and (named := NAME.fullmatch(token[0])):
                name = named[1]
            continue
        if token[0] != ";":
            start = token.start() if start < 0 else start
        elif start >= 0:
            yield name, text[start:end]
            name, start = "", -1
        end = token.end()
    if start >= 0:
        yield name, text[start:end]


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
