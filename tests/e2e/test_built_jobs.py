"""The jobs that convoy load, convoy export, tdload and the library build with no script in between."""

import re
import subprocess

import pytest
from lib.rig import PASSWORD, ROOT, wait_until

STORED = dict(re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", (ROOT / "tests/stored/built-jobs.txt").read_text(), re.M))


def what_a_retry_compares(path):
    """Less the parts that depend on the server's OIDs."""
    state = subprocess.run(["capnp", "decode", "--short", ROOT / "proto/state.capnp", "JobState"],
                           input=path.read_bytes(), capture_output=True, check=True).stdout.decode()
    parts = re.findall(r'part = "(?!the table |the LogTable)([^"]*)", hash = (\d+)', state)
    return "".join(f"{name}: {value}\n" for name, value in [
        ("key", path.stem.split("-")[-1]), ("steps", *re.findall(r'steps = \[\(name = "(\w+)"', state)),
        ("signature", *re.findall(r"signature = (\d+)", state)), *parts])


@pytest.mark.parametrize("command", STORED)
def test_a_run_that_an_earlier_release_left_is_still_the_same_job(job, command):
    """The stored values come from the last release that wrote a script for each of these commands."""
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text DEFAULT 'none', \"Größe\" int); CREATE TABLE s AS SELECT 7 a, 'b' b, 9 c")
    job.sql("INSERT INTO t VALUES (1, 'old', 1)")
    job.gate()
    job.sql("CREATE CONSTRAINT TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION rig.wait();"
            "DROP TRIGGER gate ON t; CREATE FUNCTION held() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM pg_sleep(60)'")
    # A key holds the folder and the server's name, so both are made the same on every machine.
    job.write("services", f"[dw]\nhost=127.0.0.1\nport={job.server.port}\ndbname=dw\n")
    environment = {name: value for name, value in job.environment.items() if name not in ("PGHOST", "PGPORT", "PGDATABASE")}
    environment |= {"PGSERVICEFILE": str(job.folder / "services"), "PGSERVICE": "dw"}
    run = job.start("-c", f"cd /; exec {command}", command="bash", environment=environment)
    wait_until(lambda: run.process.poll() is not None or job.server.admin("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    states = list((job.folder / "home").glob("*/*.state"))
    assert len(states) == 1, run.out
    assert what_a_retry_compares(states[0]) == STORED[command].rstrip() + "\n"


@pytest.fixture
def table(job):
    job.sql("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a')")
    job.write("in.csv", "2,b\n")


@pytest.mark.parametrize("arguments, code, message", [
    (["export", "SELECT id,\n  'a FROM t", "out.csv"], 8, "Error: the query:2:3: "),
    (["export", "SELECT nope FROM t;", "out.jsonl"], 12, 'Error: column "nope" does not exist'),
    (["load", "in.csv", "t", "--header", "no", "--quote", "\n"], 8, "Error: --quote: "),
    (["export", "SELECT 'a", "out.jsonl"], 8, "Error: the query:1:8: "),
    (["export", "missing", "out.csv"], 12, 'Error: relation "missing" does not exist'),
    (["tdload", "-f", "in.csv", "-t", "t", "--TargetMaxSessions", "many"], 8, "Error: --TargetMaxSessions: MaxSessions must be a whole number"),
    (["tdload", "-f", "in.csv", "-t", "t", "-h", "host=x nonsense=1"], 8, "Error: --TargetTdpId: TdpId cannot be read"),
    (["tdload", "-f", "in.csv", "-t", "t", "--InsertStmt", "DELETE FROM t"], 8, "Error: --InsertStmt:1:1: this operator takes exactly one INSERT"),
    (["tdload", "--SelectStmt", "SEL nope FROM t", "--TargetFileName", "out.txt"], 12, "Error: --SelectStmt:1:5: "),
    (["tdload", "--SourceTable", "missing", "--TargetFileName", "out.txt"], 12, "Error: --SourceTable: "),
])
def test_an_error_points_at_what_was_typed(job, table, arguments, code, message):
    out = job.convoy(*arguments, code=code).says(message).out
    assert "ATTR" not in out and "OPERATOR" not in out and "row_to_json" not in out


@pytest.mark.parametrize("variables", ["TargetFileName = 'out.txt'\nSelectStmt='SEL nope FROM t'",
                                       "TargetFileName='out.txt',\nSelectStmt='SEL nope FROM t WHERE v = 'a''"])
def test_an_error_points_into_tdloads_variable_file(job, table, variables):
    job.write("vars", variables)
    job.command("tdload", "-j", "vars", "tdload_job_1", code=12).says("Error: vars:2:17: ")


def test_tdload_prints_a_script_that_does_the_same_and_has_no_password(job, table):
    job.write("in.txt", "head\n2;b\nx;c\n")
    logon = f"postgresql://loader:{PASSWORD}@127.0.0.1:{job.server.port}/dw"
    script = job.output("tdload", "-f", "in.txt", "-t", "t", "-d", ";", "-h", logon, "-p", PASSWORD, "--SourceSkipRows", "1",
                        "--StagingTable", "s", "--print-script")
    assert PASSWORD.encode() not in script
    job.write("job.tpt", script)
    assert job.run().totals("Rows Applied", "Rows in Error Table 1") == (1, 1)
    assert job.sql("TABLE t") == [(1, "a"), (2, "b")]
