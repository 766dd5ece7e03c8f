"""BTEQ: requests, errors, control flow, imports and exports."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ddl, numbered
from lib.rig import PASSWORD, wait_until


def logon(job):
    return f".LOGON 127.0.0.1:{job.server.port}/dw/loader,{PASSWORD}"


def elsewhere(job):
    """Only a LOGON leads to the server."""
    return job.environment | {"PGPORT": "1", "PGPASSWORD": "", "PGUSER": "nobody"}


@pytest.fixture
def bteq(job):
    def start(script, *arguments):
        name = f"script-{len(job.runs)}"
        job.write(name, f"{logon(job)}\n{script}")
        with (job.folder / name).open() as text:
            return job.start(*arguments, command="bteq", stdin=text, environment=elsewhere(job))
    return start


def ids(job, table="t"):
    return [row[0] for row in job.sql(f"SELECT id FROM {table} ORDER BY id")]


@pytest.mark.parametrize("script, code", [
    ("DELETE FROM absent;", 8),
    ("DELETE FROM absent;\n.QUIT 0", 0),
    ("DELETE FROM absent;\n.QUIT ERRORCODE", 3807 % 256),
    ("DELETE FROM absent;\nDELETE FROM t;\n.QUIT ERRORCODE", 0),
    ("DELETE FROM absent;\nDELETE FROM t;\n.EXIT ERRORLEVEL;", 8),
    ("CREATE TABLE t (id INTEGER);", 4),
    ("SELEC 1;\n.IF ERRORCODE = 3706 THEN .QUIT 5", 5),
    (".SET ERRORLEVEL 3807 SEVERITY 0\nDROP TABLE absent;\n.IF ERRORCODE <> 0 THEN .QUIT 9", 0),
    (".SET ERRORLEVEL (3803, 3807) SEVERITY 6, UNKNOWN SEVERITY 16\nDROP TABLE absent;", 6),
    (".SET ERRORLEVEL UNKNOWN SEVERITY 16\nSELECT 1 / 0;", 16),
    (".SET ERRORLEVEL OFF\nDROP TABLE absent;", 0),
    (".SET MAXERROR 4\nCREATE TABLE t (id INTEGER);\n.QUIT 3", 3),
    (".SET MAXERROR 7\nDROP TABLE absent;\n.QUIT 3", 8),
    ("UPDATE t SET id = id + 10;\n.QUIT ACTIVITYCOUNT", 2),
    ("SELECT * FROM t WHERE id = 1;\n.QUIT ACTIVITYCOUNT", 1),
    ("DELETE FROM t WHERE id = 1\n;INSERT INTO t VALUES (3)\n;INSERT INTO t VALUES (4);\n.QUIT INSERTCOUNT * 10 + DELETECOUNT", 21),
    (".OS exit 7\n.QUIT SYSTEMRETURNCODE", 7),
    (".LOGOFF\nDELETE FROM t;", 2),
    (".LOGOFF\nDELETE FROM t;\n.IF ERRORCODE <> 0 THEN .QUIT 33\n.QUIT 0", 33),
    (".REMARK 'it''s; bad'; .QUIT 7;", 7),
    (".REMARK bad; .QUIT 7;", 7),
    (".REMARK 'a; .QUIT 7;'\n.REMARK it's one; and two\n.QUIT 3", 3),
    (".OS echo 7 >in.txt\n.IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INS t (:id);\nUSING (id VARCHAR(9)) INS t (:id);\n.QUIT ACTIVITYCOUNT + 5", 5),
    ("ET;\n.IF ERRORCODE = 3510 THEN .QUIT 5", 5),
    ("ABORT 'no rows' WHERE 1 = 1;\n.IF ERRORCODE = 3513 THEN .QUIT 5", 5),
    (".IF ERRORCODE = 0 THEN .IF ACTIVITYCOUNT > 0 THEN .QUIT 1\n.QUIT 2", 2),
    (".IF ERRORCODE ^= 0 OR NOT (ERRORLEVEL = 0) THEN .QUIT 1\n.if errorcode in (0, 3807) then goto b;\n.QUIT 2\n.label B\n.QUIT 3", 3),
    (".LABEL back\n.GOTO back\n.QUIT 1", 0),
    (".IF ERRORCODE = 1 THEN\n.IF ERRORCODE = 0 THEN\n.QUIT 1\n.ENDIF\n.ELSEIF ERRORCODE = 0 THEN\nDEL t;\n.ELSE\n.QUIT 2\n.ENDIF\n.QUIT ACTIVITYCOUNT + 4", 6),
    (".IF ERRORCODE <> 0 THEN DELETE\nFROM t;\nSELECT * FROM t;\n.QUIT ACTIVITYCOUNT", 2),
    ("DELETE FROM t; /* all of it */\n.QUIT ACTIVITYCOUNT", 2),
    (".GOTO x\nsome (notes\n.LABEL x\n.QUIT 3", 3),
    ("DELETE FROM t;\nTHE END\n.QUIT ACTIVITYCOUNT", 2),
    (".QUIT 3\nnotes that aren't SQL", 3),
    (".LOGOFF\n11:04 PM, all done", 0),
    ("INSERT INTO t VALUES (3);\n=2\n.=1\nSELECT * FROM t;\n.QUIT ACTIVITYCOUNT", 6),
    ("SET MAXERROR 1;\nDROP TABLE absent;\n.QUIT 3", 8),
    (".EXPORT REPORT FILE=o, LIMIT=**, CLOSE\nSELECT * FROM t;\n.OS exit $(wc -l <o)\n.QUIT SYSTEMRETURNCODE", 4),
    ("SET SESSION COLLATION ASCII;\nSET SESSION ACCOUNT = 'a' FOR SESSION;\nDROP STATISTICS t COLUMN id;", 0),
    ("CREATE TABLE $u (id INTEGER);\nINS $U (1);\nCOLLECT STATS $u COLUMN (id);\n.IF ERRORLEVEL > 0 THEN .QUIT 9\n"
     "SEL * FROM dbc.TableStatsV WHERE TableName = '$u';\n.QUIT ACTIVITYCOUNT", 2),
    ("SEL * FROM dbc.AllSpaceV WHERE DatabaseName = 'public' AND TableName IN ('t', 'all') AND CurrentPerm > 0;\n.QUIT ACTIVITYCOUNT", 2),
])
def test_exit_codes(job, bteq, script, code):
    job.sql("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)")
    assert PASSWORD not in bteq(script + "\n").finish(code).out


@pytest.mark.parametrize("script, kept", [
    ("INS t (2); INS t (1);\nINS t (3);", [1, 3]),
    ("BT;\nINS t (2);\nINS t (1);\nINS t (3);\nET;", [1, 3]),
    ("BT;\nINS t (2);\nBT;\nINS t (3);\nET;\nROLLBACK;", [1]),
    ("BT;\nINS t (2);\nSELECT 'never closed;\n';\nSELEC;\nET;", [1]),
    ("BT; INS t (2); ET; BT; INS t (3); INS t (1); ET;", [1, 2]),
    ("REPLACE MACRO m AS (INS t (2); INS t (1););\nEXEC m;", [1]),
    (".SET SESSION TRANSACTION ANSI\nINS t (2);\nINS t (1);\nINS t (3);\nCOMMIT;\nINS t (4);\nROLLBACK;\nINS t (5);", [1, 2, 3]),
])
def test_an_error_undoes_what_teradata_would(job, bteq, script, kept):
    job.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    bteq(script + "\n").finish(8)
    assert ids(job) == kept


def test_a_transaction_that_is_left_open_is_rolled_back_with_a_warning(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    bteq("BT;\nINS t (1);\n.QUIT\n").finish().says("a transaction was still open")
    assert ids(job) == []


@pytest.mark.parametrize("ending, message", [
    (".NOSUCH", "standard input:3: the command NOSUCH is not supported"),
    ("DELETE FROM t", "no semicolon"),
    (".IF ERRORCOD = 0 THEN .QUIT", "a status value is expected"),
    (".IF ERRORCODE = 0 THEN\n.QUIT 1", "no ENDIF"),
    (".RUN FILE = absent", "absent"),
    (".GOTO x\n.LABEL x\nSELECT HASHROW(1);", "standard input:5:"),
])
def test_what_is_refused_stops_the_script_before_its_first_statement(job, bteq, ending, message):
    bteq(f"CREATE TABLE t (id INTEGER);\n{ending}\n").finish(8).says(message)
    assert not job.tables()


def test_the_session_outlives_requests_imports_and_commands(job, bteq):
    job.sql("CREATE SCHEMA shop; CREATE TABLE shop.t (id int); CREATE TABLE t (id int)")
    job.write("in.txt", "1\n2\n3\n")
    bteq("""DATABASE shop;
