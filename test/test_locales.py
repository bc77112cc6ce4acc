"""String kernels under the locales and encodings that databases have."""
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from client import Connection
from servers import Server, Servers, assert_same

LOCALES = ("en_US.UTF-8", "tr_TR.UTF-8", "cs_CZ.UTF-8", "de_DE.ISO-8859-1", "tr_TR.ISO-8859-9",
           "ja_JP.EUC-JP")

# Each pair of these makes a word.  In EUC-JP, the middle bytes of "亜唖" are another letter's.
PARTS = ["", *"abchzAIiZ19 -_%", "ch", "abcdefgh"]
LETTERS = {"UTF8": [*"éÉßıİ日\u212a\u0301"], "LATIN1": [*"éÉß"], "LATIN5": [*"éıİ"],
           "EUC_JP": ["＾", "亜唖"], "SQL_ASCII": []}

EXPRESSIONS = (
    "lower(w), upper(w), w ILIKE 'i%', w ILIKE '%I_', w ILIKE '%{0}', w LIKE '_{0}', w LIKE '%_h'",
    "length(w), left(w, 1), right(w, 1), substr(w, 2, 1), strpos(w, '{0}'), split_part(w, 'h', 1)",
    r"w ~* 'i', w ~ '^\w.$', w ~ '[[:upper:]]{0}', regexp_replace(w, '(.)(\W?)', '\2\1', 'g')",
)


@pytest.fixture(scope="module")
def server(module_servers: Servers) -> Iterator[Server]:
    if not Path("/usr/share/i18n/locales/en_US").exists():
        pytest.skip("the sources of the C library's locales are not installed")
    folder = Path(os.environ["GV_TMP"], "locales")
    folder.mkdir()
    for locale in LOCALES:
        language, charset = locale.split(".")
        subprocess.run(["localedef", "-i", language, "-f", charset, folder / locale], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCPATH", f"{folder}:/usr/lib/locale")
        yield module_servers.create("groupvalues.debug_force=on", "enable_sort=off")


def open_database(server: Server, name: str, encoding: str, options: str) -> Connection:
    server.connect(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding} {options}")
    parts = f"unnest(string_to_array('{','.join(PARTS + LETTERS[encoding])}', ','))"
    return server.connect(
        "LOAD 'groupvalues'",
        f"CREATE TABLE words AS SELECT a || b AS w FROM {parts} a, {parts} b",
        dbname=name)


def assert_kernels_agree(connection: Connection, encoding: str, words: str) -> None:
    letter = (LETTERS[encoding] or ["a"])[0]
    for expressions in EXPRESSIONS:
        keys = expressions.format(letter)
        (node,) = assert_same(connection, f"SELECT DISTINCT w, {keys} FROM {words} t")
        assert "Generic Expressions" not in node
    assert_same(connection, f"""
        SELECT a.w, count(*) FILTER (WHERE a.w < b.w), min(b.w) FILTER (WHERE b.w >= a.w)
        FROM {words} a, {words} b WHERE hashtext(b.w COLLATE "C") % 8 = 0 GROUP BY 1""")


@pytest.mark.parametrize("encoding, locale", [
    ("UTF8", "C.UTF-8"), ("UTF8", "en_US.UTF-8"), ("UTF8", "tr_TR.UTF-8"), ("UTF8", "cs_CZ.UTF-8"),
    ("LATIN1", "de_DE.ISO-8859-1"), ("LATIN5", "tr_TR.ISO-8859-9"), ("EUC_JP", "ja_JP.EUC-JP"),
    ("SQL_ASCII", "C")])
def test_libc(server: Server, encoding: str, locale: str) -> None:
    name = f"{encoding}_{locale[:2].strip('.')}".lower()
    connection = open_database(server, name, encoding, f"LOCALE '{locale}'")
    assert_kernels_agree(connection, encoding, "words")
    connection.rows(f"CREATE COLLATION named (locale = '{locale}')")
    assert_kernels_agree(connection, encoding, "(SELECT w COLLATE named FROM words)")


@pytest.mark.parametrize("collation", [
    "en-x-icu", "tr-x-icu", "lt-x-icu", "pg_c_utf8", "pg_unicode_fast"])
def test_other_providers(server: Server, collation: str) -> None:
    connection = open_database(server, collation.replace("-", "_"), "UTF8", "LOCALE 'en_US.UTF-8'")
    if not connection.rows(f"SELECT FROM pg_collation WHERE collname = '{collation}'"):
        pytest.skip(f"the server has no {collation}")
    assert_kernels_agree(connection, "UTF8", f'(SELECT w COLLATE "{collation}" FROM words)')
