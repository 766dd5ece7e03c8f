"""Running a job again after it has stopped."""

import shutil

import pytest
from conftest import ddl, load, numbered
from lib.rig import ROOT

ROWS = 14000
ONE_SESSION = "MaxSessions = 1"


@pytest.fixture
def half_done(job):
    """An Inserter job named night that has committed its first few splits."""
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, ROWS))
    job.script(load("$INSERTER", target=ONE_SESSION))
    run = job.start("night")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    job.committed = job.value("SELECT count(*) FROM t")
    assert 3000 <= job.committed < ROWS
    return job


def test_the_first_uncommitted_record_may_be_fixed(half_done):
    first = half_done.committed + 1
    half_done.write("in.txt", numbered(1, first - 1) + f"{first}|short\n" + numbered(first + 1, ROWS))
    half_done.script(load("$INSERTER[3]"))
    assert half_done.run("night").totals("Rows Applied") == (ROWS,)
    half_done.assert_each_once(ROWS)
    assert half_done.tables() == {"t"}


@pytest.mark.parametrize("change, named", [
    (lambda job: job.write("in.txt", numbered(1, ROWS).replace("2500|", "2499|")), "in.txt:2092: the input has changed"),
    (lambda job: job.write("in.txt", numbered(1, 100)), "in.txt:1: the input has changed"),
    (lambda job: job.script(load("$INSERTER", insert="INS t (:id, 'x')")), "the INSERT has changed"),
    (lambda job: job.script(load("$INSERTER", reader="SkipRows = 1")), "SkipRows has changed"),
    (lambda job: job.script(load("$INSERTER", target="LogTable = 'other'")), "the LogTable has changed"),
    (lambda job: job.sql("DROP TABLE t; CREATE TABLE t (id int, v text)"), "the table t has changed"),
    (lambda job: job.sql("DELETE FROM t WHERE id > 10"), "and 10 of them are still there"),
    (lambda job: job.sql(f"DROP TABLE {(job.tables() - {'t'}).pop()}"), "is gone"),
], ids=range(8))
def test_committed_work_that_no_longer_matches_is_refused(half_done, change, named):
    change(half_done)
    before = half_done.value("SELECT count(*) FROM t")
    run = half_done.run("night", code=12).says(named, "twbrmcp night")
    assert "To resume the job" not in run.out
    assert half_done.value("SELECT count(*) FROM t") == before


def test_a_run_that_is_given_up_is_not_taken_over(half_done):
    half_done.command("twbrmcp", "night").says("Gave up 1")
    half_done.run("night")
    assert half_done.value("SELECT count(*) FROM t") == half_done.committed + ROWS
    assert half_done.sql("SELECT FROM pg_largeobject_metadata") == []
    assert half_done.tables() == {"t"}


def test_a_step_left_half_done_by_n_is_not_loaded_twice(half_done):
    half_done.write("in.txt", numbered(1, ROWS) + "x|bad\n")
    half_done.run("-n", "night", code=12).says(f"left half done, with {half_done.committed} rows committed")
    half_done.write("in.txt", numbered(2, ROWS))
    half_done.run("night", code=12).says(f"has left {half_done.committed:,} rows in t")
    half_done.write("in.txt", numbered(1, ROWS))
    half_done.run("night").says("Taking over")
    assert not list((half_done.folder / "home/checkpoints").iterdir())
    half_done.assert_each_once(ROWS)


def test_finished_steps_and_groups_are_not_repeated(job):
    job.sql("CREATE SCHEMA s; CREATE TABLE s.log (n int); CREATE TABLE t (id int)")
    job.write("in.txt", "1\nx\n")
    job.script(load(), ddl("DATABASE s", "INS log (1)", "INS missing (2)", "INS log (3)"))
    job.run(code=12).says("has finished 2 of its 4 statement groups")
    job.script(load(), ddl("DATABASE s", "INS log (7)", "INS log (2)", "INS log (3)"))
    job.run(code=12).says("statement group 2 has changed")
    job.script(load(), ddl("DATABASE s", "INS log (1)", "INS log (2)", "INS log (3)"))
    assert job.run(code=4).totals("Rows Applied", "Rows in Error Table 1") == (1, 1)
    assert job.sql("TABLE s.log") == [(1,), (2,), (3,)] and job.sql("TABLE t") == [(1,)]
    assert not list((job.folder / "home/checkpoints").iterdir())