CREATE VOLATILE TABLE v (id INTEGER) ON COMMIT PRESERVE ROWS;
.IMPORT VARTEXT FILE = in.txt
.REPEAT *
USING (a VARCHAR(9)) INS t (:a);
.IMPORT VARTEXT FILE = in.txt, SKIP = 1
.REPEAT *
USING (a VARCHAR(9)) INS v (:a);
.OS true
INSERT INTO t SELECT id * 10 FROM v;
""").finish()
    assert (ids(job, "shop.t"), ids(job)) == ([1, 2, 3, 20, 30], [])


def test_a_script_runs_what_it_has_written_and_files_chain(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.write("first", "not this line\nINS t (1);\n.RUN FILE second\nINS t (99);\n")
    job.write("second", "INS t (2);\n")
    bteq(""".RUN FILE = first, SKIP = 1
.EXPORT REPORT FILE = made
SELECT 'INS t (' || TRIM(id + 2) || ');' (TITLE '') FROM t;
.EXPORT RESET
.RUN FILE = made
""").finish()
    assert ids(job) == [1, 2, 3, 4]


def test_a_file_loops_by_running_itself(job, bteq):
    job.sql("CREATE TABLE t AS SELECT 0 AS id")
    job.write("loop", "UPDATE t SET id = id + 1 WHERE id < 150;\n.IF ACTIVITYCOUNT > 0 THEN .RUN FILE = loop\n")
    bteq(".RUN FILE = loop\n").finish()
    assert ids(job) == [150]


def test_failures_go_to_standard_error_unless_errorout_says_otherwise(job):
    def run(script):
        return subprocess.run(["bteq", "-e", "UTF8", f" .SET WIDTH 99; {logon(job)} "], input=script, text=True, capture_output=True,
                              env=elsewhere(job), cwd=job.folder)
    done = run("DROP TABLE absent;\n")
    assert "*** Failure 3807" in done.stderr and "Failure" not in done.stdout and done.returncode == 8
    done = run(".SET ERROROUT STDOUT\nDROP TABLE absent;\n")
    assert "*** Failure 3807" in done.stdout and not done.stderr


def test_no_password_is_shown(job, bteq):
    run = bteq(f"/* .LOGON old/me,hunter2 */ SELECT 1 /* .LOGON old/me,hunter2 */;\n.OS true {PASSWORD}\n.LOGON 127.0.0.1:1/me,hunter2\n").finish(8)
    assert "hunter2" not in run.out and PASSWORD not in run.out
    assert "hunter2" not in bteq(".LOGON 127.0.0.1:1/me\nhunter2\nSELECT 1;\n").finish(8).out


def test_an_export_is_added_to_and_a_failed_query_adds_nothing(job, bteq):
    job.sql("CREATE TABLE t AS SELECT generate_series(0, 2) AS id")
    job.write("out", "before\n")
    bteq(""".EXPORT FILE = out
