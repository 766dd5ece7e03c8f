"""Retries as a scheduler makes them: under another name, in another folder, with a new home."""

import gzip
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from conftest import Job, ddl, export, load, numbered, to_file
from lib.rig import PASSWORD, ROOT, wait_until

ROWS = 14000
INSERTER = load("$INSERTER", target="MaxSessions = 1")


def elsewhere(job, *files):
    """Another machine, with copies of the script and of these files."""
    other = Job(job.server, job.folder / f"machine{len(list(job.folder.glob('machine*')))}")
    other.folder.mkdir()
    other.runs = job.runs
    for name in ["job.tpt", *files]:
        if (job.folder / name).exists():
            shutil.copyfile(job.folder / name, other.folder / name)
    return other


def kill(job, run):
    run.process.kill()
    run.process.wait()
    wait_until(lambda: not job.server.admin("SELECT FROM pg_stat_activity WHERE application_name = 'convoy'"))


def die_half_way(job, *arguments, **options):
    run = job.start(*arguments, **options)
    job.checkpoint_at_gate(run, "PAUSE")
    kill(job, run)
    committed = job.value("SELECT count(*) FROM t WHERE id > 0")
    assert 0 < committed < ROWS
    return committed


def assert_nothing_is_left(job, *tables):
    assert job.tables() == {"t", *tables}
    assert job.sql("SELECT FROM pg_largeobject_metadata") == []


def give_up_as_told(job, run):
    job.command(*shlex.split(re.search(r"convoy job run-\w+ abandon --db .*", run.out)[0])).says("Gave up 1")