def test_tomorrows_file_is_not_passed_over(job):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n")
    job.script(load("$INSERTER"), ddl("DEL later"))
    job.run(code=12)
    job.sql("CREATE TABLE later (a int)")
    job.write("in.txt", "22\n")
    job.run(code=12).says("in.txt is new or has changed since step s1 finished")
    job.run("-s", "s2")
    assert job.sql("TABLE t") == [(1,)]


def test_n_goes_on_and_s_starts_later(job):
    job.sql("CREATE TABLE t (id int)")
    job.script(ddl("INS t (1)"), ddl("DEL missing"), ddl("INS t (3)"))
    job.run("-n", code=12).says("Job step s2 terminated (status 12)", "Job step s3 completed successfully")
    job.run("-s", "3")
    assert job.sql("TABLE t") == [(1,), (3,), (3,)]


def test_unnamed_jobs_with_other_targets_inherit_nothing(job):
    job.sql("CREATE TABLE log (n int); CREATE TABLE b (id int)")
    job.write("in.txt", "1\n")
    job.script(ddl("INS log (1)"), load().replace("$INSERT 't'", "$INSERT"))
    job.run("-u", "TargetTable='a'", code=12)
    job.run("-u", "TargetTable='b'")
    job.sql("CREATE TABLE a (id int)")
    job.run("-u", "TargetTable='a'")
    assert job.value("SELECT count(*) FROM log") == 2


def test_unnamed_ddl_jobs_are_told_apart_by_the_names_in_their_variables(job):
    job.sql("CREATE TABLE log (n int); CREATE TABLE b_old (id int)")
    job.script("APPLY ('INS log (1)'), ('DEL ' || @T || '_old') TO OPERATOR ($DDL);")
    job.run("-u", "T='a'", code=12).says("""To resume the job:  tbuild -f job.tpt -u "T='a'\"""")
    job.run("-u", "T='b'")
    assert job.value("SELECT count(*) FROM log") == 2


def test_fixing_a_missing_targets_name_in_the_script_resumes_the_job(job):
    job.sql("CREATE TABLE log (n int); CREATE TABLE b (id int)")
    job.write("in.txt", "x\n")
    job.script(ddl("INS log (1)"), load("$INSERTER", table="bb"))
    job.run(code=12)
    job.script(ddl("INS log (1)"), load("$INSERTER", table="b"))
    job.run(code=12).says("in.txt:1")
    job.write("in.txt", "1\n")
    job.run()
    assert job.sql("TABLE log") == job.sql("TABLE b") == [(1,)]
    assert not list((job.folder / "home/checkpoints").iterdir())


def test_fixing_it_in_a_variable_does_not_insert_an_earlier_step_again(job):
    job.sql("CREATE TABLE t (id int); CREATE TABLE b (id int)")
    job.write("in.txt", "1\n")
    job.script(load("$INSERTER"), load().replace("$INSERT 't'", "$INSERT"))
    job.run("-u", "LoadTargetTable='bb'", code=12)
    job.run("-u", "LoadTargetTable='b'").says("s1 was done by an earlier run")
    assert job.sql("TABLE t") == job.sql("TABLE b") == [(1,)]


def test_the_job_id_stays_that_of_the_first_run(job):
    job.script("APPLY 'CREATE TABLE t AS SELECT ''' || $JOBID || ''' AS id' TO OPERATOR ($DDL);",
               "APPLY 'INSERT INTO t SELECT ''' || $JOBID || ''' FROM later' TO OPERATOR ($DDL);")
    first = job.run(code=12).id
    job.sql("CREATE TABLE later AS SELECT 1")
    job.run()
    assert job.sql("TABLE t") == [(first,), (first,)]


def stage_then_stop(job, **options):
    """Stops a staged load while its rows are being applied."""
    job.script(load(insert="INS t (:id, LOWER(INITCAP(:v)))", reader="RecordErrorFileName = 'bad'", **options))
    run = job.start()
    job.at_gate()
    job.command("twbcmd", run.id, "JOB", "TERMINATE")
    run.finish(12).says("t is as it was")


