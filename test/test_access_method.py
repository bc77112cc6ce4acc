#!/usr/bin/env python3
"""A table that is not the heap is read through its own methods."""
import os
import subprocess
import unittest

from servers import ServerTest


def pg_config(option: str) -> list[str]:
    return subprocess.check_output([os.environ["PG_CONFIG"], option], text=True).split()


def build_library() -> str:
    source = os.path.join(os.path.dirname(os.path.abspath(__file__)), "other_heap.c")
    library = os.path.join(os.environ["GV_TMP"], "other_heap.so")
    subprocess.check_call([*pg_config("--cc"), "-shared", "-fPIC", *pg_config("--cppflags"),
                           "-I", *pg_config("--includedir-server"), "-o", library, source])
    return library


class AccessMethod(ServerTest):
    def test_alone_and_beside_the_heap(self) -> None:
        connection = self.connect(self.start_server("access_method"), f"""
            CREATE EXTENSION groupvalues;
            SET groupvalues.debug_force = on;
            CREATE FUNCTION other_heap_handler(internal) RETURNS table_am_handler
                LANGUAGE c AS '{build_library()}';
            CREATE ACCESS METHOD other_heap TYPE TABLE HANDLER other_heap_handler;
            CREATE TABLE parent AS SELECT generate_series(1, 3000) AS id;
            CREATE TABLE child () INHERITS (parent) USING other_heap;
            INSERT INTO child TABLE ONLY parent""")
        self.assertLess(int(connection.value("SELECT count(*) FROM child")), 3000)
        for table, source in (("child", "child plan"), ("parent", "mixed")):
            with self.subTest(table):
                (node,) = self.assert_same(
                    connection, f"SELECT id % 7, sum(id) FROM {table} WHERE id > 9 GROUP BY 1")
                self.assertEqual(node["Source"], source)


if __name__ == "__main__":
    unittest.main()
