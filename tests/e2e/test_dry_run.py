"""--dry-run finds what a real run would, and leaves no trace."""

import json
import os
import subprocess

from conftest import ddl, export, load, numbered, to_file, to_table
from lib.rig import server_programs


def dump(job):
    return subprocess.run([server_programs() / "pg_dump"], env=job.environment, capture_output=True, text=True, check=True).stdout.split("SET", 1)[1].split("\\unrestrict")[0]


def dry_run(job, *arguments, code=0, command="tbuild"):
    before = dump(job)
    run = job.start(*arguments, "--dry-run", command=command).finish(code).says("nothing was changed")
    assert dump(job) == before
    return run


def test_every_mode_of_a_load_counts_as_the_real_one_does(job):
    job.sql("""CREATE TABLE parent AS SELECT 1 AS p; ALTER TABLE parent ADD PRIMARY KEY (p); CREATE TABLE audit (n serial, id int);
        CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES parent (p) DEFERRABLE INITIALLY DEFERRED, s int GENERATED ALWAYS AS IDENTITY);
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit (id) VALUES (new.id); RETURN NULL; END';
        CREATE TRIGGER log AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION log(); INSERT INTO t VALUES (1, 1)""")
    job.write("in.csv", "id,p\n1,\n" + "".join(f"{n},{n % 2 + 1}\n" for n in range(2, 40)) + "x,1\n50\n")
    for mode in ["append", "upsert", "update", "replace", "delete"]:
        arguments = ["load", "in.csv", "t", "--mode", mode, "--max-errors", "99", "--report", "r.json"]
        run = dry_run(job, *arguments, command="convoy", code=4)
        predicted = json.loads(job.read("r.json"))
        assert run.out.count("\nrejected in.csv:") == predicted["rows"]["rejected"] > 10 and predicted["dry_run"]
        job.convoy(*arguments, code=4)
        assert json.loads(job.read("r.json"))["rows"] == predicted["rows"], mode
    dry_run(job, "load", "in.csv", "t", "--max-errors", "1", command="convoy", code=12).says("at most 1 may be rejected", "in.csv:42")
    dry_run(job, "load", "in.csv", "fresh", "--create", command="convoy", code=4).says("40 would be applied")


def test_each_step_sees_what_the_earlier_ones_did(job):
    job.sql("CREATE TABLE t (old int); INSERT INTO t VALUES (1); CREATE TABLE final (n serial, id int CHECK (id <> 2))")
    job.write("in.txt", "1\n2\n3\n")
    job.script(ddl("DROP TABLE missing", "DROP TABLE t", "CT t (id INTEGER) PRIMARY INDEX (id)", "COMMIT", attributes="ErrorList = '3807'"),
               load(), ddl("INS final (id) SEL id + 10 FROM t"),
               to_table("INS final (id) VALUES (:id)", "$STREAM") + export("SEL id FROM t") + ";",
               to_file() + export("TABLE final") + ";")
    dry_run(job, code=4).says("t: 3 rows read, 3 would be applied", "final_id_check", "5 would be written")
    assert not (job.folder / "out.txt").exists() and not list((job.folder / "home" / "checkpoints").glob("*"))


def test_what_cannot_be_undone_is_named_and_not_run(job):
    job.sql("CREATE TABLE t (id int); CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (1); COMMIT; END'")
    job.write("in.txt", "1\n")
    os.mkfifo(job.folder / "fifo")
    job.script("APPLY TO OPERATOR ($OS_COMMAND ATTR (OsCmd = 'touch made.txt'));", load(file="made.txt"),
               ddl("INS t (2)", "CALL commits()", "VACUUM t", "ROLLBACK", "INS t (3)"),
               to_file() + export("TABLE t") + ";", load("$INSERTER", file="out.txt"), load("$INSERTER", file="fifo"),
               load("$INSERTER", reader="ArchiveDirectoryPath = 'done'"))
    run = dry_run(job).says("2 would be written")
    assert [line.split(" is left out")[0] for line in run.out.splitlines() if "is left out of the dry run" in line] == [
        "Job step s1", "Job step s2", *(f"Statement group {n} of step s3" for n in (2, 3, 4)), "Job step s5", "Job step s6", "Job step s7"]
    assert not (job.folder / "made.txt").exists() and (job.folder / "in.txt").exists()


def test_a_step_that_would_fail_fails_and_lists_all_its_bad_rows(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    job.write("in.txt", "x\n1\n2\n")
    job.script(load("$INSERTER"))
    dry_run(job, code=12).says("rejected in.txt:1", "rejected in.txt:2", "Inserter has no error table")
    job.script(load())
    dry_run(job, code=12).says("needs an empty table")


def test_an_unfinished_run_is_left_as_it_is(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    job.write("in.txt", numbered(1, 30000))
    job.gate("new.id = 3000")
    job.script(load("$INSERTER", target="MaxSessions = 1"))
    run = job.start("nightly")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    dry_run(job, "nightly").says("note: this job has an unfinished run")
    job.run("nightly").says("Resuming")
    job.assert_each_once(30000)


def test_sequences_stay_however_they_are_reached(job):
    job.sql("""CREATE SEQUENCE plain; CREATE SEQUENCE typed; CREATE DOMAIN numbered AS int DEFAULT nextval('typed');
        CREATE TABLE audit (n serial); CREATE TABLE base (n serial, id int, d numbered) PARTITION BY RANGE (id);
        CREATE TABLE part PARTITION OF base DEFAULT; CREATE VIEW t AS SELECT id FROM base; INSERT INTO audit DEFAULT VALUES;
        CREATE PROCEDURE note() LANGUAGE sql AS 'INSERT INTO audit DEFAULT VALUES';
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN CALL note(); RETURN NULL; END';
        CREATE TRIGGER log AFTER INSERT ON part FOR EACH ROW EXECUTE FUNCTION log()""")
    job.write("in.txt", "1\n")
    job.script(ddl("SELECT setval('public.audit_n_seq', 9)", "DO $$ BEGIN PERFORM setval('plain', 5); END $$", "CALL note()"),
               load("$INSERTER", insert="INS t (:id + nextval('plain'))", fields="id"))
    assert dry_run(job).says("1 would be applied", "nothing was changed.").out.count("may call setval") == 2
    job.script(ddl("DO $$ BEGIN PERFORM nextval('pla' || 'in'); END $$"))
    job.run("--dry-run").says("except that numbers were drawn from plain")


def test_steps_end_as_real_ones_do(job):
    job.sql("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (id int REFERENCES p INITIALLY DEFERRED)")
    job.write("in.txt", "1\n")
    volatile = "CREATE VOLATILE TABLE v (a INTEGER)"
    job.script(ddl("INS c (1); INS p (1)", volatile, "CT t (id INTEGER)"), ddl(volatile), ddl("INS c (2)"),
               load(target=f"TdpId = 'localhost:{job.server.port}/dw'"), ddl("DROP TABLE t_et"), to_file("no/folder") + export("TABLE t") + ";")
    statuses = []
    for options in [["--dry-run"], []]:
        job.run("-n", "--report", "r.json", *options, code=12)
        statuses.append([step["status"] for step in json.loads(job.read("r.json"))["steps"]])
    assert statuses == [["done", "done", "failed", "done", "failed", "failed"]] * 2
