"""Nothing depends on the words of a message, whether they are Convoy's, the user's or the server's."""

import json

import pytest
from conftest import Job, ddl, load
from lib.rig import Server


def verdict(job, *options, code=8):
    return json.loads(job.output("convoy", "check", "job.tpt", "--json", *options, code=code))["scripts"][0]["verdict"]


def test_check_passes_over_a_missing_wallet_and_nothing_else(job):
    job.script(ddl("DEL t", attributes="UserPassword = '$tdwallet(key)'"))
    assert verdict(job, code=0) == "will run"
    job.environment["CONVOY_WALLET"] = str(job.folder / "secrets")
    job.write("secrets", "other=1\n")
    for mode in (0o644, 0o600):
        (job.folder / "secrets").chmod(mode)
        assert verdict(job, code=0) == "will run"
    job.script(ddl("DEL t", attributes="UserName = 'wallet', TdpId = '127.0.0.1:port'"))
    assert verdict(job) == "will not run"


@pytest.mark.parametrize("statement, expected", [
    ("'HELP TRIGGER ' || @Table", "will not run"),
    ("'SEL (' || @Rest", "needs variables"),
    ("'SEL (''not supported'' ' || @Rest", "needs variables"),
    (f"'SEL (1, {'1 + ' * 40}' || @Rest", "needs variables")])
def test_check_tells_what_a_missing_variable_may_explain(job, statement, expected):
    job.script(f"APPLY ({statement}) TO OPERATOR ($DDL);")
    assert verdict(job) == expected


def test_check_gives_a_line_only_for_the_script_itself(job):
    job.script(ddl("HELP TRIGGER t"))
    job.write("nul.tpt", b"DEFINE\0")
    job.convoy("check", "job.tpt", "nul.tpt", code=8).says("  line 2:9: HELP TRIGGER is not supported", "  nul.tpt: the file holds NUL bytes")


def test_an_error_file_is_called_by_its_name(job):
    job.sql("CREATE TABLE t (id int)")
    job.load("1\n", code=12, reader="RecordErrorFileName = 'no.convoy-part/bad'").says("no.convoy-part/bad: cannot open: No such file")


@pytest.fixture(scope="module")
def german_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANGUAGE", "de")
        with Server(["fsync=off"]) as server:
            patch.undo()
            with pytest.raises(Exception) as refusal:
                server.sql("SELECT 1 / 0")
            if "durch Null" not in str(refusal.value):
                pytest.skip("this server cannot be made to speak German")
            yield server


@pytest.fixture
def german(german_server, tmp_path):
    german_server.new_database()
    return Job(german_server, tmp_path)


@pytest.mark.parametrize("statement, hint", [
    ("CREATE ROLE r", "needs the CREATEROLE privilege"),
    ("GRANT pg_monitor TO loader", "WITH ADMIN OPTION"),
    ("SET log_statement = 'all'", "needs the SET privilege"),
    ("CREATE TABLE shut.t (a INT)", "USAGE and CREATE on a schema"),
    ("DELETE FROM theirs", "needs the DELETE privilege"),
    ("DROP TABLE IF EXISTS t", "empty the table instead"),
    ("SEL 1 FROM t WHERE v = '03/04/05' AND d = '01/02/03'", "year in '01/02/03' is not known")])
def test_hints_in_another_language(german, statement, hint):
    german.server.admin("CREATE SCHEMA shut; CREATE TABLE theirs (a int)")
    german.sql("CREATE TABLE t (v text, d date); CREATE VIEW w AS TABLE t")
    german.script(ddl(statement))
    assert "CASCADE" not in german.run(code=12).says(hint).out


def test_places_that_take_any_type(german):
    german.sql("CREATE TABLE t (v text)")
    german.load("3|x|\n", fields="a,b,c", insert="INSERT INTO t VALUES (concat(repeat('-', :a), :b, num_nulls(:c)))")
    assert german.sql("TABLE t") == [("---x1",)]
