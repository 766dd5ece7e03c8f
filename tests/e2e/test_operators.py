"""OS Command, Schema Mapper, templates, the attributes that all operators share, and the examples."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import ddl, export, load, quote, reader, to_file, wait_until

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/operators"


def commands(*lines, attributes=""):
    return f"APPLY TO OPERATOR ($OS_COMMAND ATTR (OsCmd = [{', '.join(map(quote, lines))}], {attributes}));"


def private_log(job, run, name):
    return job.command("tlogview", "-j", run.id, "-f", name).out


def test_commands_run_in_order_and_failures_are_ignored_by_default(job):
    job.script(commands("echo one > log; echo $GREETING; cat", "exit 3", "yes | head -1 >> log"))
    job.run(environment={**job.environment, "GREETING": "hello"}).says("$OS_COMMAND: hello", "command 2 exited with code 3")
    assert job.read("log") == b"one\ny\n"


def test_a_failed_command_is_where_the_step_resumes(job):
    job.script(commands("echo one >> log", "test -e ready", "echo three >> log", attributes="IgnoreError = 'No'"))
    job.run(code=12).says("command 2 exited with code 1")
    job.write("ready", "")
    job.run()
    assert job.read("log") == b"one\nthree\n"


def test_an_interrupted_command_is_ended_and_reported(job):
    job.script(commands("test -e started || { sleep 600 & echo $! > child; touch started; wait; }"))
    run = job.start()
    wait_until((job.folder / "started").exists)
    job.command("twbkill", run.id)
    run.finish(12)
    status = Path(f"/proc/{int(job.read('child'))}/status")
    wait_until(lambda: not status.exists() or "zombie" in status.read_text())
    job.run().says("command 1 was interrupted")


def test_a_command_that_has_outlived_its_coordinator_is_waited_for(job):
    job.script(commands("echo start >> log; until test -e go; do sleep .02; done; echo end >> log"))
    run = job.start()
    wait_until((job.folder / "log").exists)
    run.process.kill()
    run.finish(-9)
    run = job.start()
    wait_until(lambda: "waiting for the interrupted command" in run.out)
    job.write("go", "")
    run.finish()
    assert job.read("log").split() == [b"start", b"end", b"start", b"end"]


def test_the_passwords_of_the_environment_and_of_odbc_are_masked(job):
    odbc = export("SELECT 1", "$ODBC", "ConnectString = 'Driver=SQLite3;Database=:memory:; Pwd = {ab}};cd}'")
    job.write("secrets", job.environment["PGPASSWORD"] + " ab};cd\n")
    job.script(commands("cat secrets"), f"{to_file()} {odbc};")
    job.run().says("$OS_COMMAND: *** ***\n")


def test_a_command_shows_no_password(job):
    password = job.environment["PGPASSWORD"]
    job.script(ddl("SELECT 1", attributes=f"UserPassword = '{password}'"),
               commands(f"echo {password}; cat /proc/$$/cmdline /proc/$$/environ > seen"))
    assert password not in job.run(environment={**job.environment, "COPY": password}).says("$OS_COMMAND: ***").out
    assert b"PGHOST" in job.read("seen") and password.encode() not in job.read("seen")


def test_the_schema_mapper_shows_the_records_asked_for(job):
    job.write("in.txt", "1|a\n2|é\\\n3|\n4|d\n")
    job.script(f"""DEFINE SCHEMA s (id VARCHAR(9), v VARCHAR(9)); APPLY TO OPERATOR ($SCHEMAP ATTR (PrivateLogName = 'map',
        StartRecord = 2, RecordCount = 2, DumpFieldsWithTrans = 'Y')) SELECT * FROM {reader()};""")
    shown = private_log(job, job.run(), "map")
    assert "Record 2\n  id = '2'\n  id: 32  |2|\n  v = 'é\\'\n  v: C3 A9 5C  |é\\|\nRecord 3\n" in shown
    assert "v = NULL" in shown and "Record 1" not in shown and "Record 4" not in shown


def test_a_template_of_the_users_own(job):
    (job.folder / "home/template").mkdir(parents=True)
    job.write("home/template/$CSV.txt", """DEFINE OPERATOR $CSV TYPE DATACONNECTOR CONSUMER SCHEMA *
        ATTRIBUTES (VARCHAR FileName = @CsvName, VARCHAR Format = 'Delimited', VARCHAR TextDelimiter = ',', VARCHAR QuotedData = @Unset);""")
    job.script(f"SET CsvName = 'x.csv'; APPLY TO OPERATOR ($csv) {export('SEL 1, 2')};")
    job.run()
    assert job.read("x.csv") == b"1,2\n"
    job.script(f"APPLY TO OPERATOR ($TSV) {export('SEL 1, 2')};")
    job.run(code=8).says("there is no template $TSV")
    job.script(f"APPLY TO OPERATOR ($FE_OUTMOD) {export('SEL 1, 2')};")
    job.run(code=8).says("the FASTEXPORT OUTMOD operator is not supported")


def test_schemas_from_an_operators_query_and_from_a_table_with_no_table_in_the_step(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("in.txt", "1|a\n")
    for schema in ["FROM SELECT OF OPERATOR e", "FROM TABLE 't'"]:
        job.script(f"""DEFINE OPERATOR e TYPE EXPORT SCHEMA s ATTR (SelectStmt = 'SEL * FROM t'); DEFINE SCHEMA s {schema};
            {to_file()} SELECT v, id + 1 AS next FROM {reader()};""")
        job.run()
        assert job.read("out.txt") == b"a|2\n"


def test_a_notify_program_gets_each_event(job):
    job.sql("CREATE TABLE t (id int)")
    job.write("notify", "#!/bin/sh\ncat >> events\n")
    (job.folder / "notify").chmod(0o755)
    notify = "NotifyMethod = 'Exit', NotifyLevel = 'High', NotifyString = 'say \"hi\"', NotifyExit = "
    job.load("1\nx\n", code=4, target=notify + "'./notify'")
    events = [json.loads(line) for line in job.read("events").splitlines()]
    assert [event["event"] for event in events] == ["start", "acquisition", "checkpoint", "application", "end"]
    assert [events[-1][key] for key in ["operator", "string", "read", "applied", "rejected", "status"]] == ["$LOAD", 'say "hi"', 2, 1, 1, 4]
    job.load("2\n", operator="$INSERTER", target=notify + "'libnotfyext.so'").says("note: the NotifyExit program did not take")


def test_log_sql_masks_passwords(job):
    job.script(ddl("CREATE TABLE logged (id int)", "ALTER ROLE nobody_at_all PASSWORD 'hunter2'",
                   attributes="LogSQL = 'Yes', PrivateLogName = 'own', ErrorList = '42704'"))
    logged = private_log(job, job.run(), "own")
    assert "SQL: CREATE TABLE logged (id int)" in logged and "ALTER ROLE" in logged and "hunter2" not in logged


def test_the_query_band_shows_in_an_exports_sessions(job):
    query = "SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()"
    job.script(f"""{to_file()} {export(query, attributes="QueryBandSessInfo = 'a=1;'")};""")
    job.run()
    assert job.read("out.txt") == b"a=1;\n"
    job.script(f"""{to_file()} {export(query, attributes="DataEncryption = 'On'")};""")
    job.run(code=12).says("SSL")


def test_own_tables_can_be_kept_and_used_again(job):
    job.sql("CREATE TABLE t (id int)")
    kept = "LogTable = 'log', WorkTable = 'work', DropLogTable = 'No', DropWorkTable = 'No', DropErrorTable = 'No'"
    for total in [1, 2]:
        job.load(f"{total}\n", operator="$UPDATE", target=kept)
        job.assert_each_once(total)
        assert job.tables() == {"t", "log", "work", "t_et", "t_uv"}
    job.load("3\n", operator="$UPDATE", target="LogTable = 'log', WorkTable = 'work'")
    assert job.tables() == {"t"}


@pytest.mark.parametrize("name, query, expected", [
    ("load", "SELECT count(*) FROM shop.stock", "(3)"),
    ("inserter", "SELECT count(*) FROM shop.stock", "(5)"),
    ("update", "SELECT string_agg(item || quantity, ' ' ORDER BY item) FROM shop.stock", '("bolt15 nut7 screw3")'),
    ("stream", "SELECT string_agg(item || quantity, ' ' ORDER BY item) FROM shop.stock", '("bolt15 nut7 screw3 washer0")'),
    ("deleter", "SELECT count(*) FROM shop.stock", "(2)"),
    ("copy", "SELECT (SELECT count(*) FROM shop.in_stock), (SELECT count(*) FROM shop.archive)", "(2,3)"),
    ("odbc", "SELECT quantity FROM shop.stock WHERE item = 'rivet'", "(12)"),
    ("export", "stock.csv", "bolt,10\nnut,7\nwasher,0\n"),
    ("selector", "report.txt", "3 items|17\n"),
    ("os_command", "archive/stock.txt", "bolt|10\nnut|7\nwasher|0\n"),
    ("schema_mapper", "console", "quantity = '7'"),
])
def test_example(job, name, query, expected):
    shutil.copytree(EXAMPLES, job.folder, dirs_exist_ok=True)
    for script in ["ddl", "load"] + [name] * (name != "load"):
        run = job.command("convoy", "run", "-o", "-f", f"{script}.tpt")
    if query == "console":
        run.says(expected)
    elif query.startswith("SELECT"):
        assert job.texts(query) == [expected]
    else:
        assert job.read(query).decode() == expected
