"""What the commands print and where, the options that every job takes, and passwords."""

import json
import os
import re
import subprocess

import pytest

from conftest import export, load, to_file
from lib.rig import PASSWORD

TPT = r"TPT\d|RDBMS|\$[A-Z]|Operator|Phase|twb|TdpId|TextDelimiter|QuotedData|ExistingRows|MaxRecordSize|FileName|UserPassword"


def streams(job, *arguments, code=0, given="", **environment):
    done = subprocess.run(arguments, cwd=job.folder, env=job.environment | environment, input=given, capture_output=True, text=True, timeout=90)
    assert done.returncode == code, (done.stdout, done.stderr)
    return done.stdout, done.stderr


@pytest.fixture(autouse=True)
def inputs(job):
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("good.csv", "id,v\n1,a\n2,€\n")
    job.write("bad.csv", "id,v\n1,a\nx,b\n3,c\n4\n")
    job.write("in.txt", "1|a\nx|b\n")
    job.script(load("$INSERTER", file="missing.txt"))
    job.write("missing.tpt", job.read("job.tpt"))
    job.script(load())


def test_a_piped_load_prints_a_few_plain_lines(job):
    out, err = streams(job, "convoy", "load", "bad.csv", "t", code=4)
    assert re.fullmatch(r"bad.csv: 4 rows.*\n.*--pad-rows\nJob id is .*\nt: 4 rows read, 2 applied, 2 rejected\nTook .*\n", out)
    assert err.startswith("rejected bad.csv:3: field id") and "convoy rejects t --job" in err and not re.search(TPT, err)
    out, err = streams(job, "convoy", "load", "good.csv", "t", "--verbose")
    assert re.search(r"^\$LOAD: Total Rows Applied: +2$", out, re.M) and not err
    out, err = streams(job, "convoy", "load", "bad.csv", "t", "--dry-run", code=4)
    assert "rejected bad.csv:3" in out and not err


def test_errors_are_plain_and_go_to_standard_error(job):
    job.sql("INSERT INTO t VALUES (1, '€'); CREATE TABLE positive (id int CHECK (id < 0), v text)")
    job.write("quoted.csv", 'id,v\n1,a\n2,"b,c"\n3,d\n')
    for code, said, *arguments in [
            (12, "add --create", "load", "good.csv", "nothing"),
            (12, "add --allow-empty", "load", "good.csv", "positive", "--mode", "replace", "--max-errors", "9"),
            (12, "raise --max-record-size", "load", "good.csv", "t", "--max-record-size", "2"),
            (4, "the record has 3 fields", "load", "quoted.csv", "t", "--quote", "none"),
            (8, "--delimiter and --quote", "load", "good.csv", "t", "--delimiter", '"'),
            (12, 'Error: relation "nothing" does not exist', "export", "nothing", "out.csv"),
            (12, "bad row is query:1: field v", "export", "t", "out.csv", "--encoding", "latin1"),
            (12, "it is a folder", "export", "t", "."),
            (8, "--db cannot be read", "export", "t", "out.csv", "--db", "nonsense=1"),
            (12, "does not exist", "rejects", "nothing"),
            (8, "no command", "nothing")]:
        out, err = streams(job, "convoy", *arguments, code=code)
        assert said in err and not re.search("Error|hint|To run", out) and not re.search(TPT, out + err), arguments
    out, err = streams(job, "convoy", "load", "good.csv", "t", code=12, PGPASSWORD="")
    assert "wants a password" in err and not out and not re.search(TPT, err)


def test_only_a_script_gets_error_numbers_and_the_words_of_the_server_are_kept(job):
    job.sql("""CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
               $$ BEGIN RAISE 'upstream said RDBMS error 7: no' USING ERRCODE = 'XX000'; END $$;
               CREATE TRIGGER fail BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fail()""")
    message = "upstream said RDBMS error 7: no (SQLSTATE XX000)"
    _, err = streams(job, "convoy", "load", "good.csv", "t", code=12)
    assert message in err and "9999:" not in err
    out, _ = streams(job, "tbuild", "-f", "job.tpt", code=12)
    assert f"RDBMS error 9999: {message}" in out


