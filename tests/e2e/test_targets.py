"""Load and Inserter on tables of every kind."""

import pytest
from conftest import ddl, load, numbered

ALL = ("Rows Sent To RDBMS", "Rows Applied", "Rows in Error Table 1", "Rows in Error Table 2", "Duplicate Rows")


def trigger(job, body, when="BEFORE"):
    job.sql(f"""CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; RETURN NEW; END $$;
        CREATE TRIGGER f {when} INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()""")


@pytest.mark.parametrize("value", [":v", "LOWER(INITCAP(:v))"], ids=["direct", "staged"])
def test_each_kind_of_reject_keeps_its_line_and_bytes(job, value):
    job.sql("""CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT generate_series(1, 9000) EXCEPT SELECT 8000;
        CREATE TABLE t (id int NOT NULL REFERENCES p DEFERRABLE INITIALLY DEFERRED CHECK (id <> 3000), v text)""")
    trigger(job, "IF NEW.id = 5000 THEN RAISE 'no' USING errcode = 'U0001'; END IF; IF NEW.id = 6000 THEN RETURN NULL; END IF")
    content = numbered(1, 9000) + "x|a\n|b\n"
    run = job.load(content, code=4, operator="$LOAD[3]", insert=f"INS t (:id, {value})", fields="id,v")
    assert run.totals(*ALL, "Rows Filtered") == (9002, 8996, 5, 0, 0, 1)
    rejects = job.sql("SELECT sourceline, sqlstate, convert_from(dataparcel, 'UTF8'), sourcefile, jobid FROM t_et ORDER BY 1")
    lines = content.splitlines()
    assert rejects == [(line, state, lines[line - 1], "in.txt", run.id)
                       for line, state in [(3000, "23514"), (5000, "U0001"), (8000, "23503"), (9001, "22P02"), (9002, "23502")]]
    assert job.tables() == {"p", "t", "t_et"}


@pytest.mark.parametrize("key", ["PRIMARY KEY", "UNIQUE", "PRIMARY KEY DEFERRABLE"])
@pytest.mark.parametrize("sessions", [1, 3])
def test_the_first_row_wins_its_key_whatever_the_sessions(job, key, sessions):
    job.sql(f"CREATE TABLE t (id int {key}, v text CHECK (v <> 'bad'))")
    run = job.load("9000|bad\n7000|first\n" + numbered(1, 9000) + "1|late\n" + numbered(2, 2), code=4,
                   operator=f"$LOAD[{sessions}]", target=f"MaxSessions = {sessions}")
    assert run.totals(*ALL) == (9004, 9000, 1, 2, 1)
    assert job.sql("SELECT id, length(v) FROM t WHERE id IN (1, 7000, 9000) ORDER BY 1") == [(1, 2000), (7000, 5), (9000, 2000)]
    assert job.sql("SELECT id, sourceline FROM t_uv ORDER BY 2") == [(7000, 7002), (1, 9003)]


@pytest.mark.parametrize("definition, operator, kept", [
    ("CREATE TABLE t (id INT, v JSON)", "$LOAD", 2),
    ("CREATE MULTISET TABLE t (id INT, v JSON) NO PRIMARY INDEX", "$LOAD", 4),
    ("CREATE MULTISET TABLE t (id INT, v JSON) PRIMARY INDEX (id)", "$LOAD", 2),
    ("CREATE MULTISET TABLE t (id INT, v JSON) PRIMARY INDEX (id)", "$INSERTER", 4),
    ("CREATE SET TABLE t (id INT, v JSON)", "$INSERTER", 2),
    ("CREATE SET TABLE t (id INT, v JSON, n INT GENERATED ALWAYS AS IDENTITY)", "$LOAD", 4),
])
def test_identical_rows(job, definition, operator, kept):
    job.write("in.txt", "|{}\n|{}\n|[]\n|[]\n")
    job.script(ddl(definition), load(operator, fields="id,v"))
    assert job.run().totals("Rows Applied") == (kept,)
    assert job.value("SELECT count(*) FROM t") == kept


def test_nulls_collide_in_a_key_and_identical_rows_are_still_dropped(job):
    job.write("in.txt", "|{}\n|{}\n|[]\n|[]\n")
    job.script(ddl("CREATE TABLE t (id INT UNIQUE, v JSON)"), load(fields="id,v"))
    assert job.run(code=4).totals("Rows Applied", "Rows in Error Table 2", "Duplicate Rows") == (1, 1, 2)
    assert job.texts("TABLE t") == ["(,{})"]


def test_inserter_compares_with_the_rows_that_a_set_table_has(job):
    job.write("in.txt", "1\n2\n")
    job.script(ddl("CREATE SET TABLE t (id INT, source CHAR(4) DEFAULT 'file')", "INS t (1, 'file')", "INS t (2, 'hand')"),
               load("$INSERTER", fields="id"))
    assert job.run().totals("Rows Applied", "Duplicate Rows") == (1, 1)
    assert job.sql("SELECT * FROM t ORDER BY 1, 2") == [(1, "file"), (2, "file"), (2, "hand")]