@pytest.fixture
def gated(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE TABLE log (n int)")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, ROWS))
    job.script(INSERTER)
    return job


@pytest.mark.parametrize("form", ["renamed", "compressed", "piped", "host"])
def test_the_same_content_is_finished_from_anywhere(gated, form):
    die_half_way(gated, "try1")
    other = elsewhere(gated)
    content = gated.read("in.txt")
    other.write("data", gzip.compress(content, 1) if form == "compressed" else content)
    other.script(INSERTER.replace("in.txt", "-" if form == "piped" else "data"))
    if form == "host":
        other.environment["PGHOST"] = str(gated.server.folder)
    with subprocess.Popen(["cat", "data"], cwd=other.folder, stdout=subprocess.PIPE) as cat:
        assert other.run("try2", stdin=cat.stdout).totals("Rows Applied") == (ROWS,)
    gated.assert_each_once(ROWS)
    assert_nothing_is_left(gated, "log")


def test_the_first_machine_starts_afresh_once_another_has_finished_its_run(gated):
    gated.script(ddl("INS log (1)"), INSERTER)
    die_half_way(gated, "night")
    elsewhere(gated, "in.txt").run("night")
    gated.write("in.txt", numbered(ROWS + 1, ROWS + 2))
    gated.run("night").says("finished or given up elsewhere")
    gated.assert_each_once(ROWS + 2)
    assert gated.sql("TABLE log") == [(1,), (1,)]


@pytest.mark.parametrize("where", ["load", "last step"])
def test_a_job_resumes_at_its_step(gated, where):
    gated.script(ddl("INS log (1)", "INS log (2)"), INSERTER, ddl("INS log (3)", "INS later (4)"))
    if where == "load":
        die_half_way(gated, "try1")
    else:
        gated.open_gate()
        gated.run("try1", code=12)
    gated.sql("CREATE TABLE later (n int)")
    elsewhere(gated, "in.txt").run("try2").says("Resuming the unfinished run that began as try1-1")
    gated.assert_each_once(ROWS)
    assert gated.sql("TABLE log") == [(1,), (2,), (3,)]
    assert_nothing_is_left(gated, "log", "later")


def test_a_fixed_script_is_known_by_its_input(gated):
    gated.open_gate()
    gated.script(ddl("INS log (1)"), INSERTER, ddl("INS lag (2)"))
    gated.run("try1", code=12)
    gated.script(ddl("INS log (1)"), INSERTER, ddl("INS log (2)"))
    elsewhere(gated, "in.txt").run("try2")
    gated.assert_each_once(ROWS)
    assert gated.sql("TABLE log") == [(1,), (2,)]


def test_a_step_is_taken_over_though_the_steps_before_it_differ(gated):
    gated.script(ddl("INS log (1)"), INSERTER)
    committed = die_half_way(gated, "try1")
    gated.script(ddl("INS log (2)"), INSERTER)
    run = elsewhere(gated, "in.txt").run("try2").says(f"which has committed {committed:,} rows of this input")
    assert run.totals("Rows Applied") == (ROWS,)
    gated.assert_each_once(ROWS)
    assert_nothing_is_left(gated, "log")


def test_a_finished_step_of_a_job_that_no_longer_fits_is_not_loaded_again(gated):
    gated.open_gate()
    gated.script(ddl("INS log (1)"), INSERTER, ddl("DEL missing"))
    gated.run("try1", code=12)
    gated.script(ddl("INS log (2)"), INSERTER)
    elsewhere(gated, "in.txt").run("try2", code=12).says("has already loaded the rows of in.txt into t")
    gated.assert_each_once(ROWS)


def test_tomorrows_job_does_not_inherit_todays_steps(gated):
    """Its file differs from today's in one byte in the middle."""
    gated.open_gate()
    gated.script(ddl("DEL t"), INSERTER, ddl("DEL later"))
    monday = gated.run("monday", code=12)
    gated.sql("CREATE TABLE later (n int)")
    gated.write("in.txt", numbered(1, ROWS).replace("\n7000|0", "\n7000|x"))
    elsewhere(gated, "in.txt").run("tuesday").says(f"began as {monday.id} is unfinished, and is not this one")
    gated.assert_each_once(ROWS)
    assert gated.value("SELECT left(v, 1) FROM t WHERE id = 7000") == "x"


def test_statements_of_a_run_that_a_later_one_has_passed_are_not_skipped(job):
    """Had the third job resumed the first, it would have added to the second's rows."""
    job.sql("CREATE TABLE t (id int, v text)")
    job.script(ddl("DEL t"), INSERTER)
    job.run("first", code=12)
    job.write("in.txt", "1|a\n")
    elsewhere(job, "in.txt").run("-s", "2", "second")
    job.write("in.txt", "2|b\n")
    elsewhere(job, "in.txt").run("third")
    assert job.sql("TABLE t") == [(2, "b")]


def test_other_input_is_refused_until_the_dead_run_is_given_up(gated):
    committed = die_half_way(gated, "try1")
    other = elsewhere(gated)
    other.write("in.txt", numbered(ROWS + 1, ROWS + 5))
    run = other.run("try2", code=12).says(f"has left {committed:,} rows in t, from other input", "to finish it")
    assert gated.value("SELECT count(*) FROM t") == committed
    give_up_as_told(other, run)
    other.run("try2")
    assert gated.value("SELECT count(*) FROM t") == committed + 5
    assert_nothing_is_left(gated, "log")


def test_another_command_on_the_same_input_is_refused(gated):
    die_half_way(gated, "try1")
    gated.script(load("$INSERTER", insert="INS t (:id, 'x')"))
    elsewhere(gated, "in.txt").run("try2", code=12).says("by another script or command")


def test_another_role_is_refused(gated):
    die_half_way(gated, "try1")
    gated.server.admin(f"DROP ROLE IF EXISTS stranger; CREATE ROLE stranger LOGIN PASSWORD '{PASSWORD}'; GRANT ALL ON t TO stranger")
    other = elsewhere(gated, "in.txt")
    other.environment["PGUSER"] = "stranger"
    other.run("try2", code=12).says("an unfinished run of the role loader may have left rows in t")


def test_two_dead_runs_do_not_keep_each_other_from_finishing(gated):
    second = elsewhere(gated)
    second.write("in.txt", numbered(ROWS + 1, 2 * ROWS))
    gated.sql(f"CREATE TRIGGER gate2 BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = {ROWS + 3000}) EXECUTE FUNCTION rig.wait()")
    runs = []
    for machine, name in [(gated, "a"), (second, "b")]:
        gated.sql("INSERT INTO rig.gate VALUES (1)")
        runs.append(machine.start(name))
        machine.checkpoint_at_gate(runs[-1], "PAUSE")
    runs[0].process.kill()
    kill(gated, runs[1])
    elsewhere(second, "in.txt").run("c")
    elsewhere(gated, "in.txt").run("d")
    gated.assert_each_once(2 * ROWS)


@pytest.mark.parametrize("insert", [None, "INS t (:id, LOWER(INITCAP(:v)))"])
def test_a_dead_run_that_committed_nothing_is_cleaned_away(gated, insert):
    gated.script(load("$INSERTER", insert=insert))
    run = gated.start("try1")
    gated.at_gate()
    kill(gated, run)
    other = elsewhere(gated)
    other.write("in.txt", "1|a\n")
    other.convoy("load", "in.txt", "t", "--header", "no")
    gated.assert_each_once(1)
    assert_nothing_is_left(gated, "log")


def test_a_live_run_stops_only_the_same_input(gated):
    gated.write("same.txt", gated.read("in.txt"))
    gated.write("other.txt", "20000|a\n")
    with open(gated.folder / "in.txt") as stdin:
        run = gated.start("load", "-", "t", "--header", "no", command="convoy", stdin=stdin)
    gated.at_gate()
    with open(gated.folder / "other.txt") as stdin:
        gated.convoy("load", "-", "t", "--header", "no", stdin=stdin)
    elsewhere(gated, "same.txt").convoy("load", "same.txt", "t", "--header", "no", code=12).says("already loading this same input")
    gated.open_gate()
    run.finish()
    assert gated.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(ROWS + 1, ROWS + 1)]


