"""A table that is not the heap is read through its own methods."""
import os
import subprocess

from servers import Servers, assert_same


def build_library() -> str:
    """The private copy of the server has no headers, so this asks the original."""
    pg_config = os.environ["PG_CONFIG"]
    cc, flags, headers = (subprocess.check_output([pg_config, option], text=True).strip()
                          for option in ("--cc", "--cppflags", "--includedir-server"))
    source = os.path.join(os.path.dirname(os.path.abspath(__file__)), "other_heap.c")
    library = os.path.join(os.environ["GV_TMP"], "other_heap.so")
    subprocess.check_call([*cc.split(), "-shared", "-fPIC", *flags.split(), "-I", headers,
                           "-o", library, source])
    return library


def test_alone_and_beside_the_heap(servers: Servers) -> None:
    connection = servers.create().connect(f"""
        CREATE EXTENSION groupvalues;
        SET groupvalues.debug_force = on;
        CREATE FUNCTION other_heap_handler(internal) RETURNS table_am_handler
            LANGUAGE c AS '{build_library()}';
        CREATE ACCESS METHOD other_heap TYPE TABLE HANDLER other_heap_handler;
        CREATE TABLE parent AS SELECT generate_series(1, 3000) AS id;
        CREATE TABLE child () INHERITS (parent) USING other_heap;
        INSERT INTO child TABLE ONLY parent""")
    assert int(connection.value("SELECT count(*) FROM child")) < 3000
    for table, source in (("child", "child plan"), ("parent", "mixed")):
        (node,) = assert_same(
            connection, f"SELECT id % 7, sum(id) FROM {table} WHERE id > 9 GROUP BY 1")
        assert node["Source"] == source
