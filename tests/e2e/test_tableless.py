"""Loading where Convoy can make no tables of its own, and choosing where it makes them."""

import pytest
from conftest import ddl, load, numbered
from lib.rig import PASSWORD, Server
from test_takeover import ROWS, assert_nothing_is_left, die_half_way, elsewhere


@pytest.fixture(scope="module")
def server():
    with Server(["fsync=off", "wal_level=logical"]) as started:
        yield started


@pytest.fixture
def published(job):
    """Afterwards, the publication must have sent no table but t."""
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v <> 'bad'))")
    job.server.admin("CREATE PUBLICATION everything FOR ALL TABLES")
    job.server.admin("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
    yield job
    # A message that starts with R describes a relation: its number, schema and name.
    sent = job.server.admin("""SELECT DISTINCT split_part(encode(substr(data, 6), 'escape'), '\\000', 2) FROM
        pg_logical_slot_get_binary_changes('s', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')
        WHERE get_byte(data, 0) = 82""")
    job.server.admin("SELECT pg_drop_replication_slot('s')")
    assert {name for name, in sent} - {"gate"} == {"t"}


def become_writer(job):
    job.server.admin(f"""DROP ROLE IF EXISTS writer; CREATE ROLE writer LOGIN PASSWORD '{PASSWORD}';
        REVOKE CREATE ON SCHEMA public FROM PUBLIC; REVOKE TEMP ON DATABASE dw FROM PUBLIC; GRANT INSERT ON t TO writer""")
    job.environment["PGUSER"] = "writer"


@pytest.mark.parametrize("mode, rows, rejects", [
    ("append", "(1,old) (2,b) (4,d)", "1,a\nx,c\n3,bad\n2,again\n"),
    ("upsert", "(1,a) (2,again) (4,d)", "x,c\n3,bad\n"),
    ("update", "(1,a)", "2,b\nx,c\n3,bad\n2,again\n4,d\n"),
    ("delete", "", "2,b\nx,c\n3,bad\n2,again\n4,d\n"),
    ("replace", "(1,a) (2,b) (4,d)", "x,c\n3,bad\n2,again\n"),
])
def test_every_mode_loads_under_a_publication(published, mode, rows, rejects):
    published.sql("INSERT INTO t VALUES (1, 'old')")
    published.write("in.csv", "id,v\n1,a\n2,b\nx,c\n3,bad\n2,again\n4,d\n")
    published.convoy("load", "in.csv", "t", "--mode", mode, "--max-errors", "9", code=4).says("makes no tables of its own")
    assert published.texts("SELECT * FROM t ORDER BY id") == rows.split()
    assert published.output("convoy", "rejects", "t").decode() == "id,v\n" + rejects
    assert_nothing_is_left(published)


def test_a_script_with_ddl_and_a_stream_publishes_nothing_of_its_own(published):
    published.write("in.txt", "1|a\nshort\n2|bad\n")
    published.script(ddl("INS t (9, 'z')"), load("$STREAM", reader="RecordErrorFileName = 'malformed'"))
    published.run(code=4)
    assert published.sql("SELECT id FROM t ORDER BY 1") == [(1,), (9,)]
    assert published.read("malformed") == b"short\n"
    assert published.output("convoy", "rejects", "t") == b"2|bad\n"


@pytest.mark.parametrize("first_step", ["INS t (0, 'a')", "INS t (-1, 'b')"])
def test_such_a_load_has_checkpoints_and_is_taken_over_with_its_rejects(published, first_step):
    published.gate("NEW.id = 3000")
    published.sql("ALTER TABLE rig.gate REPLICA IDENTITY FULL")
    published.write("in.txt", "x|a\n" + numbered(1, ROWS))
    fill = load(target="ExistingRows = 'Keep'")
    published.script(ddl("INS t (0, 'a')"), fill)
    die_half_way(published, "try1")
    published.script(ddl(first_step), fill)
    other = elsewhere(published, "in.txt")
    assert other.run("try2", code=4).totals("Rows Applied", "Rows in Error Table 1") == (ROWS, 1)
    published.assert_each_once(ROWS, "t WHERE id > 0")
    assert other.output("convoy", "rejects", "t") == b"x|a\n"
    assert_nothing_is_left(published)


def test_a_published_schema_counts_too_unless_the_work_schema_is_another(job):
    if job.value("SELECT current_setting('server_version_num')::int") < 150000:
        pytest.skip("PostgreSQL 14 cannot publish a schema")
    job.sql("CREATE TABLE t (id int); CREATE SCHEMA work")
    job.server.admin("CREATE PUBLICATION part FOR TABLES IN SCHEMA public")
    job.write("in.csv", "id\n1\nx\n2\n")
    job.convoy("load", "in.csv", "t", code=4).says("makes no tables of its own")
    job.convoy("load", "in.csv", "t", "--work-schema", "work", code=4)
    assert job.sql("SELECT sourceline FROM work.t_et") == [(3,)]
    assert_nothing_is_left(job)


@pytest.mark.parametrize("key, ids, rejects", [("", [1, 1, 2], "x,b\n"), ("PRIMARY KEY", [1, 2], "x,b\n1,c\n")])
def test_a_role_that_may_only_insert_loads(job, key, ids, rejects):
    job.sql(f"CREATE TABLE t (id int {key}, v text)")
    become_writer(job)
    job.write("in.csv", "id,v\n1,a\nx,b\n1,c\n2,d\n")
    job.convoy("load", "in.csv", "t", code=4)
    assert [id for id, in job.sql("SELECT id FROM t ORDER BY 1")] == ids
    assert job.output("convoy", "rejects", "t").decode() == "id,v\n" + rejects
    job.write("in.csv", "id,v\ny,e\n3,f\n4,g\n")
    job.convoy("load", "in.csv", "t", code=4)
    assert job.output("convoy", "rejects", "t") == b"id,v\ny,e\n"
    assert_nothing_is_left(job)


def test_too_many_rejects_leave_such_a_table_as_it_was(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY)")
    become_writer(job)
    job.write("in.csv", "id\n1\n1\n1\n2\n")
    job.convoy("load", "in.csv", "t", "--max-errors", "1", code=12)
    assert job.sql("TABLE t") == []
    assert_nothing_is_left(job)


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_the_work_schema_takes_all_of_convoys_tables(job, mode):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE SCHEMA work")
    job.gate()
    job.write("in.csv", "id,v\n1,a\nx,b\n2,c\n")
    run = job.start("load", "in.csv", "t", "--mode", mode, "--work-schema", "work", command="convoy")
    job.at_gate()
    assert job.tables() == {"t"}
    job.open_gate()
    run.finish(4).says("--work-schema work")
    assert job.output("convoy", "rejects", "t", "--work-schema", "work") == b"id,v\nx,b\n"
