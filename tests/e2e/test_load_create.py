"""Several runs of convoy load --create that meet on one table."""

import subprocess
from contextlib import contextmanager

from conftest import ddl
from lib.rig import wait_until


@contextmanager
def transaction(job, sql):
    """Another client's, which commits at the end of the block."""
    with subprocess.Popen(["psql", "-XAtq", "-v", "ON_ERROR_STOP=1"], env=job.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print(f"BEGIN; {sql}; SELECT 'ready';", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "ready\n"
        yield psql.stdin
        print("COMMIT;", file=psql.stdin)


def await_lock_waits(job, count):
    wait_until(lambda: job.value("SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted") == count)


def start(job, name, content, *options):
    job.write(name, content)
    return job.start("load", name, "t", "--create", *options, command="convoy")


@contextmanager
def name_held(job, name):
    """A job of this name waits, after it has planned and before it logs on, until the end of the block."""
    (job.folder / "home").mkdir(exist_ok=True)
    job.write("home/twbcfg.ini", "FileLockWaitLimit='90'\n")
    job.sql(f"CREATE TABLE {name} ()")
    job.script(ddl(f"DROP TABLE {name}"))
    with transaction(job, f"LOCK {name}"):
        holder = job.start(name)
        wait_until(lambda: job.sql(f"SELECT FROM pg_locks WHERE NOT granted AND relation = '{name}'::regclass"))
        yield
    holder.finish()


def test_two_loads_make_the_table_at_the_same_moment(job):
    with transaction(job, "CREATE TABLE t ()") as other:
        runs = [start(job, f"{n}.csv", f"id,v\n{n},a\n") for n in (1, 2)]
        await_lock_waits(job, 2)
        print("ROLLBACK; BEGIN;", file=other)
    assert sorted("New table t" in run.finish().out for run in runs) == [False, True]
    assert job.texts("TABLE t ORDER BY id") == ["(1,a)", "(2,a)"] and job.tables() == {"t"}


def test_the_loser_plans_again_against_the_table_that_exists(job):
    with transaction(job, "CREATE TABLE t (day text, id int)"):
        run = start(job, "in.csv", "id,day,extra\n1,15/03/2024,x\n")
        await_lock_waits(job, 1)
    run.finish().says("t exists already", 'no such column to fill: "extra"')
    assert job.texts("TABLE t") == ["(15/03/2024,1)"] and "New table" not in run.out


def test_a_type_of_that_name_is_an_error(job):
    job.sql("CREATE TYPE t AS ENUM ('a')")
    start(job, "in.csv", "id\n1\n").finish(12).says("already exists")


def test_a_load_starts_over_if_the_maker_of_the_table_drops_it(job):
    with name_held(job, "second"):
        with name_held(job, "first"):
            first = start(job, "1.csv", "id,v\n1,5\n2\n3,6\n", "--max-errors", "0", "-j", "first")
            assert first.id
            second = job.start("load", "-", "t", "--create", "-j", "second", command="convoy", stdin=subprocess.PIPE)
            second.process.stdin.write(b"id,v\n7,1.5\n")
            second.process.stdin.close()
            assert second.id and "t exists already" in second.out
        first.finish(12).says("The new table t is dropped again")
    second.finish().says("starts over", "New table t: id bigint, v numeric")
    assert job.texts("TABLE t") == ["(7,1.5)"] and job.tables() == {"t"}


def test_a_failed_load_leaves_the_table_to_one_that_is_at_work(job):
    with name_held(job, "first"):
        first = start(job, "1.csv", "id,v\n1,5\n2\n3,6\n", "--max-errors", "0", "-j", "first")
        assert first.id
        job.gate("new.id = 7")
        second = start(job, "2.csv", "id,v\n7,8\n")
        job.at_gate()
    first.finish(12)
    job.open_gate()
    second.finish()
    assert job.texts("TABLE t") == ["(7,8)"] and "dropped again" not in first.out
