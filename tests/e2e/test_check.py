"""convoy check, which has no database to ask."""

import json

from conftest import ddl, export, load, to_file


def test_one_script(job):
    job.environment["PGPORT"] = "1"
    job.script(ddl("CT t (id BYTEINT, v VARCHAR(3) NOT CASESPECIFIC)", "CREATE ROLE r PASSWORD 'hidden1'", "CREATE USER u AS PASSWORD = hidden2"),
               load(insert="INS t (:id, :d (DATE, FORMAT 'DD/MM/YYYY'))", fields="id,d", target="AmpCheck = 'None', ErrorLimt = 1"),
               to_file() + export("SELECT v FROM t WHERE v = 'a' ORDER BY 1") + ";")
    run = job.convoy("check", "job.tpt").says(
        "Step s2: in.txt to t (Load)", 'CREATE TABLE t ("id" smallint', "VALUES (CAST(:id AS smallint), ",
        "CAST(:d AS date FORMAT 'DD/MM/YYYY')", "AmpCheck has no effect", "did you mean ErrorLimit?", "convoy_set",
        'ORDER BY (upper(rtrim("t"."v")) COLLATE "C") NULLS FIRST', "job.tpt will run")
    assert "hidden" not in run.out


def test_a_folder(job):
    (job.folder / "jobs" / "deep").mkdir(parents=True)
    by_variables = "DEFINE JOB j (APPLY ('DEL ' || @Table) TO OPERATOR ($DDL); %s);"
    files = {"good.txt": "define /* a */ job j (APPLY ('DEL t') TO OPERATOR ($DDL););".encode("utf-16"),
             "deep/paired.tpt": by_variables % "", "deep/paired.vars": "Table = 't'", "bare.ctl": by_variables % "",
             "refused": "DEFINE JOB j (APPLY ('INS ' || @Table || ' (:a)') TO OPERATOR ($LOAD)\nSELECT * FROM OPERATOR ($FL_INMOD););",
             "broken.tpt": by_variables % "garbage", "README.md": "Each has a DEFINE JOB.", "data.csv": b"\0\1,2"}
    for name, content in files.items():
        job.write("jobs/" + name, content)
    job.convoy("check", "jobs", code=8).says("Of 5 scripts: 2 will run, 1 lack variables, 2 will not run", "line 2:", "INMOD")
    scripts = json.loads(job.output("convoy", "check", "jobs", "--json", code=8))["scripts"]
    assert {script["path"]: (script["verdict"], script["missing_variables"]) for script in scripts} == {
        "jobs/bare.ctl": ("needs variables", ["Table"]), "jobs/broken.tpt": ("will not run", ["Table"]),
        "jobs/deep/paired.tpt": ("will run", []), "jobs/good.txt": ("will run", []), "jobs/refused": ("will not run", ["Table"])}
    job.convoy("check", "jobs/bare.ctl", "jobs/deep", "-u", "Table='x'")
    job.convoy("check", "jobs/good.txt", "-u", "TdpId='127.0.0.1:port'", code=8).says("TdpId")
