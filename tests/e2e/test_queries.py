"""Export, Selector and ODBC."""

import os
import re
import signal
import sqlite3
import subprocess

import pytest
from conftest import export, to_file, to_table, wait_until

ROWS = 30_000


def big_table(job, name="src", clause=""):
    """About five parts."""
    job.sql(f"CREATE TABLE {name} (id int, pad text) {clause}")
    if clause:
        job.sql(f"""CREATE TABLE {name}1 PARTITION OF {name} FOR VALUES FROM (0) TO (10000);
                    CREATE TABLE {name}2 PARTITION OF {name} DEFAULT""")
    job.sql(f"INSERT INTO {name} SELECT g, lpad(g::text, 500) FROM generate_series(1, {ROWS}) g; ANALYZE {name}")


def gated_filter(job, at):
    job.sql(f"""CREATE SCHEMA rig; CREATE TABLE rig.gate AS SELECT 1;
        CREATE FUNCTION passes(id int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
          WHILE id = {at} AND pg_relation_size('rig.gate') > 0 LOOP PERFORM pg_sleep(.02); END LOOP; RETURN true; END $$""")


def open_filter(job):
    job.sql("TRUNCATE rig.gate")


def ids(job, name="out.txt"):
    return [int(line.split(b"|")[0]) for line in job.read(name).splitlines()]


def parts(job, run):
    return int(re.search(r"read in (\d+) parts", job.command("tlogview", "-j", run.id, "-f", "*").out)[1])


@pytest.mark.parametrize("query, expected, is_divided", [
    ("SEL id, pad FROM src", range(1, ROWS + 1), True),
    ("SELECT s.id FROM SRC s WHERE id MOD 2 = 0 OR id = 1", [1, *range(2, ROWS + 1, 2)], True),
    ("SELECT id FROM src ORDER BY id DESC", range(ROWS, 0, -1), False),
    ("SELECT count(*) FROM src", [ROWS], False),
    ("SELECT DISTINCT id / 100000 FROM src", [0], False),
    ("SELECT row_number() OVER () FROM src", range(1, ROWS + 1), False),
    ("SEL TOP 3 id FROM src", [1, 2, 3], False),
    ("SELECT id FROM src WHERE id > (SELECT max(id) - 2 FROM src)", [ROWS - 1, ROWS], False),
    ("SELECT id FROM v", range(1, ROWS + 1), False),
])
def test_only_a_table_scan_is_divided_and_the_order_is_kept(job, query, expected, is_divided):
    big_table(job)
    job.sql("CREATE VIEW v AS SELECT * FROM src")
    job.script(f"""{to_file()} {export(query, '$EXPORT[3]', "TraceLevel = 'All'")};""")
    run = job.run()
    assert ids(job) == list(expected)
    assert run.totals("Rows Exported") == (len(expected),)
    assert (parts(job, run) > 1) == is_divided


def test_partitions_are_divided_too(job):
    big_table(job, clause="PARTITION BY RANGE (id)")
    job.script(f"""{to_file()} {export('SELECT * FROM src', '$EXPORT[2]', "TraceLevel = 'All'")};""")
    assert parts(job, job.run()) > 1
    assert sorted(ids(job)) == list(range(1, ROWS + 1))


def test_all_sessions_see_one_moment(job):
    big_table(job)
    gated_filter(job, 2)
    job.script(f"{to_file()} {export('SELECT id FROM src WHERE passes(id)', attributes='MaxSessions = 2')};")
    run = job.start()
    job.at_gate()
    job.sql(f"DELETE FROM src WHERE id > {ROWS - 50}; UPDATE src SET id = -id WHERE id % 7 = 0")
    open_filter(job)
    run.finish()
    assert ids(job) == list(range(1, ROWS + 1))


def test_several_selects_out_limit_and_report_mode(job):
    job.sql("CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 9) g")
    job.script(f"{to_file()} {export('SEL id FROM t WHERE id < 3; SEL id FROM t ORDER BY 1 DESC', '$EXPORT[2]', 'OutLimit = 2')};")
    job.run()
    assert ids(job) == [1, 2, 9, 8]
    report = export("SEL 7, DATE '2024-02-29'", "$SELECTOR(s)", "ReportModeOn = 'Y'")
    job.script(f"DEFINE SCHEMA s (n VARCHAR(9), d VARCHAR(10)); {to_file()} {report};")
    job.run()
    assert job.read("out.txt") == b"7|2024-02-29\n"
    job.script(f"DEFINE SCHEMA s (n INTEGER, d VARCHAR(10)); {to_file()} {report};")
    job.run(code=8).says("in report mode column n must be VARCHAR")
    job.script(f"DEFINE SCHEMA s (n INTEGER); {to_file()} {export('SEL 1, 2', '$EXPORT(s)')};")
    job.run(code=12).says("yields 2 columns and the schema has 1")


