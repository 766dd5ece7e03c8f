"""Faults that a running job gets over by itself, and the commands that steer it."""

import os
import signal
import socket
import threading
from contextlib import closing, suppress

import pytest
from conftest import ddl, load, numbered
from lib.rig import wait_until

ROWS = 14000


@pytest.fixture
def gated(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, ROWS))
    job.script(load("$INSERTER[2]"))
    return job


def is_gone(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def end_sessions(job):
    job.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'convoy'")


@pytest.mark.parametrize("fault", ["worker killed", "worker frozen", "sessions ended", "server crashed"])
def test_the_job_heals(gated, fault):
    run = gated.start()
    gated.at_gate()
    workers = run.workers()
    if fault.startswith("worker"):
        os.kill(workers[0], signal.SIGKILL if fault == "worker killed" else signal.SIGSTOP)
    elif fault == "sessions ended":
        end_sessions(gated)
    else:
        gated.server.crash()
        gated.server.start()
    wait_until(lambda: "restart 1 of 5" in run.out)
    gated.open_gate()
    assert run.finish().totals("Rows Applied") == (ROWS,)
    gated.assert_each_once(ROWS)
    assert gated.tables() == {"t"} and all(map(is_gone, workers))


def test_with_no_restarts_left_it_names_the_records_and_can_be_resumed(gated):
    gated.script(load("$INSERTER", target="MaxSessions = 1"))
    run = gated.start("-R", "0")
    gated.at_gate()
    os.kill(run.workers()[0], signal.SIGKILL)
    run.finish(12).says("was killed by signal 9 while working on the records from in.txt:2092", "t is as it was")
    gated.open_gate()
    gated.run()
    gated.assert_each_once(ROWS)


class CommitCutter:
    """A proxy that cuts the line once, just after passing on the COMMIT of a session that has written."""

    def __init__(self, port, written):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = port
        self.written = written
        self.has_cut = False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self.port))
                for pair in [(client, server), (server, client)]:
                    threading.Thread(target=self.carry, args=pair, daemon=True).start()

    def carry(self, source, sink):
        has_written = False
        with suppress(OSError):
            while data := source.recv(1 << 20):
                has_written |= self.written in data
                if has_written and not self.has_cut and data.startswith(b"Q") and data.endswith(b"COMMIT\0"):
                    self.has_cut = True
                    source.shutdown(socket.SHUT_RDWR)
                    sink.sendall(data)
                    return
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("step, written", [(load("$INSERTER"), b"COPY"), (ddl("INS t (1)"), b"INSERT INTO public.t")], ids=["load", "ddl"])
def test_a_commit_with_an_unknown_outcome_is_settled_from_the_ledger(job, step, written):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n")
    job.script(step)
    proxy = CommitCutter(job.server.port, written)
    with proxy.listener:
        job.run("-u", f"TdpId='127.0.0.1:{proxy.listener.getsockname()[1]}'").says("restart 1 of 5")
    assert proxy.has_cut and job.sql("TABLE t") == [(1,)]
    assert job.tables() == {"t"}


def test_a_deadlock_with_another_client_is_retried(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY)")
    job.gate("NEW.id = 2")
    job.write("in.txt", "1\n2\n3\n")
    job.script(load("$INSERTER"))
    with closing(job.server.connect("admin")) as other:
        other.cursor().execute("SET deadlock_timeout = '1min'; BEGIN; INSERT INTO t VALUES (3)")
        run = job.start()
        job.at_gate()
        waiter = threading.Thread(target=other.cursor().execute, args=["INSERT INTO t VALUES (1); ROLLBACK"])
        waiter.start()
        wait_until(lambda: job.sql("SELECT FROM pg_locks WHERE NOT granted"))
        job.open_gate()
        waiter.join()
    run.finish().says("deadlock detected")
    job.assert_each_once(3)


def test_a_full_server_is_waited_for(job):
    job.script(ddl("CREATE TABLE t (a INT)"))
    job.server.admin("ALTER DATABASE dw CONNECTION LIMIT 0")
    job.run("-u", "TenacityHours=0", code=12).says("too many connections")
    run = job.start("-R", "0")
    wait_until(lambda: "Waiting to log on" in run.out)
    job.server.admin("ALTER DATABASE dw CONNECTION LIMIT -1")
    run.finish()


