"""The files of sql/ keep the conventions without which they could pass by running nothing."""
import re
from pathlib import Path

import pytest

from servers import ROOT

TESTS = [path for path in sorted(ROOT.glob("sql/*.sql"))
         if "--" not in path.name and path.stem != "setup"]


@pytest.mark.parametrize("path", TESTS, ids=[path.stem for path in TESTS])
def test_cannot_pass_idly(path: Path) -> None:
    script = path.read_text()
    expected = (ROOT / "expected" / f"{path.stem}.out").read_text()
    assert re.search(r"^NOTICE:  checks: [1-9]\d*\n\Z", expected, re.M), "end with CALL finish()"
    assert not re.findall(r".*\\gexec\n(?!CALL generated\(:ROW_COUNT\);)", script)
    if path.stem != "harness":
        assert not re.findall(r"^WARNING:  (?:does not hold|no node|the node|rows differ|got ).*",
                              expected, re.M), "a check that fails is expected to"
