"""Views that follow a name, global temporary tables, and how the dictionary shows them."""

import psycopg2
import pytest

from conftest import ddl, load
from lib.rig import server_programs


def run(job, *groups, code=0):
    job.script(ddl(*groups))
    return job.run(code=code)


def failure(job, query):
    with pytest.raises(psycopg2.Error) as caught:
        job.sql(query)
    return caught.value.pgcode, caught.value.diag.message_primary


def missing(name):
    return "42P01", f"Object '{name}' does not exist."


def functions(job):
    return job.value("SELECT count(*) FROM pg_proc WHERE proname ~ '^convoy_'")


def as_admin(job, sql):
    return job.server.admin(sql)


@pytest.fixture
def stack(job):
    """A table, a view on it, and a view on that."""
    run(job, "CREATE MULTISET TABLE t (k INTEGER, s VARCHAR(3))", "INSERT INTO t VALUES (1, 'old')",
        "REPLACE VIEW v AS SELECT k, s FROM t WHERE k > 0", "REPLACE VIEW w (n, word) AS SELECT k, s FROM v")
    return job


@pytest.fixture
def other(stack):
    """There is also the role `other`, which may make objects."""
    stack.server.admin("CREATE ROLE other")
    as_admin(stack, "GRANT ALL ON SCHEMA public TO other; GRANT SELECT ON t, v TO other")
    yield stack
    stack.server.new_database()
    stack.server.admin("DROP ROLE other")


def test_views_stay_with_the_name_through_a_swap(stack):
    run(stack, "CREATE TABLE fresh AS t WITH NO DATA", "INSERT INTO fresh VALUES (2, 'new')",
        "RENAME TABLE t TO former; RENAME TABLE fresh TO t", "DROP TABLE former")
    assert stack.sql("TABLE w") == [(2, "new")]
    assert functions(stack) == 0


@pytest.mark.parametrize("removal", ["DROP TABLE t", "RENAME TABLE t TO former"])
def test_a_view_fails_until_a_later_job_makes_its_table(stack, removal):
    run(stack, removal, "CREATE MULTISET TABLE nothing (k INTEGER)")
    for query in ["TABLE v", "SELECT count(*) FROM w", "SELECT FROM v WHERE false", "SELECT FROM nothing LEFT JOIN v USING (k)"]:
        assert failure(stack, query) == missing("public.t")
    run(stack, "INSERT INTO nothing SELECT n FROM w", code=12).says("3807", "public.t")
    run(stack, "CREATE MULTISET TABLE t (extra DATE, s VARCHAR(9), k BIGINT)", "INSERT INTO t VALUES (NULL, 'much more', 5000000000)")
    assert stack.sql("TABLE w") == [(5000000000, "much more")]
    assert functions(stack) == 0


def test_a_view_waits_for_all_its_tables(stack):
    run(stack, "CREATE DATABASE far", "CT far.u (k INTEGER)", "DATABASE far",
        "REPLACE VIEW public.pair AS SELECT t.s FROM public.t JOIN u ON u.k = t.k", "DROP TABLE public.t", "DROP TABLE u")
    run(stack, "CT t (k INTEGER, s CHAR(1))", "CT u (k INTEGER)", "INSERT INTO t VALUES (1, 'a')")
    assert failure(stack, "TABLE pair") == missing("far.u")
    run(stack, "REPLACE VIEW far.u AS SELECT 1 AS k")
    assert stack.sql("TABLE pair") == [("a",)]


def test_a_view_that_no_longer_fits_says_why_and_recovers(stack):
    run(stack, "DROP TABLE t", "CREATE MULTISET TABLE t (k INTEGER)", "INSERT INTO t VALUES (3)")
    code, message = failure(stack, "TABLE w")
    assert code == "42703" and "public.v could not be rebuilt: column" in message
    run(stack, "ALTER TABLE t ADD s CHAR(2)")
    assert stack.sql("TABLE w") == [(3, None)]


def test_a_table_from_another_client_does_not_make_the_view_look_empty(stack):
    run(stack, "DROP TABLE t")
    stack.sql("CREATE TABLE t (k integer, s text)")
    assert "has not been rebuilt" in failure(stack, "TABLE v")[1]
    run(stack, "REPLACE VIEW v AS SELECT k, s FROM t")
    assert stack.sql("TABLE w") == [] and functions(stack) == 0


