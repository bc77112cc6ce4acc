"""The files of sql/ and specs/, each through "make installcheck"."""
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from servers import ROOT, Server

FILES = [str(path.relative_to(ROOT)) for pattern in ("sql/*.sql", "specs/*.spec")
         for path in sorted(ROOT.glob(pattern)) if "--" not in path.name]
CRASH = re.compile(r".*(?:TRAP:|PANIC:|terminated by signal).*")


def installcheck(diffs: str, *variables: str) -> None:
    build = Path(os.environ["BUILD_DIR"])
    (build / diffs).unlink(missing_ok=True)
    if subprocess.call(["make", "-s", "-C", build, "-f", ROOT / "Makefile", "installcheck",
                        "REGRESS=", "ISOLATION=", *variables]) != 0:
        lines = CRASH.findall(Server(os.environ["PGHOST"]).log())
        if (build / diffs).exists():
            lines += (build / diffs).read_text(errors="replace").splitlines()[:200]
        pytest.fail("\n".join(lines), pytrace=False)


@cache
def set_up_database() -> None:
    installcheck("regression.diffs", "REGRESS=setup")


@pytest.mark.parametrize("file", FILES)
def test_file(file: str) -> None:
    name = Path(file).stem
    if file.endswith(".spec"):
        installcheck("output_iso/regression.diffs", f"ISOLATION={name}")
    else:
        set_up_database()
        if name != "setup":
            installcheck("regression.diffs", f"REGRESS={name}", "EXTRA_REGRESS_OPTS=--use-existing")
