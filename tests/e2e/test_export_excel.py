"""convoy export --excel, and the writer's attribute behind it."""

import csv
import gzip
import io
import zipfile

import pytest
from conftest import export, reader, to_file

MARK = b"\xef\xbb\xbf"
QUERY = """SELECT -5 AS "-5", '=1+1' AS "@note", 'Zoë' AS name"""
WRITTEN = MARK + "'-5,'@note,name\n-5,'=1+1,Zoë\n".encode()
FORMULAS = ["=1+1", "+44 20", "-5", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "＝1", "＋1", "－1", "＠a", "-", '=1+2";=1+2', "=a||b",
            " =1+1", "   -5", " \t=1", " ＝1", "\u00a0@a", "\u3000 \v\f+1"]
HARMLESS = ["a=1", "2024-01-31", "'=1", " x", "  ", " a =1", "\u00a0x", "Ａ", '"=1"', "a,=1"]


def excel(job, source, *options):
    return job.output("convoy", "export", source, "-", "--excel", *options)


def rows_of(content, delimiter=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


def test_only_text_that_starts_like_a_formula_changes(job):
    """There are enough rows for the writer's fast path, which leaves out the end of a split."""
    job.sql("CREATE TABLE t (id int, v varchar(10))")
    values = (FORMULAS + HARMLESS) * 100
    with job.server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("INSERT INTO t SELECT -n, v FROM unnest(%s) WITH ORDINALITY AS u (v, n)", [values])
    connection.close()
    query = "SELECT * FROM t ORDER BY id DESC"
    escaped = [[str(-n), "'" + v if v in FORMULAS else v] for n, v in enumerate(values, 1)]
    assert rows_of(excel(job, query, "--header", "no")) == escaped
    assert rows_of(excel(job, query, "--header", "no", "--delimiter", "tab"), "\t") == escaped
    plain = job.output("convoy", "export", query, "-")
    assert plain.startswith(b"id,v\n-1,=1+1\n")
    assert rows_of(plain)[1:] == [[str(-n), v] for n, v in enumerate(values, 1)]


def test_numbers_stay_numbers(job):
    job.sql("CREATE DOMAIN amount AS numeric")
    query = """SELECT -1::int2, -2::int8, -1.5::numeric, -2.50::numeric(5,2), -3::numeric(60), (-4)::amount, -1e-30::float8,
      -0.5::float4, '-Infinity'::float8, 'NaN'::numeric, interval '-3 days', '-7'::text, '-8'::jsonb, NULL::text, ''"""
    assert excel(job, query, "--header", "no") == MARK + b"-1,-2,-1.5,-2.50,-3,-4,-1e-30,-0.5,'-Infinity,NaN,'-3 days,'-7,'-8,,\"\"\n"


def test_every_destination(job):
    assert excel(job, QUERY) == WRITTEN
    for name in ["a.csv", "a.csv.gz", "a.csv.zip"]:
        job.convoy("export", QUERY, name, "--excel")
    assert job.read("a.csv") == gzip.decompress(job.read("a.csv.gz")) == WRITTEN
    assert zipfile.ZipFile(job.folder / "a.csv.zip").read("a.csv") == WRITTEN
    job.write("job.tpt", job.output("convoy", "export", QUERY, "b.csv", "--excel", "--print-script"))
    job.run()
    assert job.read("b.csv") == WRITTEN


def test_no_rows(job):
    assert excel(job, QUERY + " WHERE false") == MARK + b"'-5,'@note,name\n"
    assert excel(job, QUERY + " WHERE false", "--header", "no") == MARK


@pytest.mark.parametrize("delimiter, line", [(";", """-5;"a,=1";"b;=1";'=|"""), ("||", '''-5||"a,=1"||"b;=1"||"'=|"''')])
def test_delimiters(job, delimiter, line):
    assert excel(job, "SELECT -5, 'a,=1', 'b;=1', '=|'", "--header", "no", "--delimiter", delimiter) == MARK + line.encode() + b"\n"


@pytest.mark.parametrize("encoding, order", [("UTF-8", "utf-8"), ("UTF-16", "utf-16-le"), ("UTF-16LE", "utf-16-le"), ("UTF-16BE", "utf-16-be")])
def test_each_encoding_has_one_mark(job, encoding, order):
    assert excel(job, QUERY, "--encoding", encoding) == WRITTEN.decode().encode(order)


@pytest.mark.parametrize("arguments, reason", [(["a.jsonl"], "JSON Lines"), (["a.csv", "--format", "jsonl"], "JSON Lines"),
                                               (["a.csv", "--encoding", "windows-1252"], "byte order mark"),
                                               (["a.csv", "--encoding", "ASCII"], "byte order mark")])
def test_it_is_refused_where_it_has_no_meaning(job, arguments, reason):
    job.convoy("export", QUERY, *arguments, "--excel", code=8).says("--excel", reason)
    assert not list(job.folder.glob("a.*"))


def test_a_script_appends_with_one_mark_and_fills_a_declared_length(job):
    job.write("in.txt", "=12\n")
    writer = to_file(attributes="ForSpreadsheet = 'Yes', QuotedData = 'Optional', OpenMode = 'WriteAppend'")
    job.script(f"DEFINE SCHEMA s (v VARCHAR(3)); {writer} SELECT * FROM {reader()};")
    job.run()
    job.run()
    assert job.read("out.txt") == MARK + b"'=12\n'=12\n"


@pytest.mark.parametrize("start, attributes, reason", [
    ("", "QuotedData = 'No'", "needs the quotes of standard CSV"),
    ("", "QuotedData = 'Yes', OpenQuoteMark = '#'", "needs the quotes of standard CSV"),
    ("USING CHARACTER SET LATIN1252_0A", "QuotedData = 'Yes'", "CP1252 has none"),
    ("", "Format = 'Binary'", "is only for delimited files")])
def test_a_script_is_refused_too(job, start, attributes, reason):
    writer = to_file(attributes=f"ForSpreadsheet = 'Yes', {attributes}")
    job.script(writer.replace("Format = 'Delimited',", "" if "Format" in attributes else "Format = 'Delimited',") + export("SELECT 1") + ";", start=start)
    job.run(code=8).says("ForSpreadsheet", reason)
