"""Values that ODBC drivers would change arrive whole."""

import math
import random
import sqlite3
import struct

import pytest
from conftest import export, to_file, to_table

SQLITE = "ConnectString = 'Driver=SQLite3;Database=s.db'"
COPY = "APPLY $INSERT 't' TO OPERATOR ($LOAD)"


def sqlite_table(job, columns, rows):
    with sqlite3.connect(job.folder / "s.db") as source:
        source.execute(f"CREATE TABLE s ({columns})")
        source.executemany(f"INSERT INTO s VALUES ({', '.join('?' * len(rows[0]))})", rows)


def postgres(job, driver="Unicode"):
    return "ConnectString = 'Driver=PostgreSQL {};Servername={PGHOST};Port={PGPORT};Database=dw;UID=loader;Pwd={PGPASSWORD}'".format(driver, **job.environment)


@pytest.mark.parametrize("schema", ["", "id INTEGER, a FLOAT, b FLOAT, c FLOAT"])
def test_sqlites_reals_keep_every_bit_in_any_column(job, schema):
    chance = random.Random(1)
    numbers = [1234567890.1234567, 0.1 + 0.2, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, None]
    numbers += [x for x in (struct.unpack("d", chance.randbytes(8))[0] for _ in range(20_000)) if x == x]
    sqlite_table(job, "id integer, a real, b", [(n, x, x) for n, x in enumerate(numbers)])
    job.sql("CREATE TABLE t (id int, a float8, b float8, c float8)")
    query = export("SELECT *, -a AS c FROM s; ", "$ODBC(s)" if schema else "$ODBC", SQLITE)
    job.script(f"{schema and f'DEFINE SCHEMA s ({schema});'} {COPY} {query};")
    job.run()
    assert job.sql("SELECT a, b, c FROM t ORDER BY id") == [(x, x, x and -x) for x in numbers]


def test_sqlites_values_of_every_kind_keep_their_text_and_their_order(job):
    values = [100.0, 0.1, 1e100, 2**63 - 1, "007", "r1", "X'00'", b"\0\xff", "2024-02-29 01:02:03.123456789+02:00", None]
    sqlite_table(job, "n, v", list(enumerate(values)))
    job.script(f"{to_file()} {export('WITH s2 AS (SELECT * FROM s) SELECT v, n FROM s2 ORDER BY n DESC -- last first', '$ODBC', SQLITE)};")
    job.run()
    texts = ["100.0", "0.1", "1e+100", "9223372036854775807", "007", "r1", "X'00'", "\\x00ff", values[8], ""]
    assert job.read("out.txt").decode().splitlines() == [f"{text}|{n}" for n, text in enumerate(texts)][::-1]


def test_sqlite_computes_each_value_once(job):
    sqlite_table(job, "n", [(n,) for n in range(200)])
    job.script(f"{to_file()} {export('SELECT iif(random() > 0, 0.5, 7) FROM s', '$ODBC', SQLITE)};")
    job.run()
    assert set(job.read("out.txt").split()) == {b"0.5", b"7"}


def test_sqlites_text_is_not_cut_at_a_nul(job):
    sqlite_table(job, "v text, b blob", [("a\0b", b""), ("c", "X'00'")])
    job.sql("CREATE TABLE t (v text, b bytea)")
    job.script(f"{COPY} {export('SELECT * FROM s', '$ODBC', SQLITE)};")
    job.run(code=4)
    assert job.sql("SELECT v, encode(b, 'escape') FROM t") == [("c", "X'00'")]


def test_sqlites_numeric_is_no_float_in_a_binary_file(job):
    sqlite_table(job, "n numeric", [(2**53 + 1,)])
    job.script(f"APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out', Format = 'Binary')) {export('SELECT n FROM s', '$ODBC', SQLITE)};")
    job.run()
    assert job.read("out").endswith(b"9007199254740993")


COLUMNS = "(r real, f float8, n numeric, z timestamptz, s timestamp, d date, i time, y timetz, u text, m numeric)"
DECLARED = """r FLOAT, f FLOAT, n DECIMAL(18,2), z TIMESTAMP(0), s TIMESTAMP(0), d ANSIDATE, i TIME(0), y TIME(0),
    u VARCHAR(36), m DECIMAL(9,2)"""


