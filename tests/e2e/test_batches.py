"""Expressions on the workers, queries in binary form, and several targets of one reading."""

import pytest
from conftest import export, load, reader, to_table

LOCALES = {
    "C": "LOCALE 'C' ENCODING 'UTF8'",
    "libc": "LOCALE 'C.UTF-8' ENCODING 'UTF8'",
    "ICU": "LOCALE 'C' ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'de'",
    "Greek": "LOCALE 'C' ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'el'",
    "Turkish": "LOCALE 'C' ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'tr'",
}


def notes_path(job, database="dw"):
    """The trigger records how the rows reach t."""
    job.sql("""CREATE TABLE paths (is_copy boolean); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO paths VALUES (current_query() ~ 'COPY '); RETURN NULL; END $$;
        CREATE TRIGGER note AFTER INSERT ON t EXECUTE FUNCTION note()""", database=database)
    return lambda: job.sql("SELECT bool_and(is_copy) FROM paths", database=database)[0][0]


@pytest.mark.parametrize("locale", LOCALES)
def test_upper_and_lower_are_those_of_the_database(job, locale):
    if "icu" in LOCALES[locale] and not job.sql("SELECT FROM pg_collation WHERE collprovider = 'i' AND version() !~ ' 14\\.' LIMIT 1"):
        pytest.skip("this server has no ICU databases")
    for statement in ["DROP DATABASE IF EXISTS other WITH (FORCE)", f"CREATE DATABASE other OWNER loader TEMPLATE template0 {LOCALES[locale]}"]:
        job.server.admin(statement)
    job.sql("CREATE TABLE t (own text, changed text)", database="other")
    is_direct = notes_path(job, "other")
    job.environment["PGDATABASE"] = "other"
    words = ["Straße", "ΟΔΟΣ άι", "Iıİi", "ǆ ŉ ﬁ", "𐐨𐐀 𞤢", "Привет", "plain Text of more than sixteen bytes", "語"]
    for function in ["UPPER", "LOWER"]:
        job.load("\n".join(words) + "\n", operator="$INSERTER", insert=f"INS t (:v, {function}(:v))", fields="v")
        assert job.sql(f"SELECT count(*) FROM t WHERE changed = {function}(own)", database="other") == [(len(words),)]
        # ICU's lower case depends on where a sigma stands.
        assert is_direct() == (locale in ("C", "libc") or (locale, function) == ("ICU", "UPPER"))
        job.sql("TRUNCATE t, paths", database="other")


def test_common_expressions_need_no_staging(job):
    job.sql("CREATE TABLE t (id int, net numeric(9,2), share numeric(5,3), kind text, due date, age int, seen date)")
    is_direct = notes_path(job)
    lines = [f"{n}|{n}.25|{n % 4}|{['Air mail', 'ship', ''][n % 3]}|2024-01-31" for n in range(1, 1001)]
    job.load("\n".join(lines) + "\n", code=4, fields="id,price,parts,mode,day", insert="""INS t (:id, ROUND(:price * 0.9, 1), 1 / :parts,
        CASE WHEN :mode LIKE 'AIR%' THEN UPPER(:mode) WHEN :mode IN ('SHIP', 'RAIL') THEN 'slow' END,
        ADD_MONTHS(CAST(:day AS DATE), 1) + 1, EXTRACT(YEAR FROM CAST(:day AS DATE)) - 2000,
        CASE WHEN :mode IS NULL THEN CURRENT_DATE ELSE CAST(:day AS DATE) END)""")
    assert is_direct()
    assert job.texts("SELECT id, net, share, kind, due, age, seen = current_date FROM t WHERE id IN (1, 2, 999) ORDER BY id") == [
        "(1,1.10,1.000,slow,2024-03-01,24,f)", "(2,2.00,0.500,,2024-03-01,24,t)", '(999,899.30,0.333,"AIR MAIL",2024-03-01,24,f)']
    assert job.sql("SELECT count(*), min(errorfieldname), min(sqlstate), bool_and(sourceline % 4 = 0) FROM t_et") == [(250, "parts", "22012", True)]


SOURCE = """CREATE TABLE s AS SELECT n AS id, n / 7.0 AS exact, (n * 1e14)::float8 AS large, (n * 1e5)::real AS small, n % 2 = 0 AS even,
    timestamptz '2024-03-31 00:30+00' + n * interval '1 hour' AS at, 'é	' || n AS word, decode(md5(n::text), 'hex') AS bytes
    FROM generate_series(1, 3000) n; INSERT INTO s (id) VALUES (0)"""


