"""Pipes, and the pace of a Stream."""

import os
import signal
import subprocess
import time

from conftest import ddl, export, load, numbered, reader, to_file, wait_until


def count(job):
    return job.value("SELECT count(*) FROM t")


def fifo(job):
    os.mkfifo(job.folder / "pipe")
    return job.folder / "pipe"


def test_standard_input_survives_a_worker(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    job.gate("NEW.id = 100")
    job.script(load(file="-"))
    run = job.start(stdin=subprocess.PIPE)
    run.process.stdin.write(numbered(1, 5000).encode())
    job.at_gate()
    for worker in run.workers():
        os.kill(worker, signal.SIGKILL)
    job.open_gate()
    run.process.communicate(numbered(5001, 6000).encode())
    run.finish().says("restart 1")
    job.assert_each_once(6000)


def test_a_stream_commits_what_a_pipe_has_given_and_resumes_only_on_the_same_rows(job):
    job.sql("CREATE TABLE t (id int)")
    path = fifo(job)
    job.script(load("$STREAM", file="pipe"))
    run = job.start("-l", "1", "feed")
    with path.open("w", buffering=1) as pipe:
        for total in [1, 2]:
            pipe.write(f"{total}\n")
            wait_until(lambda: count(job) == total)
        job.command("twbcmd", run.id, "JOB", "TERMINATE")
    run.finish(12)

    run = job.start("feed")
    path.write_text("7\n8\n9\n")
    run.finish(12).says("the input has changed since it was committed")
    run = job.start("feed")
    path.write_text("1\n2\n3\n")
    assert run.finish().totals("Rows Applied") == (3,)
    job.assert_each_once(3)


def test_a_full_pack_does_not_wait_for_the_latency(job):
    job.sql("CREATE TABLE t (id int)")
    job.script(load("$STREAM", target="Pack = 2", file="/dev/stdin"))
    run = job.start("-l", "3600", stdin=subprocess.PIPE)
    run.process.stdin.write(b"1\n2\n")
    run.process.stdin.flush()
    wait_until(lambda: count(job) == 2)
    run.process.communicate(b"3")
    run.finish()
    job.assert_each_once(3)


def test_a_finished_step_is_not_passed_over_for_other_rows_in_its_pipe(job):
    job.sql("CREATE TABLE t (id int)")
    job.script(load("$INSERTER", file="-"), ddl("INS later (1)"))
    for rows, code, message in [(b"1\n", 12, "3807"), (b"2\n", 12, "/dev/stdin is new or has changed"), (b"1\n", 12, "is skipped")]:
        run = job.start(stdin=subprocess.PIPE)
        run.process.communicate(rows)
        run.finish(code).says(message)
    assert job.texts("TABLE t") == ["(1)"]


def test_the_rate_holds_a_stream_back_until_it_is_changed(job):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "".join(f"{n}\n" for n in range(1, 20_001)))
    job.script(load("$STREAM[3]", target="Rate = 7, Periodicity = 1, OperatorCommandID = 'feed'"))
    run = job.start()
    wait_until(lambda: count(job) > 0)
    job.command("twbcmd", run.id, "other", "rate=5", code=12).says("no Stream called other, only feed")
    job.command("twbcmd", run.id, "feed", "rate=0", code=8)
    assert count(job) == 7
    job.command("twbcmd", run.id, "feed", "rate=10,", "periodicity=2")
    wait_until(lambda: count(job) > 7)
    assert count(job) == 12
    job.command("twbcmd", run.id, "feed", "Rate = unlimited")
    run.finish().says("Start-up Rate: 7 statements per Minute")
    job.assert_each_once(20_000)


def test_a_finished_step_waits_for_a_slow_writer_of_its_pipe(job):
    job.sql("CREATE TABLE t (id int)")
    path = fifo(job)
    job.script(load("$INSERTER", file="pipe"), ddl("INS later (1)"))
    run = job.start()
    path.write_text("1\n")
    run.finish(12)
    run = job.start()
    with path.open("w") as pipe:
        time.sleep(2.5)
        pipe.write("2\n")
    run.finish(12).says("pipe is new or has changed")


def test_a_pipe_is_read_once_and_its_reader_is_not_left_waiting(job):
    path = fifo(job)
    job.script(f"DEFINE SCHEMA s (a VARCHAR(9)); {to_file()} SELECT * FROM {reader('pipe')} UNION ALL SELECT * FROM {reader('./pipe')};")
    job.run(code=12).says("names this pipe twice")
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as waiting:
        job.script(f"{to_file('pipe')} {export('SELECT 1 / (SELECT 0)')};")
        job.run(code=12)
        assert waiting.communicate(timeout=10)[0] == b""


def test_a_stream_takes_larger_transactions_only_if_it_must_scan_its_table(job):
    job.write("in.txt", "".join(f"{n}\n" for n in range(1, 30_001)))
    job.script(load("$STREAM", "UPD t SET changed = true WHERE id = :id", "id"))
    transactions = []
    for index in ["PRIMARY KEY", ""]:
        job.sql(f"""DROP TABLE IF EXISTS t; CREATE TABLE t (id int {index}, changed bool);
            INSERT INTO t SELECT generate_series(1, 500000); ANALYZE t""")
        job.run()
        transactions += job.sql("SELECT count(DISTINCT xmin::text), count(*) FROM t WHERE changed")
    assert transactions == [(6, 30_000), (2, 30_000)]


def test_a_stream_from_a_pipe_takes_larger_transactions_too_but_does_not_wait_for_them(job):
    job.sql("CREATE TABLE t (id int, changed bool); INSERT INTO t SELECT generate_series(1, 500000); ANALYZE t")
    job.script(load("$STREAM", "UPD t SET changed = true WHERE id = :id", "id", file="-"))
    run = job.start(stdin=subprocess.PIPE)
    run.process.stdin.write("".join(f"{n}\n" for n in range(1, 40_001)).encode())
    run.process.stdin.flush()
    wait_until(lambda: job.value("SELECT count(*) FROM t WHERE changed") == 40_000)
    run.process.communicate()
    run.finish()
    assert job.value("SELECT count(DISTINCT xmin::text) FROM t WHERE changed") < 8


def test_small_files_share_a_transaction_of_a_stream_and_keep_their_names(job):
    job.sql("CREATE TABLE t (id int CHECK (id <> 7), at bigint DEFAULT txid_current())")
    for n in range(1, 21):
        job.write(f"in{n:02}.txt", f"{n}\n")
    job.script(load("$STREAM", "INS t (id) VALUES (:id)", "id", file="in*.txt"))
    job.run(code=4).says("rejected in07.txt:1")
    assert job.sql("SELECT count(*), count(DISTINCT at) FROM t") == [(19, 1)]
    assert job.sql("SELECT sourcefile FROM t_et") == [("in07.txt",)]
