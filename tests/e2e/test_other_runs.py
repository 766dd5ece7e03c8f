"""A dead run, and what happens to its tables and its files before it is retried."""

import os
import re
import subprocess

import pytest
from conftest import ddl, export, load, numbered
from lib.rig import PASSWORD
from test_takeover import INSERTER, ROWS, assert_nothing_is_left, die_half_way, elsewhere, gated, give_up_as_told  # noqa: F401

OF_THE_DAY = INSERTER.replace("'in.txt'", "@File")


@pytest.fixture
def monday(job):
    """Its job has loaded its file, and failed in the last step."""
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("mon.txt", "1|mon\n")
    job.script(ddl("DEL t"), OF_THE_DAY, ddl("ANALYZE t", "INS final SELECT * FROM t"))
    job.run("-u", "File='mon.txt'", "night", code=12)
    job.sql("CREATE TABLE final (id int, v text)")
    return job


@pytest.mark.parametrize("file, name", [("tue.txt", "other"), ("mon.txt", "other"), ("tue.txt", "night")])
def test_a_job_whose_file_has_not_come_finishes_no_other_run(monday, file, name):
    elsewhere(monday).run("-u", f"File='{file}'", name, code=12).says(file)
    assert monday.sql("TABLE final") == []


def test_nor_does_it_on_the_same_machine(monday):
    monday.run("-u", "File='tue.txt'", "night", code=12).says("other files than it now names", "tue.txt")
    monday.run("-u", "File='mon.txt'", "night")
    assert monday.sql("TABLE final") == [(1, "mon")]


def test_a_late_writer_of_a_named_pipe_is_waited_for(monday):
    other = elsewhere(monday)
    os.mkfifo(other.folder / "mon.txt")
    with subprocess.Popen("sleep 4; echo '2|tue' > mon.txt", shell=True, cwd=other.folder):
        other.run("-u", "File='mon.txt'", "other")
    assert monday.sql("TABLE final") == [(2, "tue")]


def test_a_retry_does_not_publish_the_rows_of_a_later_run(monday):
    other = elsewhere(monday, "mon.txt")
    other.write("tue.txt", "2|tue\n")
    other.run("-u", "File='tue.txt'", "tuesday")
    run = other.run("-u", "File='mon.txt'", "again", code=12).says("0 of them are still there", "another job has written to")
    other.command(*["convoy", "job", re.search(r"run-\w+", run.out)[0], "abandon"])
    other.run("-u", "File='mon.txt'", "again")
    assert monday.sql("SELECT v FROM final ORDER BY id") == [("mon",), ("tue",)]


def test_a_half_done_run_that_a_later_one_has_wiped_starts_from_the_top(gated):
    gated.script(ddl("DEL t"), load("$LOAD", target="MaxSessions = 1"))
    die_half_way(gated, "monday")
    other = elsewhere(gated)
    other.write("in.txt", "0|a\n")
    other.run("tuesday")
    elsewhere(gated, "in.txt").run("again")
    gated.assert_each_once(ROWS)


def test_the_retry_of_a_duplicate_that_was_turned_away_starts_from_the_top(gated):
    gated.script(ddl("DEL t"), INSERTER)
    run = gated.start("first")
    gated.at_gate()
    elsewhere(gated, "in.txt").run("second", code=12).says("already loading this same input")
    gated.open_gate()
    run.finish()
    elsewhere(gated, "in.txt").run("third")
    gated.assert_each_once(ROWS)