SELECT TRIM(id) (TITLE '') FROM t WHERE id > 0 ORDER BY 1;
SELECT 1 / (2 - id) FROM t;
.EXPORT REPORT FILE = empty
.EXPORT DATA FILE = records, LIMIT = 1
SELECT id FROM t WHERE id > 0 ORDER BY 1;
""").finish(8)
    assert (job.read("out"), job.read("empty"), job.read("records")) == (b"before\n1\n2\n", b"", b"\4\0\1\0\0\0\n")


def test_a_macro_prints_its_queries(job, bteq):
    bteq("REPLACE MACRO m (n INTEGER) AS (SELECT :n + 1 AS total;);\nEXEC m (41);\n").finish().says("One row found", " 42\n")


def test_using_gives_a_record_to_any_statement(job, bteq):
    job.sql("CREATE TABLE t (id int, body bytea, note text); CREATE TABLE audit (id int); INSERT INTO t VALUES (1)")
    job.write("body.bin", b"\0\1'\xff")
    job.write("in.txt", "it's \\ one\nbody.bin|1\n5\n6\n")
    bteq(""".IMPORT VARTEXT '|' FILE = in.txt
USING (note VARCHAR(20)) SELECT :note || '!';
USING (b BLOB(99) AS DEFERRED BY NAME, id VARCHAR(9)) UPDATE t SET body = :b WHERE id = :id;
.REPEAT *
USING (id VARCHAR(9)) INS t (id) VALUES (:id)
;INS audit (:id);
""").finish().says("it's \\ one!")
    assert (bytes(job.value("SELECT body FROM t WHERE id = 1")), ids(job), ids(job, "audit")) == (b"\0\1'\xff", [1, 5, 6], [5, 6])


@pytest.mark.parametrize("setting, kept", [("", [1, 3]), (".SET REPEATSTOP ON", [1]), (".SET MAXERROR 1", []), ("SET TIME ZONE 'UTC';", [1, 3])])
def test_a_bad_record_costs_what_the_settings_say(job, bteq, setting, kept):
    job.sql("CREATE TABLE t (id int PRIMARY KEY)")
    job.write("in.txt", "1\nx\n1\n2|surplus\n3\n")
    bteq(f"{setting}\n.IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INS t (:id);\n").finish(8).says("in.txt:2")
    assert ids(job) == kept


@pytest.mark.parametrize("index", ["PRIMARY INDEX (id)", "UNIQUE PRIMARY INDEX (id)"])
def test_an_identical_row_is_an_error_of_an_import(job, bteq, index):
    job.write("in.txt", "1|a\n2|b\n2|B\n3|c\n")
    script = ".IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9), v VARCHAR(9)) INS t (:id, :v);\n"
    bteq(f"CREATE SET TABLE t (id INTEGER, v VARCHAR(9)) {index};\nINS t (1, 'a');\n{script}.QUIT ERRORLEVEL * 10 + INSERTCOUNT\n").finish(82).says(
        "Accepted : 2,  Rejected : 2")
    bteq(script, "-u", "RejectExitCode=0").finish()
    assert job.sql("SELECT * FROM t ORDER BY id") == [(1, "a"), (2, "b"), (3, "c")]


def test_rejects_may_be_forgiven_and_are_in_the_report(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\nx\n")
    script = ".IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INS t (:id);\n"
    bteq(script, "-u", "RejectExitCode=0").finish()
    bteq(script, "--reject-exit-code", "3", "--report", "report.json").finish(3)
    assert json.loads(job.read("report.json"))["rows"]["rejected"] == 1
    bteq(script, "--dry-run").finish(4)
    assert ids(job) == [1, 1]


def test_an_import_into_a_missing_table_or_from_a_missing_file_is_survived(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n")
    bteq(""".IMPORT VARTEXT FILE = in.txt
