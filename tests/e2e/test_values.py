"""What an INSERT makes of its fields."""

import pytest
from conftest import ddl, load

REJECT = object()

CASES = [
    # Computed by the workers.
    ("int", ":a", " 12.0 ", "12"),
    ("int", ":a", "   ", None),
    ("varchar(3)", ":a", "éèà", "éèà"),
    ("varchar(3)", ":a", "abcd", REJECT),
    ("text", "TRIM(LEADING '0' FROM :a) || '-' || SUBSTR(:a, 3, 2)", "00éb0", "éb0-éb"),
    ("text", "COALESCE(NULLIF(TRIM(:a), '?'), 'none')", " ? ", "none"),
    ("text", "COALESCE(:a, 0)", "007", "007"),
    ("int", "OREPLACE(:a, ',', '') (INTEGER)", "1,200.0", "1200"),
    ("text", "CAST(:a AS VARCHAR(3))", "abcd", "abc"),
    ("bigint", "CAST(:a AS BYTEINT)", "40000", REJECT),
    ("date", ":a (DATE, FORMAT 'DD.MM.YYYY')", "29.02.2024", "2024-02-29"),
    ("date", ":a (FORMAT 'YYYYMMDD')", "2024-02-29", REJECT),
    ("numeric(9,2)", ":a (DECIMAL(9,2), FORMAT '$ZZZ,ZZ9.99')", "$1,234.5", "1234.50"),
    ("date", "DATE '2024-03-01' - 1", "x", "2024-02-29"),
    ("int", "9.5", "x", "9"),
    ("int DEFAULT 7", "DEFAULT", "x", "7"),
    ("jsonb", ":a", '{"a":\t1}', '{"a": 1}'),
    ("jsonb", ":a", "{", REJECT),
    ("bit(2)", ":a", "101", REJECT),
    ("timestamptz", "CAST(:a AS TIMESTAMP WITH TIME ZONE)", "2024-01-01 09:00 Asia/Tokyo", "2024-01-01 00:00:00+00"),
    # Computed by the server.
    ("text", "UPPER(:a) || :a", "x'; --", "X'; --x'; --"),
    ("numeric(9,2)", ":a * 2", "1.25", "2.50"),
    ("numeric(9,2)", "ZEROIFNULL(:a)", " ", "0.00"),
    ("numeric(9,2)", "NULLIFZERO(:a)", "1.5", "1.50"),
    ("int", "ZEROIFNULL(:a)", "9.5", REJECT),
    ("int", "10 / :a", "0", REJECT),
    ("numeric(18,2)", "ABS(:a)", "-1234567890123456.78", "1234567890123456.78"),
    ("int", "ROUND(:a) + TRUNC(:a)", "2.5", "5"),
    ("int", "CASE WHEN :a IS NULL THEN 0 ELSE 1 END", "x", "1"),
    ("text", "CAST(UPPER(INITCAP(:a)) AS VARCHAR(3))", "abcd", "ABC"),
    ("int", "CAST(ZEROIFNULL(:a) AS INTEGER)", "9.5", REJECT),
    ("int", "CAST(UPPER(INITCAP(:a)) AS INTEGER)", "12.0", "12"),
    ("date", "CAST(UPPER(INITCAP(:a)) AS DATE)", "01/02/03", REJECT),
    ("date", "CAST(UPPER(INITCAP(:a)) AS DATE)", "today", REJECT),
    ("date", "CAST(UPPER(INITCAP(:a)) AS DATE FORMAT 'DD/MM/YYYY')", "1/2/2024", "2024-02-01"),
    ("date", "CASE WHEN :a = '?' THEN NULL ELSE :a END", "2024-02-29", "2024-02-29"),
    ("date", "CASE WHEN :a = '?' THEN NULL ELSE :a END", "2024-02-29 10:00", REJECT),
    ("timestamp", "CASE WHEN :a = '?' THEN NULL ELSE :a END", "2024-02-29 10:00:00.5", "2024-02-29 10:00:00.5"),
    ("timestamp", "CASE WHEN :a = '?' THEN NULL ELSE :a END", "2024-02-29 10:00+05", REJECT),
    ("time", "LOWER(INITCAP(:a))", "now", REJECT),
    ("timestamp", "COALESCE(:a, CURRENT_DATE)", "2024-02-29 10:00", "2024-02-29 10:00:00"),
    ("date", "CAST(:a (TIMESTAMP) AS DATE)", "2024-02-29 10:00", "2024-02-29"),
    ("varchar(10)", "ADD_MONTHS(:a, 1)", "2024-01-31", "2024-02-29"),
    ("char(4)", "CAST(:a (DATE) AS FORMAT 'YYYY') (CHAR(4))", "2024-01-31", "2024"),
    ("timestamp", "COALESCE(:a, CURRENT_TIMESTAMP(0))", "2024-02-29 10:00+05", REJECT),
    ("date", "COALESCE(:a, CURRENT_TIMESTAMP)", "2024-02-29 10:00", REJECT),
    ("text", "CASE WHEN :id = 0 THEN 0 ELSE :a END", "007", "007"),
    ("date", "CASE WHEN :a = '00000000' THEN NULL ELSE CAST(:a AS DATE FORMAT 'YYYYMMDD') END", "00000000", None),
    ("date", "CASE WHEN :a = '00000000' THEN NULL ELSE CAST(:a AS DATE FORMAT 'YYYYMMDD') END", "20240229", "2024-02-29"),
    ("int", "CASE WHEN :a = 'N/A' THEN 0 ELSE :a END", "N/A", "0"),
    ("int", "CASE WHEN :a = 'N/A' THEN 0 ELSE :a (INTEGER) END", "9.5", REJECT),
    ("date", "DATE '2024-03-01' - :a", "1", "2024-02-29"),
    ("date", ":a (DATE) + :id", "2024-02-28", "2024-02-29"),
    ("date", "CAST(:a AS DATE) (FORMAT 'MM/DD/YY')", "2024-02-29", "2024-02-29"),
    # By the column's own FORMAT or type.
    ("DATE FORMAT 'DD/MM/YYYY'", ":a", "01/02/2024", "2024-02-01"),
    ("DATE FORMAT 'DD/MM/YYYY'", ":a", "2024-02-01", "2024-02-01"),
    ("DATE FORMAT 'DD/MM/YYYY'", "COALESCE(:a, DATE '1900-01-01')", "01/02/2024", "2024-02-01"),
    ("DATE FORMAT 'DD/MM/YYYY'", "CASE WHEN :a = '?' THEN NULL ELSE :a END", "01/02/2024", "2024-02-01"),
    ("DECIMAL(6,2) FORMAT '9999V99'", ":a", "000425", "4.25"),
    ("DECIMAL(6,2) FORMAT '9999V99'", "ZEROIFNULL(:a)", "000425", "4.25"),
    ("DECIMAL(6,2) FORMAT '9999V99'", ":a (DECIMAL(6,2))", "000425", "4.25"),
    ("VARCHAR(3) UPPERCASE", ":a", "abc", "ABC"),
    ("PERIOD(DATE)", ":a", "('2020-01-01', '2020-02-01')", "[2020-01-01,2020-02-01)"),
    ("INTERVAL DAY(4) TO SECOND(0)", ":a", "-1 02:03:04", "-1 days -02:03:04"),
]


