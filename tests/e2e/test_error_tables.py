"""Error tables that another operator has made, and that another client is reading."""

from contextlib import closing, contextmanager
from itertools import permutations

import pytest
from conftest import load

OPERATORS = {"$LOAD": "ExistingRows = 'Keep'", "$UPDATE": "", "$STREAM": ""}


@contextmanager
def reading(job):
    with closing(job.server.connect()) as reader:
        reader.cursor().execute(f"BEGIN; LOCK {', '.join(job.tables())} IN ACCESS SHARE MODE")
        yield


def insert(job, operator, content, *arguments, code=0):
    job.write("in.txt", content)
    job.script(load(operator, "INSERT INTO t (id, v) VALUES (:id, :v);", "id,v", OPERATORS[operator]))
    return job.run(*arguments, code=code)


@pytest.mark.parametrize("first, second", permutations(OPERATORS, 2))
def test_no_operator_waits_for_a_reader_of_anothers_error_tables(job, first, second):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v <> 'bad'))")
    insert(job, first, "1|a\n1|b\nx|c\n", code=4)
    with reading(job):
        insert(job, second, "2|a\n")
        insert(job, second, "3|a\ny|d\n4|bad\n", code=4)
        assert job.output("convoy", "rejects", "t") == b"y|d\n4|bad\n"
        insert(job, second, "3|e\nz|f\n", code=4)
        assert job.output("convoy", "rejects", "t") == b"3|e\nz|f\n"
    assert job.texts("SELECT * FROM t ORDER BY id") == ["(1,a)", "(2,a)", "(3,a)"]


def test_a_violation_is_kept_behind_a_reader_though_the_target_has_changed(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, hostdata bytea)")
    job.load("1|a\n1|b\n", code=4)
    job.sql("ALTER TABLE t ADD v text, ADD jobid text")
    with reading(job):
        run = insert(job, "$UPDATE", "1|c\n", code=4)
    assert job.sql(f"SELECT id, hostdata, errorcode, encode(dataparcel, 'escape') FROM t_uv WHERE jobid = '{run.id}'") == [
        (1, None, 2801, "1|c")]


def test_an_empty_error_table_that_is_being_read_may_have_other_types(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v int)")
    insert(job, "$LOAD", "1|1\n1|2\n", code=4)
    job.sql("DELETE FROM t_uv; ALTER TABLE t ALTER v TYPE text")
    with reading(job):
        insert(job, "$LOAD", "1|c\n", code=4)
    assert job.sql("SELECT id, v, encode(dataparcel, 'escape') FROM t_uv") == [(1, None, "1|c")]


def test_a_dry_run_leaves_error_tables_open_to_readers(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    insert(job, "$LOAD", "1|a\n1|b\nx|c\n", code=4)
    job.sql("DELETE FROM t_uv")
    job.gate()
    job.write("in.txt", "2|a\ny|b\n")
    job.script(load("$UPDATE", fields="id,v"))
    run = job.start("--dry-run")
    job.at_gate()
    job.sql("BEGIN; LOCK t_et, t_uv IN ACCESS SHARE MODE NOWAIT; COMMIT")
    job.open_gate()
    run.finish(4).says("in.txt:2: field id")
