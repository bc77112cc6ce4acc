"""The measurements that watch backends through the kernel: memory, and the soak."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

from . import BenchError, plans
from .compare import NODE, tabulate
from .postgres import OFF, ON, Database
from .queryfile import Query
from .report import Column, Report, Row
from .timing import Side

BUDGET_MB = 32
SOAK_CLIENTS, SOAK_PERIODS = 16, 5
SERIAL = {"max_parallel_workers_per_gather": "0", "jit": "off"}
TEMPORARY_KB = "SELECT coalesce(sum(size), 0)::bigint / 1024 FROM pg_ls_tmpdir()"


def private_kb(pid: str) -> int:
    """A process's resident anonymous memory, or 0 once it has ended."""
    try:
        status = Path("/proc", pid, "status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    found = re.search(r"RssAnon:\s*(\d+)", status)
    return int(found[1]) if found else 0


def growth_mb(database: Database, query: Query) -> float:
    # Planning first fills the catalog caches. The pause is for reading the starting size.
    command = database.psql("-c", "SELECT pg_backend_pid()", "-c", f"EXPLAIN {query.sql}",
                            "-c", "SELECT 'ready'", "-c", "SELECT pg_sleep(0.2)", "-c", query.sql)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as psql:
        assert psql.stdout is not None
        pid = list(iter(psql.stdout.readline, "ready\n"))[1].strip()
        start = peak = private_kb(pid)
        while psql.poll() is None:
            peak = max(peak, private_kb(pid))
            time.sleep(0.001)
    if psql.returncode != 0:
        raise BenchError("the query failed")
    return (peak - start) / 1024


def memory(report: Report, database: Database, queries: list[Query]) -> None:
    database = database.using({**SERIAL, "work_mem": f"{BUDGET_MB // 2}MB",
                               "hash_mem_multiplier": "2"})
    report.describe(database)

    def measure(query: Query) -> Row:
        plan = plans.explain(Side(database.using(ON), query.sql), analyze=True)
        return {"stock_mb": growth_mb(database.using(OFF), query),
                "mb": growth_mb(database.using(ON), query), "node_ran": plan.uses_node,
                "reported_mb": (plan.total("Peak Memory Usage") or 0) / 1024}

    print(f"Growth of the backend's private memory, with a budget of {BUDGET_MB} MB")
    tabulate(report, queries,
             [Column("stock_mb", "stock MB", "{:.1f}"), Column("mb", "ours MB", "{:.1f}"),
              Column("reported_mb", "EXPLAIN's MB", "{:.1f}"), NODE], measure)


def watch(database: Database, until: float) -> Row:
    """The peaks, until a time, of all pgbench's backends together."""
    memory_kb = temporary_kb = 0
    while True:
        temporary, *pids = database.sql(
            TEMPORARY_KB, "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"
        ).split()
        memory_kb = max(memory_kb, sum(map(private_kb, pids)))
        temporary_kb = max(temporary_kb, int(temporary))
        if time.monotonic() >= until:
            return {"memory_mb": memory_kb / 1024, "temporary_mb": temporary_kb / 1024}
        time.sleep(0.25)


def soak(report: Report, database: Database, queries: list[Query], seconds: int) -> None:
    settings = {**SERIAL, "work_mem": "256kB"}
    report.describe(database.using(settings))
    database.sql(*(f"ALTER DATABASE postgres SET {name} = '{value}'"
                   for name, value in settings.items()))
    for query in queries:
        plan = plans.explain(Side(database, query.sql), analyze=True)
        if not (plan.uses_node and plan.total("Disk Usage")):
            raise BenchError(f"{query.name} does not spill in the node: load more rows")

    print(f"Peaks of {SOAK_CLIENTS} clients together")
    ends = [seconds * period / SOAK_PERIODS for period in range(1, SOAK_PERIODS + 1)]
    report.start_table([""], [Column("memory_mb", "private memory MB", "{:.1f}"),
                              Column("temporary_mb", "temporary files MB", "{:.1f}")])
    with tempfile.NamedTemporaryFile("w") as script:
        print(*(f"{query.sql};" for query in queries), sep="\n", file=script, flush=True)
        command = database.pgbench("--no-vacuum", f"--file={script.name}", f"--time={seconds}",
                                   f"--client={SOAK_CLIENTS}")
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as pgbench:
            start = time.monotonic()
            for end in ends:
                report.add({"name": f"until {end:g} s", **watch(database, start + end)})
            output = pgbench.communicate()[0]
    if pgbench.returncode != 0:
        raise BenchError("a client failed")

    count = len(queries) * int(re.findall(r"actually processed: (\d+)", output)[0])
    left_kb = int(database.value(TEMPORARY_KB))
    report.facts.update(queries_run=count, temporary_kb_left=left_kb)
    report.failed |= left_kb > 0
    print(f"{count} queries, no error, {left_kb} kB of temporary files left")