.REPEAT *
USING (id VARCHAR(9)) INS absent (:id);
.IF ERRORCODE <> 3807 THEN .QUIT 1
.IMPORT VARTEXT FILE = absent
USING (id VARCHAR(9)) INS t (:id);
.IF ERRORCODE = 0 THEN .QUIT 2
.REPEAT *
USING (id VARCHAR(9)) INS t (:id);
.IF ERRORCODE = 0 THEN .QUIT 3
INS t (5);
""").finish(8)
    assert ids(job) == [5]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("start", ["", "DELETE FROM t;", "SET TIME ZONE 'UTC';"])
def test_an_interrupted_import_does_not_double_its_rows(job, bteq, start, stop):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 2500")
    job.write("in.txt", numbered(1, 3000))
    script = f"{start}\n.IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9), v VARCHAR(2000)) INS t (:id, :v);\n"
    run = bteq(script)
    job.at_gate()
    run.process.send_signal(stop)
    run.finish(12 if stop == signal.SIGTERM else -stop)
    job.open_gate()
    bteq(script).finish()
    job.assert_each_once(3000)
    assert job.tables() == {"t"}


def test_two_copies_run_at_once(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.gate()
    runs = [bteq("INS t (1);\n") for _ in range(2)]
    wait_until(lambda: len(job.server.admin("SELECT FROM pg_stat_activity WHERE query ~ '^INSERT' AND state = 'active'")) == 2)
    job.open_gate()
    for run in runs:
        run.finish()
    assert ids(job) == [1, 1]


def test_a_request_that_takes_too_long_ends_the_script_and_does_not_commit(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.gate()
    bteq(".SET EXITONDELAY ON MAXREQTIME 1 RC 9\nINS t (1);\n.QUIT 0\n").finish(9)
    job.open_gate()
    wait_until(lambda: not job.server.admin("SELECT FROM pg_stat_activity WHERE query ~ '^INSERT'"))
    assert ids(job) == []


def test_a_lost_session_ends_the_script(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    bteq("SELECT pg_terminate_backend(pg_backend_pid());\nINS t (1);\n.QUIT 0\n").finish(12).says("the session is lost")
    assert ids(job) == []


def test_on_a_terminal_it_prompts_and_survives_mistakes(job):
    keyboard, terminal = pty.openpty()
    run = job.start(command="bteq", stdin=terminal, environment=elsewhere(job))
    os.write(keyboard, f"{logon(job)}\n.NOSUCH\nSELECT 40\n + 2;\n".encode())
    wait_until(lambda: " 42\n" in run.out)
    os.write(keyboard, b".QUIT 3\n")
    run.finish(3).says("Enter your SQL request", "NOSUCH")
    for descriptor in (keyboard, terminal):
        os.close(descriptor)


def test_a_ddl_step_honours_a_transaction_across_groups(job):
    job.sql("CREATE TABLE t AS SELECT 1 AS id")
    job.script(ddl("BT;", "DELETE FROM t;", "ROLLBACK;"))
    job.run(code=12)
    job.script(ddl("BT;", "DELETE FROM t;"))
    job.run(code=8).says("never ended")
    job.script(ddl("BT;", "DELETE FROM t;", "DELETE FROM absent;", "ET;", "BT;", "INS t (2);", "ET;", attributes="ErrorList = '3807'"))
    job.run()
    assert ids(job) == [1, 2]


def test_the_nightly_example(job):
    shutil.copytree(Path(__file__).resolve().parents[2] / "examples/nightly", job.folder, dirs_exist_ok=True)
    job.output("bteq", given=job.read("setup.btq"))
    for day in ["2024-03-01", "2024-03-02", "2024-03-02"]:
        job.output("./night.sh", day)
    assert job.read("control.txt").count(b"\n") == 4 and job.read("control.txt") in job.read("README.md")
    assert job.texts("SELECT city, valid_from, valid_to FROM customer WHERE id < 3 ORDER BY id, 2") == [
        "(Leeds,2024-03-01,)", "(Hull,2024-03-01,2024-03-01)", "(Whitby,2024-03-02,)"]


def test_macros_and_procedures_are_renamed_and_shown(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    run = bteq("""CREATE MACRO m AS (INS t (1););
CREATE MACRO taken AS (DEL t;);
CREATE PROCEDURE p (IN n INTEGER) BEGIN INS t (:n); END;
RENAME MACRO m TO public.m2;
RENAME PROCEDURE public.p AS p2;
ALTER PROCEDURE p2 COMPILE;
EXEC m2;
CALL p2 (2);
SHOW PROCEDURE p2;
.IF ERRORLEVEL > 0 THEN .QUIT 1
CALL p (3);
.IF ERRORCODE <> 5495 THEN .QUIT 2
RENAME MACRO m2 TO taken;
.IF ERRORCODE <> 3805 THEN .QUIT 3
.QUIT 0
""").finish(0)
    assert ids(job) == [1, 2] and run.out.count("BEGIN INS t (:n); END;") == 2


def test_a_logon_may_have_blanks_around_its_slash(job):
    job.write("script", f".LOGON 127.0.0.1:{job.server.port}/dw / loader, {PASSWORD};\nCREATE TABLE t (id INTEGER);\n")
    with (job.folder / "script").open() as text:
        job.start(command="bteq", stdin=text, environment=elsewhere(job)).finish(0)
    assert job.tables() == {"t"}


def test_an_import_ends_with_the_transaction_that_it_is_in(job, bteq):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n2\nx\n4\n")
    bteq("BT;\n.IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INS t (:id);\n"
         ".IF ERRORCODE <> 0 THEN .QUIT ACTIVITYCOUNT + 20\nET;\n.QUIT 0\n").finish(20).says("has stored nothing")
    assert ids(job) == []


@pytest.mark.parametrize("undone", ["BT;\nDATABASE two;\nDEL absent;", "DATABASE two; DEL absent;"])
def test_an_import_goes_to_the_sessions_database_after_a_rollback(job, bteq, undone):
    job.sql("CREATE SCHEMA one; CREATE SCHEMA two; CREATE TABLE one.t (id int); CREATE TABLE two.t (id int)")
    job.write("in.txt", "2\n3\n")
    bteq(f"DATABASE one;\n{undone}\nINS t (1);\n.IMPORT VARTEXT FILE = in.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INS t (:id);\n").finish(8)
    assert (ids(job, "one.t"), ids(job, "two.t")) == ([1, 2, 3], [])


@pytest.mark.parametrize("start", [".RUN FILE = first\n", ".IF ERRORCODE <> 0 THEN .RUN FILE = quit\nSELECT HASHROW(1);\n"])
def test_what_stands_behind_a_conditional_run_is_refused_at_once(job, bteq, start):
    job.write("quit", ".QUIT 1\n")
    job.write("first", ".IF ERRORCODE <> 0 THEN .RUN FILE = quit\nSELECT HASHROW(1);\n")
    bteq(f"CREATE TABLE t (id INTEGER);\n{start}").finish(8).says("HASHROW")
    assert not job.tables()


def test_files_that_chain_inside_a_block_leave_the_block_open(job, bteq):
    job.write("first", ".RUN FILE = second\n")
    job.write("second", ".REMARK 'second'\n")
    bteq(".IF ERRORCODE = 0 THEN\n.RUN FILE = first\n.ENDIF\n.QUIT 3\n").finish(3)


def test_a_file_that_the_script_writes_anew_may_be_broken_at_first(job, bteq):
    job.write("made.sql", "SELECT 'cut")
    bteq(".OS echo '.QUIT 3' > made.sql\n.RUN FILE = made.sql\n").finish(3)


@pytest.mark.parametrize("kind", ["DATA", "INDICDATA"])
def test_a_script_reads_its_own_records_back(job, bteq, kind):
    job.sql("CREATE TABLE s (v varchar(9)); CREATE TABLE t (v varchar(9)); INSERT INTO s VALUES ('Zoë'), ('Ã©')")
    bteq(f".EXPORT {kind} FILE = out\nSEL v FROM s;\n.EXPORT RESET\n.IMPORT {kind} FILE = out\n.REPEAT *\nUSING (v VARCHAR(9)) INS t (:v);\n").finish()
    assert sorted(job.sql("TABLE t")) == [("Zoë",), ("Ã©",)]


def test_an_answer_that_cannot_be_printed_is_refused_with_its_line(job, bteq):
    run = bteq("SELECT 1;\nSELECT 1 (FORMAT 'G999D99');\n.QUIT 0\n").finish(8).says("standard input:3:1")
    assert "still open" not in run.out


@pytest.mark.parametrize("script", [".REMARK 'x'; .LOGON h/u,hunter2\n.NOSUCH", ".GOTO x\n.LOGON h/u,\nhunter2\n.LABEL x"])
def test_no_password_is_shown_from_an_odd_place(job, bteq, script):
    run = bteq(script + "\n").finish(8)
    assert "hunter2" not in run.out
