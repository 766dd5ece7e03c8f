"""Stored procedures in DDL steps, in `convoy check` and for other clients. tests/cases/procedures.txt has the language."""

import psycopg2
import pytest
from conftest import ddl

TABLES = """CREATE MULTISET TABLE log (what VARCHAR(9), n INTEGER);
    CREATE GLOBAL TEMPORARY TABLE seen (n INTEGER) UNIQUE PRIMARY INDEX (n) ON COMMIT PRESERVE ROWS;"""
COUNT_UP = """REPLACE PROCEDURE count_up (IN last_n INTEGER, OUT kept INTEGER)
BEGIN
  -- It's a comment; with a semicolon.
  DECLARE i INTEGER DEFAULT 0;
  DECLARE CONTINUE HANDLER FOR SQLSTATE '23505' INSERT INTO log VALUES ('again', i);
  REPEAT
    SET i = i + 1;
    INSERT INTO seen VALUES (i / 2);
  UNTIL i = last_n END REPEAT;
  SELECT COUNT(*) INTO kept FROM seen;
  INSERT INTO log VALUES ('kept', kept);
END;"""


def test_a_procedure_is_made_by_one_job_and_called_by_the_next(job):
    job.script(ddl(TABLES, COUNT_UP))
    job.run()
    job.script(ddl("CALL count_up (3, kept);"))
    job.run()
    assert job.texts("SELECT * FROM log ORDER BY 1") == ["(again,3)", "(kept,2)"]
    assert "-- It's a comment; with a semicolon." in job.value("SELECT prosrc FROM pg_proc WHERE proname = 'count_up'")


def test_another_client_can_call_it(job):
    job.script(ddl(TABLES, COUNT_UP, "CREATE PROCEDURE outer_one (OUT n INTEGER) BEGIN CALL count_up (3, n); END;"))
    job.run()
    assert job.sql("CALL outer_one(NULL)") == [(2,)]
    assert job.texts("SELECT * FROM log ORDER BY 1") == ["(again,3)", "(kept,2)"]


def test_another_client_is_told_of_a_table_made_later(job):
    job.script(ddl("CREATE PROCEDURE p () BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; INS t (1); END;", "CT t (n INT);"))
    job.run()
    with pytest.raises(psycopg2.Error, match="did not exist when this statement was compiled"):
        job.sql("CALL p()")


@pytest.mark.parametrize("group, rows", [("CALL p ();", ["(1)"]), ("INS t (5); CALL p ();", [])])
def test_an_error_keeps_earlier_statements_unless_the_group_has_others(job, group, rows):
    job.script(ddl("CT t (n INT);", "CREATE PROCEDURE p () BEGIN INS t (1);\nINS t (1); END;", group))
    job.run(code=12).says("RDBMS error 2802: p, line 2: Duplicate row")
    assert job.texts("SELECT * FROM t") == rows


def test_an_error_list_forgives_a_procedures_error(job):
    job.script(ddl("CREATE PROCEDURE p () BEGIN DROP TABLE absent; END;", "CALL p ();", "CT t (n INT);", attributes="ErrorList = '3807'"))
    job.run()
    assert job.tables() == {"t"}


def test_an_interrupted_call_is_not_run_again(job):
    job.sql("CREATE TABLE t (id integer)")
    job.gate("NEW.id = 2")
    job.script(ddl("CREATE PROCEDURE p () BEGIN INS t (1); INS t (2); END;", "CALL p ();"))
    run = job.start()
    job.at_gate()
    job.server.admin("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query ~ '^CALL'")
    job.open_gate()
    run.finish(12).says("was interrupted, and may have committed part of its work")
    assert job.texts("SELECT * FROM t") == ["(1)"]


def test_check_needs_no_database_and_gives_the_line(job):
    job.script(ddl(TABLES, COUNT_UP, "CALL count_up (3, kept);"))
    job.convoy("check", "job.tpt")
    job.script(ddl("CREATE PROCEDURE p (q VARCHAR(99))\nBEGIN\n  EXECUTE IMMEDIATE q;\nEND;"))
    job.convoy("check", "job.tpt", code=8).says("job.tpt:4:3", "dynamic SQL whose text is known only when it runs")