def test_teradata_names_keep_one_stream_and_convoy_run_does_not(job):
    for command in [["tbuild"], ["convoy", "tbuild"]]:
        out, err = streams(job, *command, "-f", "missing.tpt", code=12)
        assert "Error: missing.txt" in out and "terminated (status 12)" in out and not err
    out, err = streams(job, "tbuild", "--nonsense", code=8)
    assert "Error: " in out and not err
    out, err = streams(job, "convoy", "run", "-f", "missing.tpt", code=12)
    assert "Error: missing.txt" in err and "terminated (status 12)" in out and "Error" not in out
    out, err = streams(job, "tbuild", "-f", "job.tpt", code=12, PGPASSWORD="")
    assert "hint: set UserPassword, or put the password in ~/.pgpass\n" in out


def test_the_way_to_give_up_is_named_in_the_command_s_own_terms(job):
    job.script("APPLY ('SELECT 1') TO OPERATOR ($DDL);", "APPLY ('DROP TABLE nothing') TO OPERATOR ($DDL);")
    assert "To give it up:      twbrmcp -r state night\n" in streams(job, "tbuild", "-f", "job.tpt", "-r", "state", "night", code=12)[0]
    err = streams(job, "convoy", "run", "-f", "job.tpt", "-r", "state", "night", code=12)[1]
    assert "To resume the job:  convoy run" in err and "twbrmcp" not in err
    assert "Gave up 1 unfinished run" in streams(job, "sh", "-c", err.split("To give it up:")[1])[0]


def test_quiet_leaves_only_what_went_wrong(job):
    assert streams(job, "convoy", "load", "good.csv", "t", "--quiet") == ("", "")
    assert "2 applied" in job.convoy("log", streams(job, "id", "-un")[0].strip()).out
    assert streams(job, "convoy", "export", "t", "out.csv", "--quiet") == ("", "")
    assert streams(job, "convoy", "export", "t", "-") == ("id,v\n1,a\n2,€\n", "")
    out, err = streams(job, "convoy", "load", "bad.csv", "t", "--quiet", code=4)
    assert not out and "rejected bad.csv:3" in err
    assert streams(job, "tbuild", "-f", "missing.tpt", "--quiet", code=12)[0].startswith("Error: missing.txt")
    streams(job, "convoy", "load", "good.csv", "t", "--quiet", "--verbose", code=8)


def test_the_exit_code_for_rejects_can_be_chosen(job):
    for code in [0, 3, 99]:
        out, err = streams(job, "convoy", "load", "bad.csv", "t", "--reject-exit-code", str(code), "--report", "-", code=code)
        assert json.loads(out)["exit_code"] == code and "convoy rejects t" in err
    streams(job, "convoy", "load", "good.csv", "t", "--reject-exit-code", "3")
    streams(job, "convoy", "load", "bad.csv", "t", "--reject-exit-code", "0", "--max-errors", "0", code=12)
    for wrong in ["8", "12", "256", "x"]:
        streams(job, "convoy", "load", "bad.csv", "t", "--reject-exit-code", wrong, code=8)
    assert job.value("SELECT count(*) FROM t") == 8
    streams(job, "tdload", "-f", "in.txt", "-d", "|", "-t", "t", "--reject-exit-code", "5", code=5)
    job.sql("TRUNCATE t")
    streams(job, "tbuild", "-f", "job.tpt", "-u", "RejectExitCode=0", "--reject-exit-code", "6", code=6)


def test_a_report_has_standard_output_to_itself(job):
    out, err = streams(job, "tbuild", "-f", "job.tpt", "--report", "-", code=4)
    assert json.loads(out)["rows"]["rejected"] == 1 and "Total Rows Applied" in err
    out, err = streams(job, "convoy", "load", "-", "t", "--report", "-", "--quiet", given="id\n1\n2\n")
    assert json.loads(out)["rows"]["applied"] == 2 and not err and not (job.folder / "-").exists()
    out, err = streams(job, "convoy", "load", "good.csv", "nothing", "--report", "-", code=12)
    assert json.loads(out)["error"] == "there is no table nothing" and "Error: there is no table" in err
    job.script(f"{to_file('/dev/stdout')} {export('SELECT 1')};")
    for arguments in [["export", "t", "-"], ["run", "-f", "job.tpt"], ["load", "good.csv", "t", "--print-script"]]:
        assert "cannot both go to standard output" in json.loads(streams(job, "convoy", *arguments, "--report", "-", code=8)[0])["error"]