def test_several_runs_of_one_script_are_retried_at_once(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.script(OF_THE_DAY, ddl("INS log (1)"))
    for n in range(1, 5):
        job.write(f"{n}.txt", f"{n}|a\n")
        job.run("-u", f"File='{n}.txt'", f"try{n}", code=12)
    job.sql("CREATE TABLE log (n int)")
    runs = [elsewhere(job, f"{n}.txt").start("-u", f"File='{n}.txt'", f"again{n}") for n in range(1, 5)]
    for run in runs:
        run.finish()
    job.assert_each_once(4)
    assert_nothing_is_left(job, "log")


def test_an_empty_file_does_not_hide_a_retry(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE TABLE log (n int)")
    job.write("in.txt", "")
    job.script(ddl("INS log (1)"), INSERTER, ddl("DEL later"))
    job.run("try1", code=12)
    job.sql("CREATE TABLE later (n int)")
    elsewhere(job, "in.txt").run("try2")
    assert job.sql("TABLE log") == [(1,)]


def test_finishing_one_step_by_hand_keeps_the_others_from_being_repeated(gated):
    gated.sql("CREATE TABLE u (id int, v text)")
    steps = [load("$INSERTER", table="u"), INSERTER]
    gated.script(*steps)
    die_half_way(gated, "night")
    gated.script(INSERTER)
    elsewhere(gated, "in.txt").run("by_hand").says("Taking over")
    gated.script(*steps)
    for machine in [elsewhere(gated, "in.txt"), gated]:
        machine.run("night", code=12).says("has already loaded the rows of in.txt into u")
    gated.assert_each_once(ROWS)
    gated.assert_each_once(ROWS, "u")


def test_a_dropped_log_table_does_not_hide_its_rows(gated):
    step = load("$INSERTER", target="MaxSessions = 1, LogTable = 'ledger'")
    gated.script(ddl("INS log (1)"), step)
    committed = die_half_way(gated, "try1")
    gated.script(ddl("INS log (2)", "DROP TABLE ledger"), step)
    elsewhere(gated, "in.txt").run("try2", code=12).says("may have left rows in t, and its ledger is gone")
    assert gated.value("SELECT count(*) FROM t") == committed


@pytest.mark.parametrize("rows", ["copied", "dropped"])
def test_a_table_that_is_made_anew_may_still_have_the_rows(gated, rows):
    committed = die_half_way(gated, "try1")
    gated.sql(f"CREATE TABLE copy AS SELECT * FROM t WHERE {rows == 'copied'}; DROP TABLE t; ALTER TABLE copy RENAME TO t")
    other = elsewhere(gated, "in.txt")
    if rows == "copied":
        run = other.run("try2", code=12).says(f"has left {committed:,} rows in t, which has since been made anew")
        gated.sql("DELETE FROM t")
        give_up_as_told(other, run)
    other.run("try2")
    gated.assert_each_once(ROWS)


def test_a_parent_sees_the_dead_run_of_its_partition(gated):
    committed = die_half_way(gated, "try1")
    gated.sql("CREATE TABLE parent (LIKE t) PARTITION BY RANGE (id); ALTER TABLE parent ATTACH PARTITION t DEFAULT")
    elsewhere(gated, "in.txt").convoy("load", "in.txt", "parent", "--header", "no", code=12).says(f"has left {committed:,} rows in parent")


def test_a_job_with_fewer_files_does_not_use_a_run_up(gated):
    gated.script(INSERTER.replace("in.txt", "in*.txt"))
    gated.write("in2.txt", f"{ROWS + 1}|a\n")
    die_half_way(gated, "try1")
    elsewhere(gated, "in.txt").run("part", code=12).says("from other input")
    elsewhere(gated, "in.txt", "in2.txt").run("try2")
    gated.assert_each_once(ROWS + 1)


def test_a_finished_query_is_not_loaded_again_by_a_fixed_job(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE TABLE source AS SELECT 1 AS id, 'a'::text AS v; CREATE TABLE log (n int)")
    step = f"APPLY ('INS t (:id, :v)') TO OPERATOR ($INSERTER) {export('SELECT * FROM source')};"
    job.script(step, ddl("INS lag (1)"))
    job.run("try1", code=12)
    job.script(step, ddl("INS log (1)"))
    elsewhere(job).run("try2", code=12).says("has already loaded the rows of this query into t")
    job.assert_each_once(1)


def test_a_dead_stream_is_no_obstacle_in_an_emptied_table(gated):
    gated.script(ddl("DEL t"), load("$STREAM", target="MaxSessions = 1"))
    die_half_way(gated, "monday")
    other = elsewhere(gated)
    other.write("in.txt", "1|a\n")
    other.run("tuesday")
    gated.assert_each_once(1)


def test_missing_rows_may_be_accepted_in_a_table_that_has_no_others(gated):
    die_half_way(gated, "night")
    gated.sql("DELETE FROM t WHERE id <= 9")
    gated.run("night", code=12).says("--accept-missing-rows")
    gated.run("night", "--accept-missing-rows")
    assert gated.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(ROWS - 9, ROWS - 9)]


@pytest.fixture
def feeder(gated):
    gated.server.admin(f"DROP ROLE IF EXISTS feeder; CREATE ROLE feeder LOGIN PASSWORD '{PASSWORD}'; GRANT INSERT ON t TO feeder")
    gated.server.admin("GRANT USAGE ON SCHEMA rig TO feeder; GRANT SELECT ON rig.gate TO feeder")
    return gated


@pytest.mark.parametrize("refill", [False, True])
def test_a_role_that_may_not_read_notices_a_truncated_table(feeder, refill):
    feeder.environment["PGUSER"] = "feeder"
    die_half_way(feeder, "night")
    feeder.sql("TRUNCATE t")
    if refill:
        feeder.sql("INSERT INTO t VALUES (-1)")
        feeder.run("night", code=12).says("it has since been emptied, altered or made anew")
    else:
        feeder.run("night").says("loaded again")
        feeder.assert_each_once(ROWS)


def test_a_job_with_one_role_for_ddl_and_another_for_loading_resumes(feeder):
    feeder.server.admin("GRANT CREATE ON SCHEMA public TO feeder; GRANT SELECT ON t TO feeder")
    feeder.script(ddl("INS log (1)"), load("$INSERTER", target=f"MaxSessions = 1, UserName = 'feeder', UserPassword = '{PASSWORD}'"))
    die_half_way(feeder, "try1")
    elsewhere(feeder, "in.txt").run("try2")
    feeder.assert_each_once(ROWS)
    assert feeder.sql("TABLE log") == [(1,)]


def test_a_run_is_given_up_through_a_uri_with_a_password(gated):
    die_half_way(gated, "night")
    uri = f"postgresql://loader:{PASSWORD}@127.0.0.1:{gated.server.port}/{gated.environment['PGDATABASE']}"
    elsewhere(gated).convoy("job", "night", "abandon", "--db", uri).says("Gave up 1")
    assert_nothing_is_left(gated, "log")
