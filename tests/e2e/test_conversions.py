"""How a script's fields become values, by SQLDialect, RoundHalfwayMagUp and LossyConversions."""

import json
import struct

import pytest
from conftest import ddl, export, load, numbered, reader, to_table

LOSSY = ("-u", "LossyConversions = 'Yes'")
POSTGRES = ("-u", "SQLDialect = 'PostgreSQL'")
HALVES_UP = ("-u", "RoundHalfwayMagUp = 'Yes'")

# A column with no encoder of Convoy's makes the whole row go as text.
both_copy_formats = pytest.mark.parametrize("other", ["text", "inet"], ids=["binary", "text"])


def run_rows(job, columns, rows, *options, other="text", code=0, operator="$LOAD"):
    job.sql(f"CREATE TABLE t (id int, {columns}, other {other})")
    job.write("in.txt", "".join(f"{n}|{row}|\n" for n, row in enumerate(rows, 1)))
    job.script(load(operator))
    return job.run(*options, code=code)


def column(job, name="v"):
    return [row[0] for row in job.sql(f"SELECT {name}::text FROM t ORDER BY id")]


def messages(job):
    return [row[0] for row in job.sql("SELECT errormsg FROM t_et ORDER BY sourceline")]


@both_copy_formats
@pytest.mark.parametrize("options, expected", [
    ((), ["1.12", "1.14", "-1.12", "1.13", "0.00", "1.12"]),
    (HALVES_UP, ["1.13", "1.14", "-1.13", "1.13", "-0.01", "1.13"]),
    (POSTGRES, ["1.13", "1.14", "-1.13", "1.13", "-0.01", "1.13"]),
], ids=["even", "up", "postgres"])
def test_halves(job, other, options, expected):
    run_rows(job, "v numeric(5,2)", ["1.125", "1.135", "-1.1250", "1.12501", "-.005", "1125e-3"], *options, other=other)
    assert column(job) == expected


def test_rows_are_identical_once_they_are_rounded(job):
    job.write("in.txt", "1|1.125\n1|1.12\n1|1.13\n")
    job.script(ddl("CREATE SET TABLE t (id INTEGER, v DECIMAL(5,2)) PRIMARY INDEX (id)"), load())
    assert job.run().totals("Rows Applied", "Duplicate Rows") == (2, 1)
    assert sorted(column(job)) == ["1.12", "1.13"]


@pytest.mark.parametrize("options, expected", [((), ["1.12", "600.38"]), (HALVES_UP, ["1.13", "600.38"])])
def test_a_derived_column_rounds_as_a_field_does(job, options, expected):
    job.sql("CREATE TABLE t (id int, v numeric)")
    job.write("in.txt", "1|2.25\n2|1,200.75\n")
    job.script("DEFINE SCHEMA s (id VARCHAR(9), a VARCHAR(9)); DEFINE SCHEMA d (id VARCHAR(9), half DECIMAL(7,2));" +
               to_table("INSERT INTO t VALUES (:id, :half)") + f" SELECT id, a / 2 AS half FROM {reader()};")
    job.run(*options)
    assert column(job) == expected


def test_a_decimal_in_a_binary_file_rounds_to_even(job):
    job.script("""DEFINE SCHEMA s (v DECIMAL(9,2));
        APPLY TO OPERATOR ($FILE_WRITER(s) ATTR (FileName = 'out.bin', Format = 'Unformatted'))""" +
               export("SELECT 1.125::numeric AS v") + ";")
    job.run()
    assert job.read("out.bin") == struct.pack("<i", 112)


@both_copy_formats
def test_marks_in_numbers(job, other):
    texts = ["1,200.00", "15.00-", "$5", "-$1,200", "+ 5", "$-7", "1,5", "0,125", "-5-", "$$5", "$", "1 200"]
    run_rows(job, "i int, n numeric, s numeric(6,1), f float8", ["|".join([text] * 4) for text in texts], other=other, code=4)
    assert job.sql("SELECT i, n, s, f FROM t ORDER BY id") == [(n,) * 4 for n in [1200, -15, 5, -1200, 5, -7]]
    assert messages(job) == [f'"{text}" is not a valid integer' for text in texts[6:]]


def test_postgresqls_dialect_takes_no_marks_and_cuts_nothing(job):
    run_rows(job, "n int, v varchar(3)", ["1,200|a", "9.5|a", "1|abcd", " |a"], "-u",
             "SQLDialect = 'PostgreSQL', LossyConversions = 'Yes'", code=4)
    assert job.sql("SELECT n, v FROM t") == [(None, "a")]
    assert len(messages(job)) == 3 and "Lossy" not in "".join(messages(job))


