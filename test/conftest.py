"""The fixtures that tests share, and the closing count."""
import os
from collections.abc import Iterator

import pytest

pytest.register_assert_rewrite("servers")

from servers import Installation, Servers  # noqa: E402


@pytest.fixture
def servers() -> Iterator[Servers]:
    """Makes servers and standbys that last for one test."""
    with Servers() as made:
        yield made


@pytest.fixture(scope="module")
def module_servers() -> Iterator[Servers]:
    """Makes servers and standbys that the tests of a file share."""
    with Servers() as made:
        yield made


@pytest.fixture(scope="session")
def installation() -> Installation:
    return Installation()


def pytest_sessionstart() -> None:
    if "GV_TMP" not in os.environ:
        raise pytest.UsageError('the tests need a private server: run "make test"')


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats:
        passed, failed, errors, skipped = (len(reporter.stats.get(outcome, ()))
                                           for outcome in ("passed", "failed", "error", "skipped"))
        reporter.write_line(f"{passed} passed, {failed + errors} failed"
                            + (f", {skipped} skipped" if skipped else ""))
