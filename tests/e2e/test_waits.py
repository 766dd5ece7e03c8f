"""Waits for locks, and for a server that is full."""

import os
import time
from contextlib import closing, contextmanager

import pytest
from conftest import ddl, export, load, numbered, to_file, to_table
from lib.rig import wait_until

LOAD = ["convoy", "load", "in.csv", "t"]
SCRIPT = ["tbuild"]
LOCKED_ROW = "INSERT INTO t VALUES (1, 'theirs')"
# Who waits: the command, its script, what the other client holds, and how that is named.
LOCK_WAITS = {
    "coordinator": (SCRIPT, load(), "LOCK t", "a lock on t"),
    "worker": (LOAD, None, LOCKED_ROW, "a lock on a row"),
    "ddl": (SCRIPT, ddl("ALTER TABLE t ADD w INT"), "SELECT FROM t", "a lock on t"),
    "export": (["convoy", "export", "t", "out.csv"], None, "LOCK t", "a lock on t"),
    "reader": (["convoy", "export", "SELECT 1 AS a FROM pg_advisory_xact_lock(7)", "out.csv"], None,
               "SELECT pg_advisory_xact_lock(7)", "an advisory lock"),
    "dry run": ([*LOAD, "--dry-run"], None, LOCKED_ROW, "a lock on a row"),
}


@pytest.fixture
def table(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    job.write("in.csv", "id,v\n1,a\n")
    job.write("in.txt", "1|a\n")
    return job


def start(job, words, step=None):
    if step:
        job.script(step)
    return job.start(*words[1:], command=words[0])


@contextmanager
def holding(job, sql):
    with closing(job.server.connect()) as holder:
        holder.cursor().execute("BEGIN; " + sql)
        yield holder.get_backend_pid()


def limit_connections(job, count):
    job.server.admin(f"ALTER DATABASE dw CONNECTION LIMIT {count}", "postgres")


@pytest.mark.parametrize("case", LOCK_WAITS)
def test_a_wait_for_a_lock_names_its_holder(table, case):
    words, step, held, name = LOCK_WAITS[case]
    with holding(table, held) as pid:
        run = start(table, words, step)
        wait_until(lambda: f"Waiting for {name}, held by process {pid} (user loader, rig, idle in transaction)" in run.out)
    run.finish()


@pytest.mark.parametrize("case", LOCK_WAITS)
def test_the_lock_timeout_ends_the_job_without_a_restart(table, case):
    words, step, held, name = LOCK_WAITS[case]
    with holding(table, held):
        run = start(table, [*words, "--lock-timeout", "1"], step).finish(12)
    run.says("gave up after 1 s of waiting for a", "--lock-timeout")
    assert "restart 1" not in run.out and table.sql("TABLE t") == []


def test_the_session_before_the_job_names_and_bounds_its_wait(table):
    with closing(table.server.connect("admin")) as holder:
        # Looking the table up takes no lock on it, but reads this catalog.
        holder.cursor().execute("BEGIN; LOCK pg_attrdef")
        assert "Job id" not in start(table, [*LOAD, "--lock-timeout", "1"]).finish(12).says("gave up after 1 s").out
        run = start(table, LOAD)
        wait_until(lambda: f"Waiting for a lock on pg_attrdef, held by process {holder.get_backend_pid()}" in run.out)
        assert "Job id" not in run.out
    run.finish()


def test_the_lock_timeout_spares_the_jobs_waits_for_itself(table):
    # The job's sessions take turns at a lock that no commit is needed to release.
    table.sql("""CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN PERFORM pg_advisory_lock(7); PERFORM pg_sleep(3); PERFORM pg_advisory_unlock(7); RETURN NEW; END';
        CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id IN (1, 3000)) EXECUTE FUNCTION slow()""")
    table.write("in.txt", numbered(1, 4000))
    run = start(table, [*SCRIPT, "--lock-timeout", "1"], load("$INSERTER[2]")).finish()
    assert "Waiting" not in run.out
    table.assert_each_once(4000)


@pytest.mark.parametrize("words", [
    LOAD, [*LOAD, "--dry-run"], [*SCRIPT, "--dry-run"], ["convoy", "export", "t", "out.csv"],
    ["tdload", "--SourceTable", "t", "--TargetTable", "u"]], ids=" ".join)
def test_every_command_waits_for_a_full_server(table, words):
    table.sql("CREATE TABLE u (LIKE t)")
    limit_connections(table, 0)
    run = start(table, words, load())
    wait_until(lambda: "Waiting to log on: too many connections" in run.out)
    limit_connections(table, -1)
    run.finish()


@pytest.mark.parametrize("step, limit", [
    (load(), 1), (ddl("INS t (1, 'a')"), 1), (to_file() + export("SELECT * FROM t") + ";", 2),
    (to_table("INS t (:id, :v)", "$STREAM") + export("SELECT 1 AS id, 'a'::text AS v") + ";", 2)],
    ids=["worker", "ddl", "reader", "reader for a spool"])
def test_a_further_session_is_waited_for_without_restarts(table, step, limit):
    limit_connections(table, limit)
    run = start(table, [*SCRIPT, "-R", "0"], step)
    wait_until(lambda: "Waiting to log on" in run.out)
    time.sleep(1)
    limit_connections(table, -1)
    run.finish()


def test_loads_that_compete_for_connections_take_turns(table):
    table.sql("DROP TABLE t; CREATE TABLE t (id int, v text)")
    limit_connections(table, 5)
    runs = []
    with closing(table.server.connect("admin")) as holder:
        # Binding a step reads this catalog, so each job stops with its first session and no other.
        holder.cursor().execute("BEGIN; LOCK pg_description")
        for n in range(4):
            table.write(f"{n}.txt", numbered(n * 10 + 1, n * 10 + 10))
            table.script(load("$INSERTER", file=f"{n}.txt"))
            runs.append(table.start("-R", "0", f"job{n}"))
            wait_until(lambda: len(table.server.admin("SELECT FROM pg_locks WHERE NOT granted", "postgres")) == len(runs))
        limit_connections(table, 4)
    for run in runs:
        run.finish()
    table.assert_each_once(40)


def test_an_export_makes_do_with_one_reader(job):
    job.sql("CREATE TABLE big AS SELECT n, repeat('x', 500) FROM generate_series(1, 100000) n; ANALYZE big")
    limit_connections(job, 3)
    assert "restart" not in job.convoy("export", "big", "out.csv", "--workers", "3").out
    assert job.read("out.csv").count(b"\n") == 100_001


@pytest.mark.parametrize("command", ["tbuild", "convoy"])
def test_a_wait_for_the_writer_of_a_named_pipe_is_named(job, command):
    job.sql("CREATE TABLE t (id int, v text)")
    os.mkfifo(job.folder / "in.txt")
    job.script(load())
    run = job.start() if command == "tbuild" else job.start("load", "in.txt", "t", "--header", "no", command="convoy")
    wait_until(lambda: "Waiting for a writer to open in.txt" in run.out)
    job.write("in.txt", "1|a\n")
    run.finish()
    job.assert_each_once(1)
