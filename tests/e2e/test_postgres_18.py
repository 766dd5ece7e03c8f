"""Constraints and columns that PostgreSQL 18 has added."""

import pytest
from conftest import reader, to_table

UPSERT = ("--mode", "upsert")


@pytest.fixture(autouse=True)
def needs_18(server):
    if int(server.admin("SHOW server_version_num")[0][0]) < 180000:
        pytest.skip("needs PostgreSQL 18")


def load(job, content, *options, code=0):
    job.write("in.csv", content)
    return job.convoy("load", "in.csv", "t", *options, code=code)


def rows(job, columns="*"):
    return " ".join(job.texts(f"SELECT {columns} FROM t ORDER BY 1, 2"))


def rejects(job, table="t_et"):
    return job.sql(f"SELECT sourceline, sqlstate FROM {table} ORDER BY 1")


def test_constraints_that_are_not_enforced_refuse_nothing(job):
    job.sql("""CREATE TABLE p (id int PRIMARY KEY);
      CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0) NOT ENFORCED REFERENCES p NOT ENFORCED);
      CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE NOT ENFORCED); INSERT INTO child VALUES (1)""")
    load(job, "id,n\n1,-1\n1,-2\n2,5\n2,6\n3,0\n", *UPSERT)
    assert rows(job) == "(1,-2) (2,6) (3,0)"
    job.sql("ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES t NOT ENFORCED")
    load(job, "id,n\n4,99\n")
    assert rows(job) == "(1,-2) (2,6) (3,0) (4,99)"
    load(job, "id,n\n5,98\n", "--mode", "replace")
    assert rows(job) == "(5,98)" and job.sql("TABLE child") == [(1,)]


def test_a_key_that_is_not_enforced_does_not_order_targets(job):
    job.sql("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int REFERENCES p NOT ENFORCED)")
    job.write("in.txt", "1\n")
    child = to_table("INSERT INTO t VALUES (:id);", "$STREAM")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9)); {child}, {to_table('INSERT INTO p VALUES (:id);')} SELECT * FROM {reader()};")
    job.run()
    assert job.sql("TABLE t") == job.sql("TABLE p") == [(1,)]


def test_virtual_columns_are_left_to_the_server(job):
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL NOT NULL CHECK (twice < 50),
      n int, share int GENERATED ALWAYS AS (60 / n) VIRTUAL)""")
    load(job, "id,n\n1,1\n1,2\n2,30\n3,\n", code=4)
    assert rows(job) == "(1,2,1,60)" and rejects(job) == [(4, "23514"), (5, "23502")]
    job.sql("DROP TABLE t_et")
    load(job, "id,n\n1,3\n4,5\n4,0\n1,40\n5,6\n", *UPSERT, code=4)
    assert rows(job, "id, twice") == "(1,6) (4,0) (5,12)" and rejects(job) == [(5, "23514")]


def test_a_not_null_that_is_not_valid_holds_for_each_change(job):
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, NULL, 0), (2, 0, 0);
      ALTER TABLE t ADD CONSTRAINT filled NOT NULL a NOT VALID""")
    load(job, "id,a,b\n3,,1\n4,1,1\n", code=4)
    assert rejects(job) == [(2, "23502")]
    job.sql("DROP TABLE t_et")
    job.write("in.txt", "b|1|5\na|1|6\nb|2|7\nb|2|8\n")
    job.script(f"""DEFINE SCHEMA s (op VARCHAR(1), id VARCHAR(9), n VARCHAR(9)); APPLY CASE
      WHEN op = 'a' THEN ('UPDATE t SET a = :n WHERE id = :id;') ELSE ('UPDATE t SET b = :n WHERE id = :id;') END
      TO OPERATOR ($UPDATE) SELECT * FROM {reader()};""")
    job.run(code=4)
    assert rows(job) == "(1,6,0) (2,0,8) (4,1,1)" and rejects(job) == [(1, "23502")]


def test_temporal_primary_keys(job):
    job.server.admin("CREATE EXTENSION btree_gist")
    job.sql("CREATE TABLE t (id int, during int4range, n int, PRIMARY KEY (id, during WITHOUT OVERLAPS))")
    load(job, 'id,during,n\n1,"[1,5)",1\n1,"[4,6)",2\n1,"[5,9)",3\n1,"[1,5)",1\n2,empty,4\n', code=4)
    assert rows(job) == '(1,"[1,5)",1) (1,"[5,9)",3)' and rejects(job) == [(6, "23514")]
    assert [line for line, _ in rejects(job, "t_uv")] == [3]
    job.sql("DROP TABLE t_et, t_uv")
    load(job, 'id,during,n\n1,"[1,5)",7\n2,"[3,9)",8\n2,"[1,5)",9\n2,"[3,9)",6\n1,"[8,12)",5\n', *UPSERT, code=4)
    assert rows(job) == '(1,"[1,5)",7) (1,"[5,9)",3) (2,"[3,9)",6)' and rejects(job, "t_uv") == [(4, "23P01"), (6, "23P01")]


def test_temporal_foreign_keys_need_a_covering_period_not_an_equal_one(job):
    job.server.admin("CREATE EXTENSION btree_gist")
    job.sql("""CREATE TABLE p (id int, during int4range, PRIMARY KEY (id, during WITHOUT OVERLAPS)); INSERT INTO p VALUES (1, '[1,9)');
      CREATE TABLE t (id int PRIMARY KEY, up int, during int4range, FOREIGN KEY (up, PERIOD during) REFERENCES p)""")
    load(job, 'id,up,during\n1,1,"[2,3)"\n1,1,"[3,4)"\n2,1,"[8,12)"\n3,1,"[1,9)"\n', *UPSERT, code=4)
    assert rows(job) == '(1,1,"[3,4)") (3,1,"[1,9)")' and rejects(job) == [(4, "23503")]
    job.sql("""DROP TABLE t, t_et; CREATE TABLE t (id int, up int, during int4range, PRIMARY KEY (id, during WITHOUT OVERLAPS),
      FOREIGN KEY (up, PERIOD during) REFERENCES t)""")
    load(job, 'id,up,during\n2,1,"[2,3)"\n1,,"[1,9)"\n3,1,"[8,12)"\n', code=4)
    assert rows(job) == '(1,,"[1,9)") (2,1,"[2,3)")' and rejects(job) == [(4, "23503")]
