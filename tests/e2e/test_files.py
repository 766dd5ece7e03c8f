"""Record formats and output files, through whole jobs."""

import gzip
import os
import struct
import threading
import zipfile

import pytest
from conftest import quote


def export(query, attributes, schema="", instances=1):
    return f"""APPLY TO OPERATOR ($FILE_WRITER[{instances}] ATTR ({attributes}))
      SELECT * FROM OPERATOR ($EXPORT({schema}) ATTR (SelectStmt = {quote(query)}));"""


def read(attributes, schema="", table="t"):
    return f"""APPLY $INSERT '{table}' TO OPERATOR ($LOAD ATTR (TargetTable = '{table}'))
      SELECT * FROM OPERATOR ($FILE_READER({schema}) ATTR ({attributes}));"""


@pytest.mark.parametrize("layout", ["Delimited", "Text", "Binary", "Binary4", "Formatted", "Formatted4", "Unformatted"])
def test_a_table_comes_back_through_generated_schemas(job, layout):
    job.sql("""CREATE TABLE a AS SELECT g id, nullif(g % 3, 0)::smallint n, g / 7.0::float8 f, (g / 8.0)::numeric(20,3) m,
          date '2024-02-28' + g d, timestamptz '2024-02-29 01:02:03.5+05:30' z, g % 2 = 0 b, 'é|"'::char(4) c,
          repeat('語', g % 4)::varchar(3) v, '\\x000a'::bytea y, interval '-1 mon 2 days' i FROM generate_series(1, 500) g;
        CREATE TABLE t (LIKE a)""")
    file = f"FileName = 'out', Format = '{layout}', IndicatorMode = 'Y', QuotedData = 'Optional'"
    job.script(export("SELECT * FROM a", file), read(file))
    job.run()
    if layout == "Text":  # Its fields are all CHAR, which keeps its padding in a VARCHAR.
        job.sql("UPDATE a SET v = rpad(v, 3)")
    assert job.texts("SELECT * FROM t ORDER BY id") == job.texts("SELECT * FROM a ORDER BY id")


def test_a_bad_value_is_rejected_and_a_malformed_record_can_be_read_again(job):
    job.sql("CREATE TABLE t (id int, d date)")
    good, no_such_day, longer = (struct.pack("<Hii", 8, 1, 1240229), struct.pack("<Hii", 8, 2, 1230229),
                                 struct.pack("<Hiib", 9, 3, 1240229, 0))
    job.write("in", good + longer + no_such_day)
    job.script("DEFINE SCHEMA s (id INTEGER, d INTDATE);" + read("FileName = 'in', Format = 'Binary', RecordErrorFileName = 'bad'", "s"))
    job.run(code=4).says("in:2: record 2, byte offset 20: field d", "in:3: field d")
    assert job.texts("TABLE t") == ["(1,2024-02-29)"]
    assert job.read("bad") == longer
    assert bytes(job.value("SELECT dataparcel FROM t_et")) == no_such_day


def test_vardate_metadata_and_lobs_by_name_from_a_zip_file(job):
    job.sql("CREATE TABLE t (f text, d date, b bytea)")
    job.write("photo", b"\0\1")
    with zipfile.ZipFile(job.folder / "in.zip", "w", zipfile.ZIP_DEFLATED) as compressed:
        compressed.writestr("rows.txt", "2/29/24|photo\n")
    job.script("""DEFINE SCHEMA s (f VARCHAR(200) METADATA(FILENAME), d VARDATE(10) FORMATIN('MM/DD/YY') FORMATOUT('DD.MM.YYYY'),
        b BLOB AS DEFERRED BY NAME);""" + read("FileName = 'in.zip', Format = 'Delimited'", "s"))
    job.run()
    assert job.sql("SELECT f LIKE '%in.zip', d::text, b::text FROM t") == [(True, "2024-02-29", "\\x0001")]


def test_compressed_rows_through_a_pipe(job):
    job.sql("CREATE TABLE t (id int)")
    os.mkfifo(job.folder / "pipe")
    rows = gzip.compress(b"".join(struct.pack("<i", n) for n in range(1, 1001)))
    threading.Thread(target=job.write, args=("pipe", rows), daemon=True).start()
    job.script("DEFINE SCHEMA s (id INTEGER);" + read("FileName = 'pipe', Format = 'Unformatted', AccessModuleName = '/lib/np_axsmod.so'", "s"))
    job.run()
    job.assert_each_once(1000)


def test_other_tools_read_the_compressed_parts(job):
    query = "SELECT generate_series(1001, 1400)"
    job.script(export(query, "FileName = 'a.csv.gz', Format = 'Delimited', FileSizeMax = '1K'"),
               export(query, "FileName = 'b.csv.zip', Format = 'Delimited'"))
    job.run()
    rows = "".join(f"{n}\n" for n in range(1001, 1401)).encode()
    assert [gzip.decompress(job.read(f"a-00{part}.csv.gz")) for part in (1, 2)] == [rows[:1020], rows[1020:]]
    assert zipfile.ZipFile(job.folder / "b.csv.zip").read("b.csv") == rows
    assert not list(job.folder.glob(".convoy*"))


def test_an_append_does_not_join_two_records(job):
    job.write("out", "old")
    job.script(export("SELECT 'new'", "FileName = 'out', Format = 'Delimited', OpenMode = 'WriteAppend'"))
    job.run()
    assert job.read("out") == b"old\nnew\n"


def test_a_value_that_does_not_fit_leaves_the_earlier_file(job):
    job.write("out", "old")
    job.script("DEFINE SCHEMA s (v BYTEINT);" + export("SELECT generate_series(1, 200)", "FileName = 'out', Format = 'Binary'", "s"))
    job.run(code=12).says('"128" is out of range for BYTEINT')
    assert job.read("out") == b"old"


@pytest.mark.parametrize("attributes, message", [
    *[(f"AccessModuleName = 'lib{name}axsmod.so'", f"'lib{name}axsmod.so' is not supported") for name in ("kafka", "azure", "gcs")],
    ("FileName = 's3://bucket/key', OpenMode = 'WriteAppend'", "cannot be WriteAppend for object storage"),
    ("FileName = 'a', FileSizeMax = 'large'", "FileSizeMax must be a number"),
    ("FileName = 'a.zip', OpenMode = 'WriteAppend'", "cannot be WriteAppend for a zip file"),
])
def test_what_a_writer_cannot_do_is_refused_first(job, attributes, message):
    job.script(export("SELECT 1", "Format = 'Delimited', " + attributes))
    job.run(code=8).says(message)
