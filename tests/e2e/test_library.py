"""The C++ library."""

import json
import os
import subprocess

import pytest
from conftest import load
from lib.rig import BIN, wait_until


def drive(job, *lines):
    return job.output(str(BIN / "convoy-drive"), given="".join(line + "\n" for line in lines).encode()).decode()


@pytest.fixture(autouse=True)
def table(job):
    job.sql("CREATE TABLE t (id int, v text)")


@pytest.mark.parametrize("operator", ["load", "update", "stream"])
def test_any_value_goes_in_and_comes_out_as_it_is(job, operator):
    out = drive(job, f"{operator} INSERT t (:id, :v)", "odd 1", "finish", "export SELECT v, id FROM t ORDER BY v NULLS FIRST")
    assert "exit 0: 3 3 0\n" in out and '2 columns\n-[1]\n[][1]\n["|\r\n\\N"é ][1]\nexit 0: 3 3 0\n' in out


def test_one_column_of_nulls_and_no_rows_can_be_told_apart(job):
    assert drive(job, "export SELECT NULL FROM generate_series(1, 2)", "export TABLE t") == \
        "1 columns\n-\n-\nexit 0: 2 2 0\nexport done\n2 columns\nexit 0: 0 0 0\nexport done\n"


@pytest.mark.parametrize("operator, shown", [("load", 100), ("update", 0), ("stream", 100)])
def test_a_program_that_dies_keeps_its_checkpoint_and_resumes(job, operator, shown):
    start = f"{operator} INSERT t (:id, :v)"
    run = job.start(command=str(BIN / "convoy-drive"), stdin=subprocess.PIPE)
    run.process.stdin.write(f"{start}\nput 1 100\ncheckpoint\n".encode())
    run.process.stdin.flush()
    wait_until(lambda: "checkpoint done" in run.out)
    assert job.value("SELECT count(*) FROM t") == shown
    run.process.kill()
    wait_until(lambda: "night" not in job.command("twbstat").out)
    assert job.value("SELECT count(*) FROM t") == shown
    assert "exit 0: 50000 50000 0" in drive(job, start, "put 1 10", "checkpoint", "put 11 50000", "finish")
    job.assert_each_once(50_000)


def test_a_loader_that_is_dropped_commits_nothing(job):
    drive(job, "load INSERT t (:id, :v)", "put 1 100000", "drop")
    assert job.value("SELECT count(*) FROM t") == 0


def test_failures_are_thrown_with_their_cause(job):
    job.write("in.txt", "1|a\nx|b\n")
    job.script(load())
    out = drive(job, "export SELECT * FROM missing", "load INSERT t (:id, :nothing)", "put 1 100000", "load INSERT t (:id, :v)", "odd x", "finish", "run job.tpt")
    assert all(text in out for text in ["missing", "nothing", "exit 8", "ErrorLimit", "exit 12", "exit 4: 2 1 1"]), out


def test_a_quiet_job_still_gives_its_id_its_checkpoints_and_its_report(job):
    out = drive(job, "option --quiet", "option --report=r.json", "listen", "load INSERT t (:id, :v)", "put 1 5", "checkpoint", "put 6 9", "finish")
    assert "checkpoint done\nput done\nexit 0: 9 9 0\njob night-" in out and "line: " not in out
    assert json.loads(job.read("r.json"))["rows"]["applied"] == 9


def test_console_lines_are_passed_on_and_never_interpreted(job):
    job.script("APPLY TO OPERATOR ($OS_COMMAND ATTR (OsCmd = 'echo Error: none; kill -9 $PPID'));")
    out = drive(job, "listen", "run job.tpt")
    assert "line: Job id is night-" in out and "\nthe job was killed, or has crashed\nexit 12" in out, out


@pytest.mark.parametrize("lines, message", [
    (["load INSERT t (:id, :nothing)"], "dml[0]:1:16: "),
    (["variable MaxSessions=many", "load INSERT t (:id, :v)"], "the variable MaxSessions: MaxSessions must be a whole number, 0 or more\nexit 8"),
    (["option --nonsense", "load INSERT t (:id, :v)"], "convoy run has no option --nonsense\nexit 8"),
    (["option -fjob.tpt", "load INSERT t (:id, :v)"], "a Loader or an Exporter takes no -f\nexit 8"),
    (["program /bin/false", "load INSERT t (:id, :v)"], "ended with exit code 1 and no result"),
])
def test_an_error_names_the_argument(job, lines, message):
    assert message in drive(job, *lines, "finish")
    assert job.value("SELECT count(*) FROM t") == 0


def test_an_error_in_a_query_has_its_position(job):
    assert drive(job, "export SELECT nope FROM t").startswith("the query:1:8: ")


def test_text_that_is_not_utf8_is_a_wrong_argument(job):
    assert b"wrong argument: query is not UTF-8" in job.output(str(BIN / "convoy-drive"), given=b"export SELECT 'caf\xe9'\n")


def test_two_programs_can_export_at_once(job):
    job.sql("CREATE FUNCTION held() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM pg_sleep(60)'")
    first = job.start(command=str(BIN / "convoy-drive"), stdin=subprocess.PIPE)
    first.process.stdin.write(b"export SELECT held()\n")
    first.process.stdin.flush()
    wait_until(lambda: job.server.admin("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    assert drive(job, "export SELECT 2") == "1 columns\n[2]\nexit 0: 1 1 0\nexport done\n"


@pytest.mark.skipif("CONVOY_SANITIZED" in os.environ, reason="packages are made from the release build")
def test_the_example_builds_against_the_installed_package(job):
    job.output("cmake", "--install", str(BIN.parent), "--prefix", "usr")
    job.output("cmake", "-S", "usr/share/doc/convoy/examples/library", "-B", "made", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={job.folder / 'usr'}")
    job.output("cmake", "--build", "made")
    job.sql("CREATE TABLE readings (sensor int, taken date, celsius numeric(4,1))")
    job.environment["PATH"] = "/usr/bin:/bin"
    assert job.output("made/readings") == b"1001 applied, 1 rejected\nsensor 0: 28.0\nsensor 1: 29.0\n"


def test_a_program_that_dies_in_finish_takes_its_job_along(job):
    job.gate()
    run = job.start(command=str(BIN / "convoy-drive"), stdin=subprocess.PIPE)
    run.process.stdin.write(b"load INSERT t (:id, :v)\nput 1 3\nfinish\n")
    run.process.stdin.flush()
    job.at_gate()
    run.process.kill()
    wait_until(lambda: "night" not in job.command("twbstat").out)
    job.open_gate()
    assert job.value("SELECT count(*) FROM t") == 0