@pytest.mark.parametrize("size", [3, 8])
def test_a_view_keeps_its_rights_comments_and_options(other, size):
    job = other
    job.sql("""GRANT UPDATE (s) ON v TO other WITH GRANT OPTION; REVOKE TRUNCATE ON v FROM loader;
        COMMENT ON VIEW v IS 'it''s v'; COMMENT ON COLUMN v.s IS 'a word'; ALTER VIEW v ALTER s SET DEFAULT 'd';
        ALTER VIEW v SET (security_barrier = true, check_option = local);
        ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO PUBLIC""")
    facts = """SELECT ARRAY(SELECT unnest(relacl)::text ORDER BY 1), ARRAY(SELECT unnest(reloptions) ORDER BY 1), relowner,
        obj_description(c.oid), col_description(c.oid, 2), attacl::text, atthasdef
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum = 2 WHERE relname = 'v'"""
    before = job.sql(facts)
    run(job, "DROP TABLE t", f"CREATE MULTISET TABLE t (k INTEGER, s VARCHAR({size}))")
    assert job.sql(facts) == before
    assert failure(job, "INSERT INTO v VALUES (-1)")[0] == "44000"


def test_a_definition_does_not_depend_on_the_session(job):
    job.sql("""CREATE TABLE t (d date); CREATE VIEW "it's $$ 100%" ("é ""x" ) AS
        SELECT d + INTERVAL '-1 day 2 hours' FROM t WHERE d = DATE '2024-02-03' AND 'a\n\\b' <> ''""")
    run(job, "SET DateStyle = 'SQL, DMY'", "SET IntervalStyle = sql_standard", "DROP TABLE t")
    run(job, "CT t (d DATE)", "INSERT INTO t VALUES (DATE '2024-02-03')")
    assert job.texts('''TABLE "it's $$ 100%"''') == ['("2024-02-02 02:00:00")']


def test_views_can_be_dropped_renamed_and_replaced_under_others(stack):
    run(stack, "REPLACE VIEW v AS SELECT 'first' AS x, s, k + 1 AS k FROM t")
    assert stack.sql("TABLE w") == [(2, "old")]
    run(stack, "REPLACE VIEW v AS SELECT k FROM t")
    assert "could not be rebuilt" in failure(stack, "TABLE w")[1]
    run(stack, "DROP VIEW v")
    assert failure(stack, "TABLE w") == missing("public.v")
    run(stack, "RENAME VIEW w TO x", "CREATE VIEW next AS SELECT k, s FROM t", "RENAME VIEW next TO v")
    assert stack.sql("TABLE x") == [(1, "old")]
    run(stack, "DROP TABLE t", "DROP VIEW v", "DROP VIEW x")
    assert functions(stack) == 0


def test_a_waiting_view_survives_a_dump(stack):
    run(stack, "DROP TABLE t")
    dump = stack.output(server_programs() / "pg_dump")
    stack.server.new_database()
    stack.output(server_programs() / "psql", "-X", given=dump)
    assert failure(stack, "TABLE w") == missing("public.t")
    run(stack, "CT t (k INTEGER, s VARCHAR(3))", "INSERT INTO t VALUES (2, 'new')")
    assert stack.sql("TABLE w") == [(2, "new")]


def test_a_view_that_joins_two_others_outlasts_a_change_of_type(job):
    run(job, "CT t (k INTEGER)", "REPLACE VIEW a AS SELECT k FROM t", "REPLACE VIEW b AS SELECT k FROM t",
        "REPLACE VIEW c AS SELECT a.k FROM a JOIN b ON a.k = b.k", "DROP TABLE t", "CT t (k CHAR(1))", "INSERT INTO t VALUES ('x')")
    assert job.sql("TABLE c") == [("x",)] and functions(job) == 0


@pytest.mark.parametrize("view", ["CREATE VIEW fresh", "REPLACE VIEW v"])
def test_a_view_cannot_read_a_volatile_table(job, view):
    job.sql("CREATE VIEW v AS SELECT 4 AS k")
    run(job, "CREATE VOLATILE TABLE t (k INTEGER) ON COMMIT PRESERVE ROWS", f"{view} AS SELECT k FROM t",
        code=12).says("cannot read a volatile table", "GLOBAL TEMPORARY")
    assert job.sql("TABLE v") == [(4,)]


def test_columns_change_under_views(stack):
    run(stack, "ALTER TABLE t ADD s VARCHAR(20)", "INSERT INTO t VALUES (2, 'a longer value')")
    assert stack.sql("SELECT word FROM w WHERE n = 2") == [("a longer value",)]
    run(stack, "REPLACE VIEW keys AS SELECT k FROM t", "ALTER TABLE t DROP s")
    assert stack.value("SELECT count(*) FROM keys") == 2
    assert failure(stack, "TABLE w")[0] == "42703"


@pytest.mark.parametrize("making, reason", [
    ("CREATE MATERIALIZED VIEW x AS TABLE t", "is a materialized view"),
    ("CREATE VIEW x AS TABLE t; ALTER VIEW x OWNER TO other", "belongs to the role other"),
    ("CREATE VIEW x AS TABLE t; CREATE RULE r AS ON DELETE TO x DO INSTEAD NOTHING; ALTER VIEW x OWNER TO loader", "has a rule"),
    ("CREATE VIEW x AS TABLE t; CREATE TRIGGER g INSTEAD OF UPDATE ON x FOR EACH ROW "
     "EXECUTE FUNCTION suppress_redundant_updates_trigger(); ALTER VIEW x OWNER TO loader", "has a trigger")])