def test_volatile_tables_are_rebuilt_or_the_step_refuses(job):
    job.sql("CREATE TABLE t (id int); CREATE TABLE other (id int)")
    job.gate()
    volatile = ["CREATE VOLATILE TABLE v (id INT) ON COMMIT PRESERVE ROWS", "INS v (1)"]
    job.script(ddl(*volatile, "INS other (1)", "INS t SEL * FROM v", attributes="ErrorList = '3807'"))
    run = job.start("first")
    job.at_gate()
    end_sessions(job)
    run.finish(12).says("its volatile table v was lost")
    job.script(ddl("INS other (2)", *volatile, "INS t SEL * FROM v", attributes="ErrorList = '3807'"))
    run = job.start("second")
    job.at_gate()
    end_sessions(job)
    job.open_gate()
    run.finish()
    assert job.sql("TABLE t") == [(1,)] and job.sql("TABLE other") == [(1,), (2,)]


def test_a_crash_that_empties_an_earlier_steps_unlogged_target_fails_the_job(job):
    job.sql("CREATE UNLOGGED TABLE stage (id int); CREATE TABLE t (id int)")
    job.gate()
    job.write("in.txt", "1\n")
    job.script(load(table="stage"), ddl("INS t SEL * FROM stage"))
    run = job.start()
    job.at_gate()
    job.server.crash()
    job.server.start()
    job.open_gate()
    run.finish(12).says("has emptied the unlogged table")


def test_pause_commits_and_holds_until_resume(gated):
    gated.script(load("$INSERTER", target="MaxSessions = 1"))
    run = gated.start("night")
    gated.checkpoint_at_gate(run, "PAUSE").says("paused")
    committed = gated.value("SELECT count(*) FROM t")
    assert 3000 <= committed < ROWS
    assert run.id in gated.command("twbstat").out.splitlines()
    gated.command("convoy", "job", "night", "status").says("paused", f"{committed} rows committed")
    gated.command("twbcmd", run.id, "job", "resume")
    run.finish()
    gated.assert_each_once(ROWS)
    gated.command("convoy", "status").says("Jobs running: 0")


def test_terminate_checkpoints_and_stops(gated):
    gated.script(load("$INSERTER", target="MaxSessions = 1"))
    run = gated.start()
    gated.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    committed = gated.value("SELECT count(*) FROM t")
    assert 3000 <= committed < ROWS
    run.says(f"t holds the {committed} rows", "To resume the job:  tbuild -f job.tpt")
    assert gated.run().totals("Rows Applied") == (ROWS,)
    gated.assert_each_once(ROWS)


@pytest.mark.parametrize("how", ["ctrl-c", "twbkill", "sigkill"])
def test_a_job_that_is_killed_rolls_back_and_leaves_no_process(gated, how):
    run = gated.start()
    gated.at_gate()
    workers = run.workers()
    if how == "twbkill":
        gated.command("twbkill", run.id)
        assert run.id not in gated.command("twbstat").out
    else:
        run.process.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
    run.finish(-9 if how == "sigkill" else 12)
    wait_until(lambda: all(map(is_gone, workers)))
    wait_until(lambda: not gated.sql("SELECT FROM pg_stat_activity WHERE application_name = 'convoy'"))
    assert gated.sql("TABLE t") == []
    assert how == "sigkill" or gated.tables() == {"t"}


def test_a_commit_that_hangs_can_be_killed(gated):
    run = gated.start()
    gated.at_gate()
    gated.server.admin("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    try:
        gated.server.admin("SELECT pg_reload_conf()")
        gated.sql("SET synchronous_commit = local; DELETE FROM rig.gate")
        wait_until(lambda: gated.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        gated.command("twbkill", run.id)
        run.finish(12)
    finally:
        gated.server.admin("ALTER SYSTEM RESET synchronous_standby_names")
        gated.server.admin("SELECT pg_reload_conf()")
    gated.run()
    gated.assert_each_once(ROWS)


def test_a_reader_of_the_ledger_does_not_hold_the_job_up(gated):
    gated.script(load())
    run = gated.start()
    gated.at_gate()
    with closing(gated.server.connect()) as reader:
        reader.cursor().execute("BEGIN; SELECT FROM t_ledger")
        gated.open_gate()
        run.finish().says("is left for the next run to drop")
    gated.sql("TRUNCATE t")
    gated.run()
    gated.assert_each_once(ROWS)
    assert gated.tables() == {"t"}


def test_a_job_cannot_run_twice_nor_two_load_one_table(gated):
    gated.script(load())
    run = gated.start("night")
    gated.at_gate()
    gated.run("night", code=12).says("already running")
    gated.run("night", code=12, environment=gated.environment | {"CONVOY_HOME": str(gated.folder / "far")}).says("already running in this database")
    gated.run("day", code=12).says("2652")
    gated.open_gate()
    run.finish()
    gated.assert_each_once(ROWS)