def test_values_cross_between_databases_unchanged(job):
    columns = "(a int8, b numeric, c float8, d text, e bytea, f timestamptz, g interval, h jsonb, i int[], j char(4), k bool, l date)"
    job.sql(f"""CREATE TABLE src {columns}; INSERT INTO src VALUES
        (-9223372036854775808, 1e-30, 0.1::float8 + 0.2, E'tab\\t\\\\N "é"\\r\\n', '\\x00ff', '2024-03-10 02:30:00.000001+05:30',
         '-1 day +02:00', '{{"a": [1, null]}}', '{{1,NULL}}', 'ab', true, '0044-03-15 BC'),
        (NULL, 'NaN', '-Infinity', '', '', 'infinity', '1 year -2 mons', 'null', '{{}}', '', NULL, NULL);
        ALTER DATABASE dw SET DateStyle = 'SQL, DMY'""")
    job.other_database(f"CREATE TABLE t {columns}")
    job.script(f"APPLY $INSERT 't' TO OPERATOR ($LOAD ATTR (TdpId = 'dbname=other')) {export('SEL * FROM src')};")
    job.run()
    text = "SET DateStyle = ISO; SELECT r::text FROM {} r ORDER BY a"
    assert job.sql(text.format("t"), database="other") == job.sql(text.format("src"))


@pytest.mark.parametrize("dialect, stored", [("Teradata", "x  "), ("PostgreSQL", "x")])
def test_padding_on_the_way_to_a_varchar(job, dialect, stored):
    job.sql("CREATE TABLE t (v varchar(9), c char(3), k varchar(9) UNIQUE)")
    job.script(f"""{to_table('INS t (:a, :a, :a)')} {export("SEL 'x'::char(3) AS a")};""")
    job.run("-u", f"SQLDialect = '{dialect}'")
    assert job.sql("SELECT v, c::varchar, k FROM t") == [(stored, "x", "x")]