def test_a_view_that_must_be_left_alone_stops_the_change(other, making, reason):
    as_admin(other, making)
    for change in ["DROP TABLE t", "RENAME TABLE t TO u", "ALTER TABLE t ADD s VARCHAR(9)"]:
        run(other, change, code=12).says("public.x", reason)
    assert other.sql("TABLE w") == [(1, "old")] and functions(other) == 0


def test_another_roles_view_on_top_matters_only_if_columns_change(other):
    as_admin(other, "CREATE VIEW x AS TABLE v; ALTER VIEW x OWNER TO other; GRANT SELECT ON x TO loader")
    run(other, "DROP TABLE t", "CT t (k INTEGER, s VARCHAR(3))", "INSERT INTO t VALUES (2, 'new')")
    run(other, "ALTER TABLE t ADD s VARCHAR(9)", code=12).says("public.x", "belongs to the role other")
    assert other.sql("TABLE x") == [(2, "new")]
    run(other, "DROP TABLE t", "CT t (k INTEGER, s VARCHAR(9))")
    assert "belongs to the role other" in failure(other, "TABLE x")[1]


def test_a_stored_query_is_read_with_its_owners_rights(other):
    job = other
    as_admin(job, """GRANT other TO loader; ALTER VIEW v OWNER TO other;
        CREATE SCHEMA private AUTHORIZATION loader; CREATE VIEW x AS SELECT k FROM t; ALTER VIEW x OWNER TO other""")
    job.sql("CREATE TABLE private.p (k integer); CREATE OR REPLACE VIEW x AS SELECT k FROM t JOIN private.p USING (k)")
    run(job, "DROP TABLE t", "CT t (k BIGINT, s VARCHAR(9))", "GRANT SELECT ON t TO other", "INSERT INTO t VALUES (2, 'new')")
    assert job.sql("TABLE w") == [(2, "new")]
    assert job.value("SELECT viewowner FROM pg_views WHERE viewname = 'v'") == "other"
    assert "permission denied for schema private" in failure(job, "TABLE x")[1]


@pytest.mark.parametrize("change", ["ALTER VIEW v OWNER TO other",
                                    """UPDATE pg_proc SET prosrc = replace(prosrc, '"format":1', '"format":2') WHERE proname ~ '^convoy_'"""])
def test_a_query_of_another_owner_or_format_is_kept_unread(other, change):
    run(other, "DROP TABLE t")
    as_admin(other, f"GRANT other TO loader; {change}")
    run(other, "CT t (k INTEGER, s VARCHAR(3))")
    assert "has not been rebuilt" in failure(other, "TABLE v")[1]


GLOBAL = "CREATE SET GLOBAL TEMPORARY TABLE g (k INTEGER NOT NULL, n INTEGER DEFAULT 7) "
KEPT = GLOBAL + "PRIMARY INDEX (k) ON COMMIT PRESERVE ROWS"
RESULT = "CREATE MULTISET TABLE r (k INTEGER, n INTEGER)"


def test_each_session_has_its_own_rows(job):
    run(job, KEPT, RESULT, "INSERT INTO g (k) VALUES (1)", "INSERT INTO r SELECT k, n FROM g")
    run(job, "INSERT INTO g VALUES (2, 2)", "INSERT INTO r SELECT k, n FROM g")
    assert job.sql("TABLE r ORDER BY 1") == [(1, 7), (2, 2)]
    assert job.sql("TABLE g") == []
    run(job, "INSERT INTO g VALUES (1, 1)", "INSERT INTO g VALUES (1, 1)", code=12).says("2802")


def test_rows_end_at_commit_by_default(job):
    run(job, GLOBAL + "PRIMARY INDEX (k)", RESULT, "INSERT INTO g VALUES (1, 1); INSERT INTO r SELECT k, n FROM g",
        "INSERT INTO r SELECT k + 1, n FROM g")
    assert job.sql("TABLE r") == [(1, 1)]


def test_an_instance_has_the_tables_indexes(job):
    job.script(ddl(GLOBAL + "UNIQUE PRIMARY INDEX (k) ON COMMIT PRESERVE ROWS", RESULT, "INSERT INTO g VALUES (1, 1)",
                   "INSERT INTO g VALUES (1, 2)", "CREATE UNIQUE INDEX later (n) ON g", "INSERT INTO g VALUES (2, 1)",
                   "DROP INDEX later ON g", "INSERT INTO g VALUES (3, 1)", "INSERT INTO r SELECT k, n FROM g",
                   attributes="ErrorList = '2801'"))
    assert job.run().out.count("RDBMS error 2801") == 2
    assert job.sql("TABLE r ORDER BY 1") == [(1, 1), (3, 1)]


