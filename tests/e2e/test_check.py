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


def test_every_kind_of_script_with_all_its_obstacles_ranked(job):
    (job.folder / "jobs").mkdir()
    files = {
        "good.txt": ".RUN FILE = /etc/absent/logon\nCT t (id INTEGER);\n.IF ERRORCODE <> 0 THEN .QUIT 8\n",
        "bad.btq": ".LOGON h/u,hunter2\nDEL t WHERE;\n.IF ERRORCODE = 0 THEN .GOTO x\n.NOSUCH\n.LABEL x\nSEL absent FROM t;\n",
        "templated.sql": "DELETE FROM ${schema}.u;\n",
        "load.ctl": ".LOGTABLE l;\n.BEGIN MLOAD TABLES t;\n.LAYOUT l; .FIELD a * VARCHAR(9);\n.DML LABEL i; INS t (:a);\n"
                    ".IMPORT INFILE x FORMAT VARTEXT LAYOUT l APPLY i;\n.END MLOAD;\n.IF &SYSRC > 4 THEN; .LOGOFF 8; .ENDIF;\n",
        "night.sh": "#!/bin/sh\ncat <<END\nno script\nEND\nbteq >log <<-E\n\t$LOGON\n\tDEL $db.u;\n\t.QUIT $code\n\tE\nbteq <<'E'\n.NOSUCH\nE\n",
        "two.tpt": "DEFINE JOB j (STEP a (APPLY 'DEL' TO OPERATOR ($DDL););\nSTEP b (APPLY 'DEL t' TO OPERATOR ($NOSUCH);););",
        "notes.md": "# Logging on\n.LOGON h/u,p\n"}
    for name, content in files.items():
        job.write("jobs/" + name, content)
    report = json.loads(job.output("convoy", "check", "jobs", "--json", code=8))
    assert {each["path"]: (each["kind"], each["verdict"], [int(one["place"].split(":")[1]) for one in each["obstacles"]]) for each in report["scripts"]} == {
        "jobs/bad.btq": ("bteq", "will not run", [2, 4, 6]), "jobs/good.txt": ("bteq", "will run", []),
        "jobs/load.ctl": ("mload", "will run", []), "jobs/night.sh:5": ("bteq", "will run", []),
        "jobs/night.sh:10": ("bteq", "will not run", [11]), "jobs/templated.sql": ("bteq", "needs variables", []),
        "jobs/two.tpt": ("tpt", "will not run", [1, 2])}
    assert report["obstacles"][0] == {"problem": "the command NOSUCH is not supported", "scripts": 2}
    assert "hunter2" not in job.convoy("check", "jobs", code=8).says("      2  the command NOSUCH is not supported").out


def test_placeholders_of_other_tools_are_missing_variables(job):
    job.write("a.btq", "DELETE FROM {{ params.db }}.t WHERE v LIKE '%%';\nCALL %%MACRO_DB%%.p (1);\n")
    [script] = json.loads(job.output("convoy", "check", "a.btq", "--json", code=8))["scripts"]
    assert (script["verdict"], script["missing_variables"]) == ("needs variables", ["params.db", "MACRO_DB"])


def test_here_documents_are_found_however_the_shell_is_written(job):
    body = "SELECT HASHROW(1);\nEOF\n"
    starts = ["bteq \\\n  <<EOF", "echo start; bteq <<EOF", "cat <<EOF | bteq", "$BTEQ <<EOF", '"${BTEQ}" <<EOF', "cd /tmp && bteq>log <<EOF",
              'echo "<<Start of load>>"\nbteq <<EOF', "n=$((1 << n))\nbteq <<EOF"]
    (job.folder / "jobs").mkdir()
    for number, start in enumerate(starts):
        job.write(f"jobs/{number}.sh", f"#!/bin/sh\n{start}\n{body}")
    job.write("jobs/other.sh", f"#!/bin/sh\nbteq <x; psql <<EOF\n{body}")
    scripts = json.loads(job.output("convoy", "check", "jobs", "--json", code=8))["scripts"]
    assert [(each["path"].split(":")[0], "HASHROW" in each["reason"]) for each in scripts] == [(f"jobs/{n}.sh", True) for n in range(len(starts))]


def test_a_variable_excuses_only_the_mistakes_that_it_could_make(job):
    job.write("bad.sh", "#!/bin/sh\nbteq <<EOF\nINSERT INTO $DB.t SELEC 1;\nEOF\n")
    job.convoy("check", "bad.sh", code=8)
    job.write("open.sh", "#!/bin/sh\nbteq <<EOF\nDELETE FROM a.t x $FILTER AND 1 = 1;\nEOF\n")
    job.convoy("check", "open.sh").says("line 3 is not checked")