def test_a_repeated_option_adds_up_or_is_an_error(job):
    for arguments in [["convoy", "load", "good.csv", "t", "--mode", "replace", "--mode", "append"],
                      ["convoy", "load", "good.csv", "t", "-z", "1", "--checkpoint-interval=2"],
                      ["convoy", "load", "good.csv", "u", "--create", "--type", "v=text", "--type", "v=int"],
                      ["convoy", "export", "t", "out.csv", "--db", "dw", "--db", "other"],
                      ["tbuild", "-f", "missing.tpt", "-f", "job.tpt"],
                      ["tdload", "-f", "good.csv", "-t", "t", "--SourceSkipRows", "1", "--sourceskiprows=2"]]:
        job.command(*arguments, code=8).says("is given more than once")
    assert job.tables() == {"t"} and not job.sql("TABLE t")
    job.convoy("load", "good.csv", "u", "--create", "--key", "id", "--key", "v", "--type", "id=int", "--type", "v=varchar(9)").says(
        "id integer, v character varying(9)", "Key: id, v")


def test_an_unknown_encoding_is_an_error_everywhere(job):
    job.write("banana.tpt", b"USING CHARACTER SET UTF8BANANA " + job.read("job.tpt"))
    name = "utf-8-banana"
    for arguments in [["convoy", "load", "good.csv", "t", "--encoding", name], ["convoy", "export", "t", "out.csv", "--encoding", name],
                      ["tbuild", "-f", "job.tpt", "-e", name], ["tbuild", "-f", "banana.tpt"], ["convoy", "check", "banana.tpt"],
                      ["tdload", "-f", "good.csv", "-t", "t", "-c", name], ["bteq", "-c", name], ["bteq", "-i", name],
                      ["convoy", "convert", "-", "--from", "bteq", "-c", name]]:
        assert "iconv -l" in "".join(streams(job, *arguments, code=8, given=".LOGON 127.0.0.1/loader,x;\nDELETE FROM t;\n")), arguments
    assert not job.sql("TABLE t") and not (job.folder / "out.csv").exists()


def test_no_password_is_shown_or_kept(job):
    place = f"127.0.0.1:{job.server.port}"
    logons = [f"postgresql://loader:{PASSWORD}@{place}/dw", f"postgresql://{place}/dw?user=loader&pass%77ord={PASSWORD}",
              f"host=127.0.0.1 port={job.server.port} dbname=dw user=loader password='{PASSWORD}'"]
    for logon in logons:
        for arguments in [["load", logon, "good.csv", "t"], ["load", "good.csv", logon, "--create"], ["export", "t", logon],
                          ["export", logon, "out.csv"], ["load", "good.csv", "t", "--job", logon], ["rejects", logon],
                          ["run", "-f", logon], ["log", logon], ["check", logon], [logon],
                          ["tdload", "-f", "good.csv", "-t", logon], ["tdload", "--SourceTable", logon, "-t", "t"]]:
            job.convoy(*arguments, code=8)
        job.convoy("load", "bad.csv", "t", "--db", logon, code=4).says("convoy rejects t")
        job.convoy("rejects", "t", "--db", logon).says("To load them")
        job.convoy("load", "bad.csv", "t", f"--db={logon}", "--max-errors", "0", code=12).says("To run it again")
    job.convoy("load", "good.csv", "t", "--db", "host=127.0.0.1", f"password={PASSWORD}", code=8).says("as one argument")
    for logon in logons[:2]:
        job.script(load("$INSERTER", file=logon))
        job.run("--report", f"r{len(job.runs)}.json", code=12).says("********")
    os.remove(job.folder / "job.tpt")
    assert not [path for path in job.folder.rglob("*") if PASSWORD in path.name or path.is_file() and PASSWORD.encode() in path.read_bytes()]
    assert job.tables() == {"t", "t_et"} and PASSWORD not in str(job.texts("TABLE t_et"))


def test_a_column_may_be_called_password(job):
    job.write("users.csv", "id,password\n1,123\n")
    job.convoy("load", "users.csv", "users", "--create", "--type", "password=text")
    assert job.output("convoy", "export", "SELECT id FROM users WHERE password = '123'", "-") == b"id\n1\n"