def test_only_an_empty_instance_follows_an_alter(job):
    run(job, KEPT, "INSERT INTO g VALUES (1, 1)", "DELETE FROM g", "ALTER TABLE g ADD m INTEGER", "INSERT INTO g VALUES (1, 1, 1)")
    run(job, "INSERT INTO g VALUES (1, 1, 1)", "ALTER TABLE g DROP m", "INSERT INTO g VALUES (2, 2)", code=12).says("was altered")


def test_instances_hide_nothing_and_go_with_their_table(job):
    run(job, KEPT, RESULT, "CREATE DATABASE far", KEPT.replace(" g ", " far.g "), "INSERT INTO g VALUES (1, 1)",
        "INSERT INTO far.g VALUES (2, 2)", "DROP TABLE g", KEPT, "INSERT INTO r SELECT k, n FROM g",
        "RENAME TABLE far.g TO far.h", "INSERT INTO r SELECT k, n FROM far.h", "DROP TABLE g")
    assert job.sql("TABLE r") == [(2, 2)] and job.tables() == {"r"}


@pytest.mark.parametrize("operator", ["$LOAD", "$INSERTER", "$UPDATE", "$STREAM"])
def test_the_lasting_table_takes_no_rows(job, operator):
    run(job, KEPT)
    assert "global_temporary_table_holds_no_rows" in failure(job, "INSERT INTO g VALUES (1, 1)")[1]
    job.write("in.txt", "1|1\n")
    job.script(load(operator, "INSERT INTO g VALUES (:k, :n)", "k,n"))
    job.run(code=12).says("g is a global temporary table")


def answer(job, query):
    job.sql("DROP TABLE IF EXISTS answer")
    run(job, f"CREATE MULTISET TABLE answer AS ({query}) WITH DATA")
    return job.sql("TABLE answer ORDER BY 1")


def test_the_dictionary_reads_marks_and_keys(job):
    job.sql("""CREATE TABLE t (a varchar(5), "b ""c" char(2) COLLATE "POSIX", d smallint, e text UNIQUE, f varchar(3),
          CONSTRAINT convoy_byteint_1 CHECK (d BETWEEN -128 AND 127),
          CONSTRAINT convoy_display_1 CHECK (true OR 'ZZ9' = '' OR d IS NULL),
          CONSTRAINT convoy_format_1 CHECK (true OR 'UPPERCASE' = '' OR f IS NULL));
        CREATE UNIQUE INDEX t_key ON t ((upper(rtrim(a)) COLLATE "C"), d, (rtrim("b ""c") COLLATE "C"));
        CREATE UNIQUE INDEX t_key_nulls ON t ((a IS NULL), d) WHERE a IS NULL""")
    assert answer(job, "SELECT ColumnName, UpperCaseFlag, ColumnType, ColumnLength, ColumnFormat FROM DBC.ColumnsV WHERE TableName = 't'") == [
        ("a", "N", "CV", 5, None), ('b "c', "C", "CF", 2, None), ("d", "N", "I1", 1, "ZZ9"), ("e", "C", "CO", None, None),
        ("f", "U", "CV", 3, None)]
    assert answer(job, "SELECT ColumnName, IndexName, ColumnPosition FROM DBC.IndicesV WHERE TableName = 't'") == [
        ("a", "t_key", 1), ('b "c', "t_key", 3), ("d", "t_key", 2), ("e", "t_e_key", 1)]


def test_the_dictionary_has_tables_statistics_and_queries(stack):
    run(stack, KEPT, "INSERT INTO t VALUES (2, NULL)", "COLLECT STATISTICS ON t COLUMN (k)")
    assert answer(stack, "SELECT StatsId, ColumnName, RowCount, UniqueValueCount, NullCount FROM DBC.StatsV WHERE TableName = 't'") == [
        (0, None, 2, None, None), (1, "k", 2, 2, 0), (2, "s", 2, 1, 1)]
    run(stack, "DROP TABLE t")
    assert answer(stack, "SELECT TableName, TableKind, CommitOpt FROM DBC.TablesV WHERE DatabaseName = 'public'") == [
        ("answer", "T", "N"), ("g", "T", "P"), ("v", "V", "N"), ("w", "V", "N")]
    assert answer(stack, """SELECT DISTINCT d.DatabaseName, u.UserName FROM DBC.DBQLogTbl AS q INNER JOIN DBC.Dbase AS d
        ON q.UserId = d.DatabaseId, DBC.Users u WHERE d.DatabaseName = 'loader' AND u.UserName = q.UserName""") == [("loader", "loader")]