def test_each_value(job):
    job.sql("ALTER DATABASE dw SET timezone = 'UTC'")
    steps = [ddl(*(f"CREATE TABLE t{n} (id INTEGER, v {case[0]})" for n, case in enumerate(CASES)))]
    for n, (_, value, text, _) in enumerate(CASES):
        job.write(f"{n}.txt", f"1|{text}\n")
        steps.append(load(insert=f"INS t{n} (:id, {value})", fields="id,a", file=f"{n}.txt"))
    job.script(*steps)
    job.run(code=4)
    stored = [job.sql(f"SELECT v::text FROM t{n}") for n in range(len(CASES))]
    wrong = [(case, rows) for case, rows in zip(CASES, stored) if rows != ([] if case[3] is REJECT else [(case[3],)])]
    assert not wrong, "\n".join(map(str, wrong))
    for n, (_, _, text, expected) in enumerate(CASES):
        if expected is REJECT:
            assert job.value(f"SELECT convert_from(dataparcel, 'UTF8') FROM t{n}_et") == f"1|{text}"


def test_a_time_with_no_zone_is_in_the_sessions_zone(job):
    job.sql("CREATE TABLE t (id int, at timestamptz)")
    job.environment["PGTZ"] = "America/New_York"
    job.load("1.0|2024-07-01 12:00+00\n2.0|2024-07-01 12:00\n3|2024-01-01 12:00\n")
    assert job.texts("SELECT id, extract(hour FROM at AT TIME ZONE 'UTC') FROM t") == ["(1,12)", "(2,16)", "(3,17)"]


def test_stable_constants_are_computed_once_and_volatile_ones_for_each_row(job):
    job.sql("CREATE TABLE t (id int, at timestamp, key uuid)")
    job.load("1\n2\n3\n", insert="INS t (:id, CURRENT_TIMESTAMP, gen_random_uuid())", fields="id")
    assert job.sql("SELECT count(DISTINCT at), count(DISTINCT key) FROM t") == [(1, 3)]


def test_a_failing_expression_blames_its_own_field(job):
    job.sql("CREATE TABLE t (a int, b int)")
    job.load("1|1\n2|0\n", code=4, insert="INS t (:x + 1, 6 / :y)", fields="x,y")
    assert job.sql("TABLE t") == [(2, 6)]
    assert job.sql("SELECT sourceline, errorfieldname, sqlstate FROM t_et") == [(2, "y", "22012")]


@pytest.mark.parametrize("insert, message", [
    ("INS t (a, nope) VALUES (:x, :x)", "t has no column nope"),
    ("INS t (:x)", "t has 2 columns, but the INSERT has 1 values"),
    ("INS t (:x, no_such(:x))", "function no_such"),
])
def test_an_insert_that_does_not_fit_the_table_is_placed_in_the_script(job, insert, message):
    job.sql("CREATE TABLE t (a int, b int)")
    job.load("1\n", code=12, insert=insert, fields="x").says("job.tpt:2:", message)
    assert job.tables() == {"t"}


def test_ansi_date_form_ignores_the_columns_format(job):
    job.write("in.txt", "01/02/2024\n2024-02-03\n")
    job.script(ddl("CT t (d DATE FORMAT 'DD/MM/YYYY')"), load(target="DateForm = 'ansiDate'"))
    job.run(code=4)
    assert job.texts("TABLE t") == ["(2024-02-03)"]


def test_a_character_that_the_server_cannot_store_costs_its_row(job):
    job.server.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    job.sql("CREATE TABLE t (id int, v text)")
    job.load("1|é\n2|語\n語|c\n", code=4)
    assert job.sql("TABLE t") == [(1, "é")]
    assert job.sql("SELECT sourceline FROM t_et ORDER BY 1") == [(2,), (3,)]