@pytest.mark.parametrize("victim", ["worker", "coordinator", "source session"])
def test_a_copy_starts_over_and_shows_nothing_until_it_is_whole(job, victim):
    big_table(job)
    job.sql("CREATE TABLE t (LIKE src)")
    gated_filter(job, ROWS - 5)
    job.script(f"{to_table('INS t (:id, :pad)', '$INSERTER[2]')} {export('SELECT * FROM src WHERE passes(id)')};")
    run = job.start("-z", "1")
    job.at_gate()
    job.command("twbcmd", run.id, "JOB", "CHECKPOINT")
    assert job.value("SELECT count(*) FROM t") == 0
    # The second reading finds other pages.
    job.sql("UPDATE src SET pad = 'moved' WHERE id < 5000")
    if victim == "source session":
        wait_until(lambda: job.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    else:
        os.kill(run.workers()[0] if victim == "worker" else run.process.pid, signal.SIGKILL)
    if victim == "coordinator":
        run.finish(-signal.SIGKILL)
        run = job.start("-z", "1")
    wait_until(lambda: "restart" in run.out or victim == "coordinator")
    open_filter(job)
    run.finish()
    job.assert_each_once(ROWS)
    assert job.value("SELECT count(*) FROM t WHERE pad = 'moved'") == 4999


def test_a_stream_goes_on_from_its_spool_though_the_source_has_changed(job):
    job.sql("CREATE TABLE src AS SELECT g AS id FROM generate_series(1, 12000) g; CREATE TABLE t (id int)")
    job.gate("NEW.id = 11000")
    job.script(f"{to_table('INS t (:id)', '$STREAM')} {export('SELECT id FROM src ORDER BY id')};")
    run = job.start("night")
    job.at_gate()
    run.process.kill()
    job.open_gate()
    assert job.value("SELECT count(*) FROM t") == 10000
    job.sql("TRUNCATE src")
    assert job.run("night").totals("Rows Exported", "Rows Applied") == (12000, 12000)
    job.assert_each_once(12000)
    assert not list((job.folder / "home/checkpoints").glob("*.scratch"))


def test_an_export_that_fails_leaves_the_old_file_and_nothing_else(job):
    big_table(job)
    job.write("out.txt", "yesterday\n")
    job.script(f"{to_file()} {export(f'SELECT id, pad, 1 / ({ROWS} - id) FROM src')};")
    job.run(code=12).says("division by zero", "out.txt is as it was")
    job.script(f"{to_file()} {export('SELECT * FROM src')};")
    full = subprocess.run(["sh", "-c", "trap '' XFSZ; ulimit -f 4000; exec tbuild -f job.tpt"], cwd=job.folder,
                          env=job.environment, capture_output=True, text=True)
    assert full.returncode == 12 and "File too large" in full.stdout, full.stdout
    assert job.read("out.txt") == b"yesterday\n"
    assert not list(job.folder.glob(".*"))


def test_giving_up_a_killed_export_removes_what_it_has_written(job):
    gated_filter(job, 1)
    job.script(f"{to_file()} {export('SELECT 1 WHERE passes(1)')};")
    run = job.start("night")
    job.at_gate()
    run.process.kill()
    run.finish(-signal.SIGKILL)
    assert list(job.folder.glob(".convoy*"))
    job.command("twbrmcp", "night")
    assert not list(job.folder.glob(".convoy*"))


def test_odbc_reads_sqlite(job):
    with sqlite3.connect(job.folder / "s.db") as source:
        source.execute("CREATE TABLE s (id bigint, v text, b blob)")
        source.executemany("INSERT INTO s VALUES (?, ?, ?)",
                           [(2**40, "é\t" * 40_000, bytes(range(256)) * 300), (2, None, None), (3, "", b"\0"), ("x", "bad", None)])
    job.sql("CREATE TABLE t (id bigint, v text, b bytea)")
    logon = f"ConnectString = 'Driver=SQLite3;Database={job.folder}/s.db;PWD=hunter2'"
    job.script(f"{to_table('INS t (:id, :v, :b)')} {export('SELECT * FROM s', '$ODBC', logon)};")
    job.run(code=4).says('$ODBC:4: field id: "x" is not a valid bigint')
    assert [(n, v, b and bytes(b)) for n, v, b in job.sql("SELECT * FROM t ORDER BY id")] == [
        (2, None, None), (3, "", b"\0"), (2**40, "é\t" * 40_000, bytes(range(256)) * 300)]

    cut = export("SELECT v FROM s WHERE id = 'x'", "$ODBC(s)", logon + ", TruncateData = 'Yes'")
    job.script(f"DEFINE SCHEMA s (v VARCHAR(2)); {to_file()} {cut};")
    job.run()
    assert job.read("out.txt") == b"ba\n"
    job.script(f"{to_file()} {export('SELECT * FROM absent', '$ODBC', logon)};")
    assert "hunter2" not in job.run(code=12).says("ODBC error", "no such table").out


@pytest.mark.parametrize("driver", ["PostgreSQL Unicode", "PostgreSQL ANSI"])
def test_odbc_reads_postgresql_through_a_data_source(job, driver):
    columns = "(id int8, n numeric(20,4), f float8, v text, d date, s timestamp, b bool, x bytea)"
    job.sql(f"""CREATE TABLE src {columns}; CREATE TABLE t {columns}; INSERT INTO src
        SELECT g, 1234567890123456.7891, 0.1::float8 + 0.2, 'é€😀' || repeat('x', g * 10), '2024-02-29', '2024-02-29 01:02:03.000456', g % 2 = 0, '\\x00ff'
        FROM generate_series(1, 2500) g""")
    environment = job.environment
    job.write("odbc.ini", f"[shop]\nDriver={driver}\nServername={environment['PGHOST']}\nPort={environment['PGPORT']}\n"
                          f"Database={environment['PGDATABASE']}\n")
    logon = f"DSNName = 'shop', UserName = '{environment['PGUSER']}', UserPassword = '{environment['PGPASSWORD']}'"
    job.script(f"APPLY $INSERT 't' TO OPERATOR ($LOAD) {export('SELECT * FROM src', '$ODBC', logon)};")
    job.run(environment={**environment, "ODBCINI": str(job.folder / "odbc.ini")})
    assert job.value("SELECT count(*) FROM (TABLE src INTERSECT TABLE t) same") == 2500


def test_out_limit_changes_no_value(job):
    job.script(f"""{to_file()} {export("SEL 'head'; SEL 12345678901234567890.12; SELECT 1.5::float8; SEL 4", attributes="OutLimit = 3")};""")
    job.run()
    assert job.read("out.txt") == b"head\n12345678901234567890.12\n1.5\n"


def test_an_integer_goes_into_a_date_column_as_teradatas_date_and_text_is_padded(job):
    job.sql("CREATE TABLE t (d date)")
    job.script(f"""DEFINE SCHEMA s (n INTEGER); {to_table('INS t (:n)')},
        APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out.txt', Format = 'Text')) {export('VALUES (1240229), (-8769)', '$EXPORT(s)')};""")
    job.run()
    assert job.texts("TABLE t") == ["(2024-02-29)", "(1899-12-31)"]
    assert job.read("out.txt") == b"1240229    \n-8769      \n"


def test_spooled_queries_share_their_snapshot(job):
    job.sql("CREATE TABLE src AS SELECT 1 AS id; CREATE TABLE t (id int)")
    gated_filter(job, 1)
    job.script(f"{to_table('INS t (:id)', '$STREAM')} {export('SELECT id FROM src WHERE passes(id)')} UNION ALL {export('SELECT id FROM src')};")
    run = job.start()
    job.at_gate()
    job.sql("INSERT INTO src VALUES (2)")
    open_filter(job)
    run.finish()
    assert job.texts("TABLE t") == ["(1)", "(1)"]


def odbc_logon(job):
    return "ConnectString = 'Driver=PostgreSQL Unicode;Servername={PGHOST};Port={PGPORT};Database=dw;UID=loader;Pwd={PGPASSWORD}'".format(**job.environment)


def test_odbc_keeps_a_select_lists_names_and_reads_every_result(job):
    job.sql("CREATE TABLE t (a int, b int)")
    query = export("SELECT 1, 2; SELECT 3, 4", "$ODBC(s)", odbc_logon(job)).replace("*", "b, a", 1)
    job.script(f"DEFINE SCHEMA s (a INTEGER, b INTEGER); {to_table('INS t (:a, :b)', '$INSERTER(s)')} {query};")
    job.run()
    assert job.texts("TABLE t") == ["(1,2)", "(3,4)"]


def test_odbc_starts_over_when_its_session_is_lost(job):
    gated_filter(job, 1)
    job.script(f"DEFINE SCHEMA s (a INTEGER); {to_file()} {export('SELECT 7 WHERE passes(1)', '$ODBC(s)', odbc_logon(job))};")
    run = job.start()
    job.at_gate()
    wait_until(lambda: job.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    open_filter(job)
    run.finish().says("restart 1")
    assert ids(job) == [7]


def test_a_job_can_be_stopped_while_an_odbc_driver_waits(job):
    job.sql("CREATE TABLE src (id int)")
    job.script(f"{to_file()} {export('SELECT * FROM src', '$ODBC', odbc_logon(job))};")
    with job.server.connect() as holder:
        holder.cursor().execute("BEGIN; LOCK src")
        run = job.start()
        wait_until(lambda: job.sql("SELECT FROM pg_locks WHERE NOT granted"))
        job.command("twbkill", run.id)
        run.finish(12)


def test_the_widths_of_an_interval_and_of_adjusted_text(job):
    schema = "DEFINE SCHEMA s ADJUST UNICODE (i INTERVAL DAY TO SECOND(3), c CHAR(2));"
    query = export("SELECT interval '1 day 02:03:04.5', 'a'", "$EXPORT(s)")
    for start, padding in [("", 1), ("USING CHARACTER SET UTF8", 5)]:
        job.script(f"{schema} APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out', Format = 'Unformatted')) {query};", start=start)
        job.run()
        assert job.read("out") == b"  1 02:03:04.500a" + b" " * padding


def test_bytes_that_are_not_text_cost_their_row_also_through_a_spool(job):
    job.sql("CREATE TABLE t (v text)")
    query = export("SELECT 'good' UNION ALL SELECT CAST(x'ff' AS text)", "$ODBC(s)", "ConnectString = 'Driver=SQLite3;Database=:memory:'")
    job.script(f"DEFINE SCHEMA s (v VARCHAR(9)); {to_table('INS t (:v)', '$STREAM')} {query};")
    assert job.run(code=4).totals("Rows Applied", "Rows in Error Table") == (1, 1)


def test_a_spool_is_used_to_its_end_though_the_targets_now_share_a_logon(job):
    big_table(job)
    job.sql("CREATE TABLE t (LIKE src); CREATE TABLE u (LIKE src)")
    job.gate("NEW.id = 10")
    second = to_table("INS u (:id, :pad)", "$INSERTER", "ConnectString = @more")
    job.script(f"{to_table('INS t (:id, :pad)', '$INSERTER', 'MaxSessions = 1')}, {second} {export('SELECT * FROM src')};")
    run = job.start("-u", "more = 'keepalives_idle=77'", "night")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 0 < job.value("SELECT count(*) FROM u") < ROWS
    job.run("night")
    job.assert_each_once(ROWS)
    job.assert_each_once(ROWS, "u")