@pytest.mark.parametrize("change", ["nothing", "file", "size", "crash"])
def test_staged_rows_are_reused_only_while_they_hold(job, change):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate()
    job.write("in.txt", "1|A\n2|LONG\nx|C\n")
    stage_then_stop(job, fields="id,v VARCHAR(3)")
    if change == "file":
        job.write("in.txt", "1|A\n2|B\nx|C\n")
    elif change == "crash":
        job.server.crash()
        job.server.start()
    run = job.start()
    job.at_gate()
    job.command("twbkill", run.id)
    assert ("t_ledger_work" in job.tables()) == (change != "crash")
    job.open_gate()
    job.script(load(insert="INS t (:id, LOWER(INITCAP(:v)))", reader="RecordErrorFileName = 'bad'", fields=f"id,v VARCHAR({9 if change == 'size' else 3})"))
    job.run(code=4)
    assert job.sql("TABLE t") == [(1, "a")] + {"file": [(2, "b")], "size": [(2, "long")]}.get(change, [])
    assert job.sql("SELECT sourceline FROM t_et") == [(3,)]
    assert job.tables() == {"t", "t_et"}


def test_pause_acq_gathers_the_rows_of_several_jobs(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    paused = dict(target="PauseAcq = 'Y'", reader="RecordErrorFileName = 'bad'")
    assert job.load("1|a\nx|b\nshort\n", code=4, **paused).says("the load is paused").totals("Rows Staged") == (1,)
    job.load("1|later\n2|b\n", code=4, **paused)
    assert job.sql("TABLE t") == []
    job.server.crash()
    job.server.start()
    job.load("3|c\n", code=12, insert="INS t (:id, INITCAP(:v))").says("staged for another table or other DML")
    job.script("APPLY $INSERT 't' TO OPERATOR ($LOAD);")
    assert job.run(code=4).totals("Rows Sent To RDBMS", "Rows Applied", "Rows in Error Table 1", "Rows in Error Table 2") == (4, 2, 1, 1)
    assert job.sql("TABLE t") == [(1, "a"), (2, "b")]
    assert job.read("bad") == b"short\n"
    assert job.tables() == {"t", "t_et", "t_uv"}


def test_giving_a_run_up_discards_its_paused_rows(job):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n")
    job.write("more.txt", "2\n")
    job.script(load(target="PauseAcq = 'Y'"), load(file="missing"))
    job.run("night", code=12)
    job.command("convoy", "job", "night", "abandon")
    job.script(load(target="PauseAcq = 'Y'"), load(file="more.txt"))
    job.run("night")
    assert job.sql("TABLE t") == [(1,), (2,)]


def test_what_format_1_stored_still_opens(job):
    """The folder holds the log, the state and the tables of a job that paused a load and then failed."""
    shutil.copytree(ROOT / "tests/stored/format-1", job.folder, dirs_exist_ok=True)
    job.command("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "database.sql")
    job.command("tlogview", "-l", "night-1.out").says("Job step clear completed successfully")
    job.script("APPLY $INSERT 't' TO OPERATOR ($LOAD);")
    job.run("-r", ".", "night", code=12).says("the unfinished run that began as night-1", "step first has done work")
    run = job.run(code=4)
    assert job.sql("TABLE t") == [(1, "a")]
    assert job.sql("SELECT sourceline, jobid FROM t_et") == [(2, "night-1"), (2, run.id)]
    assert job.sql("SELECT v, jobid FROM t_uv") == [("c", "night-1"), ("c", run.id)]


def test_a_type_that_is_altered_between_checkpoints_bends_no_value(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    job.gate("NEW.pad LIKE '%000100'")
    job.write("in.txt", numbered(1, 12_000))
    job.script(load(target="MaxSessions = 1"))
    run = job.start()
    job.checkpoint_at_gate(run, "PAUSE")
    job.sql("ALTER TABLE t ALTER id TYPE real")
    job.command("twbcmd", run.id, "JOB", "RESUME")
    run.finish(12).says("has been altered during the step")
    job.run()
    job.assert_each_once(12_000)


def test_thousands_of_files_resume_from_a_long_ledger_and_a_large_state(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 4100")
    folder = "f" * 200
    (job.folder / folder).mkdir()
    for number in range(1, 4501):
        job.write(f"{folder}/{number:05}.txt", f"{number}|x\n")
    job.script(load("$INSERTER", file=f"{folder}/*.txt", reader="VigilSortField = 'Name'", target=ONE_SESSION))
    run = job.start("night")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 4100 <= job.value("SELECT count(*) FROM t") < 4500
    assert job.value("SELECT max(length(lo_get(oid))) FROM pg_largeobject_metadata") > 1 << 20
    shutil.rmtree(job.folder / "home")
    assert job.run("night").says("Resuming").totals("Rows Applied") == (4500,)
    job.assert_each_once(4500)
