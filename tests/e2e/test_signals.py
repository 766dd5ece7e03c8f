"""A signal ends waits that would otherwise never end, and leaves the target as it was."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import closing

import pytest
from conftest import ddl, load, numbered
from lib.rig import wait_until


@pytest.fixture
def table(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("in.csv", "id,v\n1,a\n")
    return job


def stop(run, number=signal.SIGTERM):
    run.process.send_signal(number)
    return run.finish(12).says("told to stop")


@pytest.mark.parametrize("arguments", [[], ["-z", "3600"]], ids=["no interval", "no time for a checkpoint"])
def test_sigterm_to_every_process_rolls_back(table, arguments):
    table.gate("NEW.id = 3000")
    table.write("in.txt", numbered(1, 7000))
    table.script(load("$INSERTER", target="MaxSessions = 1"))
    run = table.start(*arguments)
    table.at_gate()
    for worker in run.workers():
        os.kill(worker, signal.SIGTERM)
    stop(run)
    table.open_gate()
    assert table.sql("TABLE t") == []
    table.run()
    table.assert_each_once(7000)


def test_sigterm_takes_no_checkpoint_where_it_easily_could(table):
    table.script(load("$INSERTER", file="/dev/stdin"))
    run = table.start("-l", "1", stdin=subprocess.PIPE)
    with run.process.stdin as pipe:
        pipe.write(numbered(1, 3000).encode())
        pipe.flush()
        wait_until(lambda: table.sql("SELECT FROM pg_locks WHERE relation = 't'::regclass AND mode = 'RowExclusiveLock'"))
        stop(run)
    assert table.sql("TABLE t") == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_load_that_is_still_reading_its_input_stops_with_a_report(table, number):
    run = table.start("load", "-", "t", "--report", "report.json", command="convoy", stdin=subprocess.PIPE)
    with run.process.stdin as pipe:
        # More than a pipe holds, so the load is reading it when this returns.
        pipe.write(b"1,a\n" * 100_000)
        stop(run, number)
    assert json.loads(table.read("report.json"))["exit_code"] == 12


def test_the_first_process_of_a_container_stops(table):
    unshare = ["--user", "--map-current-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run(["unshare", *unshare, "true"], check=False).returncode != 0:
        pytest.skip("this user may not make a PID namespace")
    run = table.start(*unshare, "convoy", "load", "-", "t", command="unshare", stdin=subprocess.PIPE)
    with run.process.stdin as pipe:
        pipe.write(b"1,a\n" * 100_000)
        os.kill(int(subprocess.check_output(["pgrep", "-P", str(run.process.pid)])), signal.SIGTERM)
        run.finish(12)


def test_a_logon_that_gets_no_answer_is_named_and_stopped(job):
    job.script(ddl("CREATE TABLE t (a INT)"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        run = job.start("-u", f"TdpId='postgresql://{address}/dw?connect_timeout=3600'")
        wait_until(lambda: f"Waiting to log on: {address} has not answered" in run.out)
        stop(run)


def test_a_server_that_falls_silent_does_not_hold_up_the_clean_up(table):
    table.gate()
    table.write("in.txt", "1|a\n")
    table.script(load())
    run = table.start()
    table.at_gate()
    frozen = [pid for (pid,) in table.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'convoy'")]
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        stop(run)
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
    table.open_gate()
    table.run()
    table.assert_each_once(1)


def test_a_notify_program_does_not_hold_the_job_up(table):
    table.write("notify", "#!/bin/sh\ntouch started\nexec sleep 600\n")
    (table.folder / "notify").chmod(0o755)
    table.write("in.txt", "1|a\n")
    table.script(load(target="NotifyMethod = 'Exit', NotifyLevel = 'Low', NotifyExit = './notify'"))
    run = table.start()
    wait_until((table.folder / "started").exists)
    assert "took more than" not in stop(run).out
    assert table.sql("TABLE t") == []


def test_a_console_that_nobody_reads_does_not_hold_the_job_up(job):
    job.script("APPLY TO OPERATOR ($OS_COMMAND ATTR (OsCmd = 'seq 1000000'));")
    with subprocess.Popen(["tbuild", "-f", "job.tpt"], cwd=job.folder, env=job.environment, stdout=subprocess.PIPE) as process:
        try:
            while not process.stdout.readline().endswith(b" 100\n"):
                assert process.poll() is None
            process.terminate()
            assert process.wait(90) == 12
        finally:
            process.kill()


def test_a_wait_for_a_lock_is_stopped(table):
    with closing(table.server.connect()) as holder:
        holder.cursor().execute("BEGIN; LOCK t")
        run = table.start("load", "in.csv", "t", command="convoy")
        wait_until(lambda: table.sql("SELECT FROM pg_locks WHERE NOT granted"))
        stop(run)
    assert table.sql("TABLE t") == []


def test_terminate_commits_though_it_comes_while_the_coordinator_asks_the_server(table):
    table.gate("NEW.id = 3000")
    table.write("in.txt", numbered(1, 14000))
    table.script(load("$INSERTER", target="MaxSessions = 1"))
    run = table.start()
    table.at_gate()
    [(backend,)] = table.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'convoy' ORDER BY backend_start LIMIT 1")
    os.kill(backend, signal.SIGSTOP)
    try:
        time.sleep(0.5)  # Its next look at the sessions is then under way.
        asked = table.start(run.id, "JOB", "TERMINATE", command="twbcmd")
        time.sleep(0.5)
    finally:
        os.kill(backend, signal.SIGCONT)
    wait_until(lambda: run.process.poll() is not None or "stopping" in table.command("twbcmd", run.id, "JOB", "STATUS").out)
    table.open_gate()
    asked.finish()
    run.finish(12)
    assert 3000 <= table.value("SELECT count(*) FROM t") < 14000
