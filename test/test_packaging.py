"""What the packages say of themselves. "make test-install" installs them."""
import json
import re

from servers import ROOT


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def test_every_file_names_the_same_version() -> None:
    (version,) = re.findall(r"default_version = '(\d+\.\d+\.\d+)'", read("groupvalues.control"))
    meta = json.loads(read("META.json"))
    assert meta["version"] == meta["provides"]["groupvalues"]["version"] == version
    assert read("debian/changelog").startswith(f"groupvalues ({version})")


def test_meta_has_what_pgxn_requires() -> None:
    meta = json.loads(read("META.json"))
    assert meta.keys() >= {"abstract", "license", "maintainer", "meta-spec", "name", "provides"}
    for key in "file", "docfile":
        assert (ROOT / meta["provides"]["groupvalues"][key]).is_file()
