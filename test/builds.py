"""Other builds of the extension, to install in the place of this one."""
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
def _installed(tree: Path, *options: str | Path) -> Iterator[None]:
    def make(target: str) -> None:
        subprocess.check_call(["make", "-s", f"-j{os.cpu_count()}", "-C", tree, *options, target,
                               f"DESTDIR={os.environ['GV_TMP']}/install"])

    with removed():
        try:
            make("install")
            yield
        finally:
            make("uninstall")


@contextmanager
def released() -> Iterator[None]:
    """Installs 1.0.0 for a while. BUILD_DIR keeps its build."""
    tree = Path(os.environ["BUILD_DIR"]) / RELEASE
    if not tree.exists():
        if not (ROOT / ".git").exists():
            pytest.skip("release 1.0.0 is built from the history, and this is no clone")
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
        if archive.returncode != 0:
            pytest.skip(f"release 1.0.0 is built from the history: {archive.stderr.decode()}")
        tree.mkdir()
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    with _installed(tree, f"COPT={QUICKLY}"):
        yield


@contextmanager
def rehashed() -> Iterator[None]:
    """Installs a build that differs from this one only in the seed of a hash, for a while."""
    tree = Path(os.environ["GV_TMP"]) / "rehashed"
    if not tree.exists():
        # make prefers a source that lies among the objects, and has just that one to compile.
        shutil.copytree(Path(os.environ["BUILD_DIR"]) / "src", tree / "src",
                        ignore=shutil.ignore_patterns("hash.[od]"))
        source = "src/base/hash.c"
        before, call, after = (ROOT / source).read_text().partition("XXH3_64bits(data, length)")
        assert call, f"{source} hashes in another way now"
        (tree / source).write_text(f"{before}XXH3_64bits_withSeed(data, length, 1){after}")
    with _installed(tree, "-f", ROOT / "Makefile"):
        yield