def test_one_unnamed_script_may_load_two_inputs_at_once(gated):
    gated.script(INSERTER.replace("'in.txt'", "@File"))
    gated.write("other.txt", "20000|a\n")
    run = gated.start("-u", "File='in.txt'")
    gated.at_gate()
    gated.run("-u", "File='other.txt'")
    gated.open_gate()
    run.finish()
    assert gated.value("SELECT count(DISTINCT id) FROM t") == ROWS + 1


def test_a_job_that_wakes_after_its_run_was_taken_over_writes_nothing(gated):
    run = gated.start("try1")
    gated.checkpoint_at_gate(run, "PAUSE")
    gated.command("twbcmd", run.id, "JOB", "STATUS")
    run.process.send_signal(signal.SIGSTOP)
    gated.server.admin("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'convoy'")
    elsewhere(gated, "in.txt").run("try2")
    run.process.send_signal(signal.SIGCONT)
    run.finish(12).says("no longer has this run")
    gated.assert_each_once(ROWS)


@pytest.mark.parametrize("change, outcome", [
    ("DELETE FROM t WHERE id > 0", "loaded again"),
    ("DELETE FROM t WHERE id = 7", "refused"),
    ("DELETE FROM t WHERE id > 0; INSERT INTO t SELECT -g FROM generate_series(1, 20000) g", "refused"),
    ("UPDATE t SET v = 'seen' WHERE id > 0", "kept"),
    ("VACUUM FULL FREEZE t", "kept"),
], ids=range(5))
def test_a_resume_looks_for_its_rows_among_others(gated, change, outcome):
    gated.sql("INSERT INTO t SELECT -g FROM generate_series(1, 20000) g")
    committed = die_half_way(gated, "night")
    gated.sql(change)
    if change.startswith("UPDATE"):
        wait_until(lambda: gated.value("SELECT pg_stat_get_tuples_updated('t'::regclass)") == committed)
    if outcome == "refused":
        gated.run("night", code=12).says(f"{committed} rows were committed to t, and")
        assert gated.run("night", "--accept-missing-rows").totals("Rows Applied") == (ROWS,)
        return
    assert ("loaded again" in gated.run("night").out) == (outcome == "loaded again")
    gated.assert_each_once(ROWS, "t WHERE id > 0")


@pytest.mark.parametrize("operator, insert", [("$INSERTER", None), ("$INSERTER", "INS t (:id, LOWER(INITCAP(:v)))"), ("$STREAM", None), ("$UPDATE", None)])
def test_a_finished_step_whose_rows_are_gone_is_not_reported_as_applied(job, operator, insert):
    job.sql("CREATE TABLE t (id int, v text); INSERT INTO t SELECT -g FROM generate_series(1, 9) g")
    job.write("in.txt", "1|a\n2|b\n")
    job.script(load(operator, insert=insert), ddl("DEL later"))
    job.run(code=12)
    job.sql("CREATE TABLE later (n int); DELETE FROM t WHERE id = 2")
    job.run(code=12).says("2 rows were committed to t, and 1 of them")