LOSSES = ["61.21|a", "-2.9|éèàç", " |abc  ", "|", "1,200.50-|c"]


@both_copy_formats
def test_what_would_be_cut_is_rejected_and_names_the_variable(job, other):
    run = run_rows(job, "n int, v varchar(3)", ["61.21|a", "2|abcd", " |a"], other=other, code=4)
    assert "Values Cut" not in run.out
    assert job.sql("SELECT n, v FROM t") == [(None, "a")]
    assert ["LossyConversions = 'Yes'" in message for message in messages(job)] == [True, True]


@both_copy_formats
@pytest.mark.parametrize("operator", ["$LOAD", "$INSERTER", "$STREAM"])
def test_lossy_conversions_cut_and_count(job, other, operator):
    run = run_rows(job, "n int, v varchar(3)", LOSSES, *LOSSY, other=other, operator=operator)
    assert job.sql("SELECT n, v FROM t ORDER BY id") == [(61, "a"), (-2, "éèà"), (0, "abc"), (None, None), (-1200, "c")]
    assert run.totals("Values Cut") == (5,)


@pytest.mark.parametrize("options, stored", [((), 1), (("--dry-run",), 0)], ids=["run", "dry run"])
def test_the_report_counts_no_value_of_a_rejected_row(job, options, stored):
    job.sql("CREATE TABLE t (v varchar(3), n int)")
    job.write("in.txt", "abcd|1.5\nabcd|x\nabcd|3000000000.5\n")
    job.script(load())
    run = job.convoy("run", "-f", "job.tpt", *LOSSY, "--report", "report.json", *options, code=4)
    assert stored or "2 values cut" in run.out
    report = json.loads(job.read("report.json"))
    step = report["steps"][0]
    assert [part["cut_values"] for part in (report, step, step["targets"][0])] == [2, 2, 2]
    assert job.value("SELECT count(*) FROM t") == stored


def test_casts_formats_and_constants_cut_too(job):
    job.sql("CREATE TABLE t (a text, b bigint, c numeric(6,2), d varchar(2))")
    job.write("in.txt", "abcd|9.9| \nab|9|0425\n")
    job.script(load(insert="INS t (CAST(:a AS VARCHAR(3)), CAST(:b AS INTEGER), :c (DECIMAL(6,2), FORMAT '99V99'), 'xyz')", fields="a,b,c"))
    # The CAST to shorter text cuts in any mode, so it is not counted.
    assert job.run(*LOSSY).totals("Values Cut") == (4,)
    assert job.texts("TABLE t ORDER BY c") == ["(abc,9,0.00,xy)", "(ab,9,4.25,xy)"]


@pytest.mark.parametrize("ledger_format", [2, 3])
def test_the_count_of_cut_values_survives_a_restart(job, ledger_format):
    job.sql("CREATE TABLE t (id int, v varchar(3))")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, 14000))
    job.script(load("$INSERTER", fields="id,v", target="MaxSessions = 1, LogTable = 'ledger'"))
    run = job.start(*LOSSY, "night")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    uncounted = 0
    if ledger_format == 2:
        job.sql("ALTER TABLE ledger DROP cut_values; COMMENT ON TABLE ledger IS 'Made by Convoy: ledger, format 2'")
        uncounted = job.value("SELECT count(*) FROM t")
    assert job.run(*LOSSY, "night").totals("Values Cut") == (14000 - uncounted,)
    job.assert_each_once(14000)


def test_an_implied_point_holds_beside_marks(job):
    job.write("in.txt", "1|0425-\n2|$1,425\n")
    job.script(ddl("CREATE TABLE t (id INTEGER, v DECIMAL(6,2) FORMAT '9999V99')"), load())
    job.run()
    assert column(job) == ["-4.25", "14.25"]


def test_zoned_decimals_in_ebcdic(job):
    job.write("in.txt", "1|001234E|0004}|[a^]\n2|001234N|00042|b\n3|00123E4|1|c\n".encode("cp037").translate(
        bytes.maketrans(b"\xba\xbb\xb0", b"\xad\xbd\x5f")))
    job.script(ddl("CREATE TABLE t (id INTEGER, v DECIMAL(7,2), n INTEGER FORMAT 'S9(5)', s VARCHAR(9))"),
               load(insert="INS t (:id, :v (DECIMAL(7,2), FORMAT '9(5)V99S'), :n, :s)", fields="id,v,n,s"),
               start="USING CHARACTER SET EBCDIC")
    job.run(code=4)
    assert job.texts("TABLE t ORDER BY id") == ["(1,123.45,-40,[a^])", "(2,-123.45,42,b)"]
