"""Other builds of the extension, to install in the place of this one. BUILD_DIR caches them."""
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from servers import ROOT, Installation

RELEASE = "56d2f77"  # 1.0.0
QUICKLY = "-O0"


def our_files(installation: Installation) -> list[Path]:
    """What the package holds."""
    return [installation.library, installation.pkglibdir / "euc2004_sjis2004",
            *installation.sharedir.glob("extension/groupvalues*")]


@contextmanager
def removed() -> Iterator[None]:
    """Takes the package away for a while."""
    installation = Installation()
    with installation.without(*our_files(installation)):
        yield


@contextmanager
def _installed(tree: Path) -> Iterator[None]:
    def make(target: str) -> None:
        subprocess.check_call(["make", "-s", f"-j{os.cpu_count()}", "-C", tree, target,
                               f"COPT={QUICKLY}", f"DESTDIR={os.environ['GV_TMP']}/install"])

    with removed():
        try:
            make("install")
            yield
        finally:
            make("uninstall")


@contextmanager
def released() -> Iterator[None]:
    """Installs 1.0.0 for a while."""
    tree = Path(os.environ["BUILD_DIR"]) / RELEASE
    if not tree.exists():
        if not (ROOT / ".git").exists():
            pytest.skip("release 1.0.0 is built from the history, and this is no clone")
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
        if archive.returncode != 0:
            pytest.skip(f"release 1.0.0 is built from the history: {archive.stderr.decode()}")
        tree.mkdir()
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    with _installed(tree):
        yield


@contextmanager
def rehashed() -> Iterator[None]:
    """Installs this tree with one constant of its hash function changed, for a while."""
    tree = Path(os.environ["BUILD_DIR"]) / "rehashed"
    tree.mkdir(exist_ok=True)

    # Objects stay, and copies keep their times, so that only what changed is built again.
    for stale in [*tree.glob("src/**/*.[ch]"), *tree.glob("sql/*.sql")]:
        stale.unlink()
    for folder in "src", "sql", "scripts":
        shutil.copytree(ROOT / folder, tree / folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("*.o", "*.d", "*.so"))
    for file in "Makefile", "groupvalues.control":
        shutil.copy2(ROOT / file, tree)

    header = "src/base/hash.h"
    before, constant, after = (ROOT / header).read_text().partition("0xBB67AE8584CAA73B")
    assert constant, f"{header} has another seed now"
    (tree / header).write_text(f"{before}0x3C6EF372FE94F82B{after}")
    shutil.copystat(ROOT / header, tree / header)
    with _installed(tree):
        yield