def test_a_farm_under_a_new_name_takes_up_the_claimed_files(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 3")
    (job.folder / "in").mkdir()
    for n in range(1, 5):
        job.write(f"in/{n}.txt", f"{n}|a\n")
    job.script(load("$STREAM", file="*.txt", reader=f"DirectoryPath = '{job.folder}/in', ArchiveDirectoryPath = '{job.folder}/done', VigilMaxFiles = 2"))
    run = job.start("farm1")
    job.at_gate()
    kill(job, run)
    job.open_gate()
    assert not list(job.folder.glob("in/*.txt"))
    assert elsewhere(job).run("farm2").totals("Rows Applied") == (4,)
    job.assert_each_once(4)
    assert len(list(job.folder.glob("done/*"))) == 4 and not list((job.folder / "in").iterdir())


def test_steps_whose_files_went_with_their_machine_run_again(gated):
    gated.sql(f"CREATE TABLE source AS SELECT id, lpad('', 2000, 'x') AS v FROM generate_series(1, {ROWS}) id")
    gated.script(ddl("INS log (1)"), f"{to_file('in.txt')} {export('SELECT * FROM source ORDER BY id')};", INSERTER)
    die_half_way(gated, "try1")
    elsewhere(gated).run("try2").says("step s2 runs again")
    gated.assert_each_once(ROWS)
    assert gated.sql("TABLE log") == [(1,)]


def test_a_group_that_commits_as_its_job_dies_is_not_repeated(job):
    """The commit waits for a standby that never comes."""
    job.sql("CREATE TABLE t (id int)")
    job.server.admin("ALTER SYSTEM SET synchronous_standby_names = 'nobody'")
    job.server.admin("ALTER ROLE loader SET synchronous_commit = local")
    job.script(ddl("SET synchronous_commit = on", "INS t (1)", "SET synchronous_commit = local", "INS t (2)"))
    try:
        job.server.admin("SELECT pg_reload_conf()")
        wait_until(lambda: job.value("SHOW synchronous_standby_names") == "nobody")
        run = job.start("try1")
        wait_until(lambda: job.server.admin("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        run.process.kill()
    finally:
        for statement in ["ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()", "ALTER ROLE loader RESET synchronous_commit"]:
            job.server.admin(statement)
    kill(job, run)
    assert job.sql("TABLE t") == [(1,)]
    elsewhere(job).run("try2")
    assert job.sql("TABLE t") == [(1,), (2,)]


def test_a_run_is_forgotten_only_after_its_report_is_written(job):
    """The report goes to a pipe that is full, and so holds the job at its very end."""
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("in.txt", "1|a\n")
    job.script(INSERTER)
    with subprocess.Popen(["sleep", "90"], stdin=subprocess.PIPE, pipesize=4096) as reader:
        reader.stdin.write(b"x" * 4096)
        reader.stdin.flush()
        run = job.start("--report", f"/proc/{reader.pid}/fd/0", "try1")
        wait_until(lambda: "Job end:" in run.out)
        kill(job, run)
        reader.kill()
    assert elsewhere(job, "in.txt").run("try2").says("was done by an earlier run").totals("Rows Applied") == (1,)
    job.assert_each_once(1)
    assert_nothing_is_left(job)


def test_a_script_may_drop_all_that_its_role_owns(job):
    job.script(ddl("CREATE TABLE old (id int)", "DROP OWNED BY CURRENT_USER", "CREATE TABLE t (id int)"))
    job.run()
    assert_nothing_is_left(job)


def test_a_session_that_is_lost_between_two_saves_is_replaced(job):
    job.sql("CREATE TABLE t (id int)")
    end = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'convoy' AND pid <> pg_backend_pid()"
    job.script(ddl("INS t (1)", end), ddl("INS t (2)"))
    job.run().says("restart 1")
    assert job.sql("TABLE t") == [(1,), (2,)]


def test_a_backup_role_can_dump_a_database_with_an_unfinished_run(gated):
    die_half_way(gated, "try1")
    gated.server.admin("DROP ROLE IF EXISTS backup; CREATE ROLE backup LOGIN IN ROLE pg_read_all_data")
    assert gated.sql("SELECT length(lo_get(oid)) > 0 FROM pg_largeobject_metadata", user="backup") == [(True,)]


def test_a_ledger_of_format_1_is_taken_over_by_content(job):
    """The folder holds the tables of a job that had loaded the first of its two files."""
    shutil.copytree(ROOT / "tests/stored/format-1/half-done", job.folder, dirs_exist_ok=True)
    job.command("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "database.sql")
    assert job.run().says("Taking over").totals("Rows Applied") == (4,)
    job.assert_each_once(4)
    assert_nothing_is_left(job)