@pytest.mark.parametrize("driver, schema", [("Unicode", ""), ("ANSI", ""), ("Unicode", DECLARED)])
def test_postgresqls_values_arrive_whole_from_another_zone(job, driver, schema):
    job.sql(f"""CREATE TABLE src {COLUMNS}; CREATE TABLE t {COLUMNS}; INSERT INTO src VALUES
        ('7.038531e-26', 0.1::float8 + 0.2, '1.0123456789012345678901234567890123456789', '2024-10-27 00:30:00.000001+00',
         '2024-02-29 01:02:03.000456', '2024-02-29', '01:02:03.000001', '01:02:03.5+05:45', gen_random_uuid(), 1234.5::numeric(9,2)),
        ('NaN', 'NaN', 'NaN', '2024-10-27 01:30:00.000001+00', '0044-03-15 12:00 BC', '0044-03-15 BC', '24:00', '00:00-12', NULL, -0.01),
        ('Infinity', '-Infinity', 'Infinity', 'infinity', '-infinity', 'infinity', NULL, NULL, NULL, NULL),
        ('-0', '5e-324', '1e40', '1800-01-01 00:00+00', '12024-01-01', '12024-01-01', NULL, NULL, NULL, NULL),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""")
    query = export("SET TIME ZONE 'Europe/Berlin'; SELECT r, f, n, z, s, d, i, y, u::uuid, m::money FROM src", "$ODBC(s)", postgres(job, driver))
    if not schema:
        job.sql("ALTER DATABASE dw SET timezone = 'Europe/Berlin'")
        query = export("SELECT r, f, n, z, s, d, i, y, u::uuid, m::money FROM src", "$ODBC", postgres(job, driver))
    job.script(f"{schema and f'DEFINE SCHEMA s ({schema});'} {COPY} {query};")
    job.run()
    assert sorted(job.texts("TABLE t")) == sorted(job.texts("TABLE src"))


def test_postgresqls_zones_and_digits_reach_expressions_and_files(job):
    job.sql("ALTER DATABASE dw SET timezone = 'Asia/Kolkata'; CREATE TABLE t (z timestamptz, n numeric)")
    query = export("SELECT timestamptz '2024-01-01 00:00:00.25+00' AS z, 0.123456789::numeric AS n", "$ODBC", postgres(job))
    job.script(f"""{to_table("INS t (:z + INTERVAL '1' HOUR, :n * 2)")} {query};""",
               f"APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out', Format = 'Binary')) {query};")
    job.run()
    assert job.texts("SELECT z AT TIME ZONE 'UTC', n FROM t") == ['("2024-01-01 01:00:00.25",0.246913578)']
    assert b"2024-01-01 05:30:00.250000+05:30" in job.read("out") and job.read("out").endswith(b"0.123456789")


def test_a_schemas_scale_rounds_no_value_in_an_expression(job):
    job.sql("CREATE TABLE t (s timestamp, n numeric)")
    query = export("SELECT timestamp '2024-01-01 00:00:00.75', 0.126", "$ODBC(s)", postgres(job))
    job.script(f"""DEFINE SCHEMA s (s TIMESTAMP(0), n DECIMAL(9,2)); {to_table("INS t (:s + INTERVAL '1' HOUR, :n * 2)")} {query};""")
    job.run()
    assert job.texts("TABLE t") == ['("2024-01-01 01:00:00.75",0.252)']


def test_each_of_several_statements_keeps_its_values(job):
    statements = "SELECT date 'infinity', ';' -- first\n; SELECT {d '2024-02-29'}, $$;$$; VALUES ('x', 'y'); -- end"
    job.script(f"{to_file()} {export(statements, '$ODBC', postgres(job))};")
    job.run()
    assert job.read("out.txt") == b"infinity|;\n2024-02-29|;\nx|y\n"
    job.script(f"{to_file()} {export('SELECT 1; SELCT 2', '$ODBC', postgres(job))};")
    job.run(code=12).says("syntax error")


def test_a_column_that_cannot_be_kept_whole_is_refused_by_name(job):
    job.sql("CREATE TABLE src AS SELECT 1 AS id, now() AS seen")
    job.script(f"{to_file()} {export('DELETE FROM src RETURNING *', '$ODBC', postgres(job))};")
    job.run(code=12).says("column seen: the ODBC driver could change its values", "plain SELECT")
    assert job.value("SELECT count(*) FROM src") == 1


def test_binary_values_keep_their_extremes_and_a_bad_row_is_kept_as_text(job):
    job.sql("""CREATE TABLE s (a smallint, b bigint, c float8, d bytea, e oid); CREATE TABLE t (LIKE s, CHECK (a <> 1));
        INSERT INTO s VALUES (-32768, -9223372036854775808, 5e-324, '\\x00ff', 4294967295), (1, 2, 0.5, '\\x0a', NULL),
          (32767, 9223372036854775807, 'NaN', '', 0), (NULL, NULL, NULL, NULL, NULL)""")
    job.script(f"{COPY} {export('SELECT a, b, c, d, e::text AS e FROM s', '$ODBC', postgres(job))};")
    job.run(code=4)
    assert job.texts("TABLE t ORDER BY a") == job.texts("SELECT * FROM s WHERE a IS DISTINCT FROM 1 ORDER BY a")
    assert bytes(job.value("SELECT dataparcel FROM t_et")) == b"1\t2\t0.5\t\\\\x0a\t\\N"


def test_a_large_double_keeps_its_exponent(job):
    job.script(f"{to_file()} {export('SELECT 1e16::float8 a, -1.5e17::float8 b, 0.5::float8 c', '$ODBC', postgres(job))};")
    job.run()
    assert job.read("out.txt") == b"1e+16|-1.5e+17|0.5\n"