def test_a_query_gives_its_own_values_to_columns_of_its_types(job):
    job.sql(SOURCE + "; CREATE TABLE t (LIKE s, CHECK (id <> 7))")
    job.script(to_table("INS t (:id, :exact, :large, :small, :even, :at, :word, :bytes)") + export("TABLE s") + ";")
    job.run(code=4)
    assert job.sql("SELECT id FROM (TABLE s EXCEPT ALL TABLE t) missing") == [(7,)] and job.value("SELECT count(*) FROM t") == 3000
    # Its bad row is kept as text that COPY reads.
    with job.server.connect() as connection, open(job.folder / "kept", "w+") as kept:
        kept.write(job.value("SELECT convert_from(dataparcel, 'UTF8') FROM t_et") + "\n")
        kept.seek(0)
        connection.cursor().copy_expert("COPY s FROM STDIN", kept)
    assert job.sql("SELECT count(*) FROM s WHERE id = 7 GROUP BY s") == [(2,)]


def test_a_query_gives_the_servers_text_to_text_columns(job):
    job.sql(SOURCE + "; CREATE TABLE t (id text, exact text, large text, small text, even text, at text, word text, bytes text)")
    job.environment["PGTZ"] = "Europe/Berlin"
    job.script(to_table("INS t (:id, :exact, :large, :small, :even, :at, :word, :bytes)") + export("TABLE s") + ";")
    job.run("-u", "SQLDialect = 'PostgreSQL'")
    assert job.sql("SELECT large, small, even, at FROM t WHERE id = '10'") == [("1e+15", "1e+06", "t", "2024-03-31 12:30:00+02")]


def test_an_empty_query_and_one_of_a_users_type(job):
    job.sql("CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN counted AS int; CREATE TABLE t (a text, b int)")
    job.script(*(to_table("INS t (:a, :b)", "$INSERTER") + export(query) + ";" for query in [
        "SELECT 'x'::text AS a, 1 AS b WHERE false", "SELECT 'glad'::mood AS a, 2 AS b", "SELECT 'y'::text AS a, 3::counted AS b"]))
    job.run()
    assert job.sql("TABLE t") == [("glad", 2), ("y", 3)]


def test_targets_whose_batches_take_turns_each_get_every_row(job):
    job.sql("CREATE TABLE a (id int, pad text); CREATE TABLE b (id int CHECK (id % 1000 <> 0), pad text); CREATE TABLE c (id int, pad text)")
    job.write("in.txt", "".join(f"{n}|{n:0500}\n" for n in range(1, 20001)))
    targets = ", ".join(to_table(f"INS {name} (:id, :pad || :pad)") for name in "abc")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), pad VARCHAR(500)); {targets} SELECT * FROM {reader()};")
    job.run(code=4)
    job.assert_each_once(20000, "a")
    job.assert_each_once(20000, "c")
    assert job.value("SELECT count(*) FROM b") == 19980
    assert job.sql("SELECT sourceline FROM b_et ORDER BY 1") == [(n,) for n in range(1000, 20001, 1000)]


@pytest.mark.parametrize("operator", ["$UPDATE", "$STREAM"])
@pytest.mark.parametrize("dml", [
    "('UPDATE t SET k = 9 WHERE id = :id;', 'INS t (:id, :a / :b, 5);') INSERT FOR MISSING UPDATE ROWS",
    "'UPDATE t SET k = 9 WHERE id = :id AND (:b = 0 OR v < :a / :b)'",
    "('UPDATE t SET v = :a MOD :b WHERE id = :id AND :b <> 0;', 'UPDATE t SET k = 9 WHERE id = :id;') IGNORE MISSING UPDATE ROWS"])
def test_a_change_does_not_fail_for_what_it_never_computes(job, operator, dml):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v numeric, k int); INSERT INTO t VALUES (0, 1, 0)")
    job.write("in.txt", "0|12345|0\n")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), a VARCHAR(9), b VARCHAR(9)); APPLY {dml} TO OPERATOR ({operator}) SELECT * FROM {reader()};")
    job.run()
    assert job.texts("TABLE t") == ["(0,1,9)"]


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_constant_that_fails_in_a_branch_that_no_row_takes(job, options):
    job.sql("CREATE TABLE t (v int)")
    job.write("in.txt", "7\n")
    job.script(load(insert="INS t (CASE WHEN :a = 0 THEN CAST(USER AS INTEGER) ELSE CAST(:a AS INTEGER) END)", fields="a"))
    job.run(*options)
    assert job.sql("TABLE t") == ([] if options else [(7,)])


def test_nan_and_infinity_are_computed_with(job):
    job.sql("CREATE TABLE t (a float8, b numeric)")
    job.script(to_table("INS t (ROUND(:a, 2), 1 / CAST(:a AS NUMBER))") + export("SELECT unnest('{NaN,-Infinity}'::float8[]) AS a") + ";")
    job.run()
    assert job.texts("TABLE t") == ["(NaN,NaN)", "(-Infinity,0)"]


def test_a_casts_length_holds_for_a_column_that_has_none(job):
    job.sql("CREATE TABLE t (v text)")
    job.write("in.txt", "ab\nabc\n")
    job.script(load(insert="INSERT INTO t VALUES (CAST(UPPER(:a) AS VARCHAR(2)))", fields="a"))
    job.run("-u", "SQLDialect = 'PostgreSQL'", code=4)
    assert job.sql("TABLE t") == [("AB",)]