def test_inserter_names_the_later_of_two_rows_and_changes_nothing(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (0, 'kept')")
    job.load(numbered(1, 9000) + "5|again\n", code=12, operator="$INSERTER[3]").says("in.txt:9001", "t_pkey")
    assert job.sql("TABLE t") == [(0, "kept")]
    assert job.tables() == {"t"}


def test_children_may_come_before_their_parents(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t, n int CHECK (n > 0))")
    rows = ["1|2|1", "1||2", "3|4|1", "9||0", "5|9|1", "6|99|1", "7|6|1", "4|3|1", "2||1"]
    assert job.load("\n".join(rows), code=4).totals(*ALL) == (9, 4, 4, 1, 0)
    assert job.sql("SELECT * FROM t ORDER BY 1") == [(1, 2, 1), (2, None, 1), (3, 4, 1), (4, 3, 1)]
    assert job.sql("SELECT sourceline FROM t_et ORDER BY 1") == [(4,), (5,), (6,), (7,)]


def test_sessions_that_wait_for_each_other_become_one(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE TABLE counter AS SELECT 0 AS n")
    trigger(job, "IF NEW.id % 500 = 0 THEN UPDATE counter SET n = n + 1; END IF", "AFTER")
    job.load(numbered(1, 9000), operator="$LOAD[3]").says("going on with one session")
    job.assert_each_once(9000)
    assert job.value("TABLE counter") == 18


def test_partitions_views_and_row_security(job):
    job.sql("""CREATE TABLE t (id int, v text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE base (id int, v text); CREATE VIEW small AS SELECT * FROM base WHERE id < 10 WITH CHECK OPTION;
        CREATE TABLE guarded (id int, v text); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY small ON guarded USING (id < 10)""")
    for table in ["t", "small", "guarded"]:
        job.load("1|a\n10|b\n2|c\n", code=4, table=table)
        assert job.sql(f"TABLE {table}") == [(1, "a"), (2, "c")]
        assert job.sql(f"SELECT sourceline FROM {table}_et") == [(2,)]


def test_a_key_too_long_for_its_index_costs_its_row(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE INDEX ON t (v)")
    long = job.value("SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n")
    job.load(f"1|a\n2|{long}\n", code=4).says("in.txt:2")
    assert job.sql("TABLE t") == [(1, "a")]


def test_error_tables_are_added_to_but_never_taken_over(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, jobid text); CREATE TABLE mine (a int)")
    for _ in range(2):
        job.sql("TRUNCATE t")
        job.load("x|a\n1|a\n1|b\n", code=4)
    assert job.sql("SELECT count(DISTINCT jobid) FROM t_et") == [(2,)]
    assert job.sql("SELECT jobid, count(DISTINCT jobid_) FROM t_uv GROUP BY 1") == [("b", 2)]
    job.sql("TRUNCATE t")
    for attribute in ["ErrorTable1", "ErrorTable2", "LogTable"]:
        job.load("1|a\n", code=12, target=f"{attribute} = 'mine'").says("Convoy did not make it")
    assert job.tables() == {"t", "mine", "t_et", "t_uv"}


@pytest.mark.parametrize("value", [":v", "LOWER(INITCAP(:v))"], ids=["direct", "staged"])
def test_the_error_limit_counts_over_all_sessions(job, value):
    job.sql("CREATE TABLE t (id int CHECK (id % 3000 <> 0), v text)")
    options = dict(operator="$LOAD[3]", insert=f"INS t (:id, {value})", fields="id,v")
    job.load(numbered(1, 9000), code=12, target="ErrorLimit = 3", **options).says("ErrorLimit of 3", "first bad row is in.txt:3000")
    assert job.sql("TABLE t") == []
    assert job.tables() == {"t"}
    job.load(numbered(1, 9000), code=4, target="ErrorLimit = 4", **options)


def test_a_fault_of_the_server_is_not_a_reject(job):
    job.sql("CREATE TABLE t (id int)")
    trigger(job, "RAISE 'disk full' USING errcode = '53100'")
    job.load("1\n", code=12).says("disk full")
    assert job.tables() == {"t"}


def test_a_wildcard_insert_and_a_working_database(job):
    job.sql('CREATE SCHEMA "Shop"; CREATE TABLE "Shop"."Item" ("Id" int, v text, n int GENERATED ALWAYS AS (7) STORED)')
    job.load("a|1\n", insert="INSERT INTO ITEM;", fields="V,id", target="WildcardInsert = 'Y', WorkingDatabase = 'shop'")
    assert job.sql('TABLE "Shop"."Item"') == [(1, "a", 7)]


def test_missing_tables_and_privileges_are_named(job):
    job.server.admin("CREATE TABLE theirs (id int); CREATE SCHEMA shut; GRANT USAGE ON SCHEMA shut TO loader;"
                     "CREATE TABLE shut.t (id int); GRANT INSERT ON shut.t TO loader")
    job.load("1\n", code=12, table="thiers").says("3807: Object 'thiers' does not exist", "did you mean theirs?")
    job.load("1\n", code=12, table="theirs").says("lacks the INSERT privilege")
    job.load("1\n", code=12, table="shut.t", operator="$INSERTER", target="LogTable = 'shut.ledger'").says("needs the CREATE privilege")
    job.load("1\n", table="shut.t", operator="$INSERTER", target="LogTable = 'public.ledger'")
    assert job.server.admin("TABLE shut.t") == [(1,)]


def test_fewer_sessions_will_do_unless_min_sessions_says_no(job):
    job.server.admin("ALTER DATABASE dw CONNECTION LIMIT 3")
    job.sql("CREATE TABLE t (id int, v text)")
    job.load(numbered(1, 9000), code=12, target="MinSessions = 3, TenacityHours = 0").says("of 3 sessions could log on", "MinSessions is 3")
    job.load(numbered(1, 9000), operator="$LOAD[3]").says("of 3 sessions could log on")
    job.assert_each_once(9000)


def test_max_sessions_and_input_order(job):
    job.sql("CREATE TABLE t (id int, v text, n serial, pid int DEFAULT pg_backend_pid())")
    job.load(numbered(1, 12000), fields="id,v", target="MaxSessions = 1")
    assert job.sql("SELECT count(DISTINCT pid), bool_and(n = id) FROM t") == [(1, True)]
    job.sql("TRUNCATE t")
    job.load(numbered(1, 12000), fields="id,v")
    assert job.value("SELECT count(DISTINCT pid) FROM t") > 1
