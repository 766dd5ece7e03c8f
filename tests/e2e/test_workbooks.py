"""Excel workbooks, with openpyxl as the other party."""

import datetime as dt
import zipfile

import openpyxl
import pytest

from conftest import quote

TYPES = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"


def workbook(job, name="a.xlsx", epoch=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = epoch or book.epoch
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(job.folder / name)


def edit(job, part, old, new):
    with zipfile.ZipFile(job.folder / "a.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part], parts[part]
    parts[part] = parts[part].replace(old, new)
    with zipfile.ZipFile(job.folder / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


@pytest.mark.parametrize("epoch", [None, dt.datetime(1904, 1, 1)])
def test_cells_keep_their_types_under_titles(job, epoch):
    workbook(job, epoch=epoch, Empty=[], Sales=[
        ["Sales report"], [], ["id", "code", "ratio", "day", "moment", "clock", "paid", "note"],
        [1, "123", 1.234, dt.date(2024, 3, 4), dt.datetime(2024, 3, 4, 5, 6, 7, 8000), dt.time(23, 59, 59), True, 'a, "b"\nc'],
        [], [2, "45", 1e-7, dt.date(1904, 2, 29), dt.datetime(2024, 3, 5), dt.time(0, 0), False, "\\N"], [3]])
    job.convoy("load", "a.xlsx", "t", "--create").says("Excel, header on line 3")
    assert [row[0] for row in job.sql(TYPES)] == [
        "bigint", "text", "numeric", "date", "timestamp without time zone", "time without time zone", "boolean", "text"]
    assert job.texts("SELECT * FROM t ORDER BY 1") == [
        '(1,123,1.234,2024-03-04,"2024-03-04 05:06:07.008",23:59:59,t,"a, ""b""\nc")',
        '(2,45,0.0000001,1904-02-29,"2024-03-05 00:00:00",00:00:00,f,"\\\\N")', "(3,,,,,,,)"]


def test_a_sheet_is_chosen_in_commands_and_scripts(job):
    workbook(job, One=[["id"], [1]], Two=[["id"], [2], ["x"]])
    job.sql("CREATE TABLE t (id int)")
    job.convoy("load", "a.xlsx", "t", code=8).says("--sheet One", "--sheet Two")
    job.convoy("load", "a.xlsx", "t", "--sheet", "Three", code=8).says("it has One, Two")
    job.convoy("load", "a.xlsx", "t", "--sheet", "two", code=4).says("a.xlsx:3")
    job.write("job.tpt", job.output("convoy", "load", "a.xlsx", "t", "--sheet", "One", "--print-script"))
    job.run()
    assert job.sql("SELECT id FROM t ORDER BY 1") == [(1,), (2,)]


def test_a_formula_gives_its_stored_value_and_needs_one(job):
    workbook(job, S=[["id", "twice"], [1, "=A2*2"]])
    job.convoy("load", "a.xlsx", "t", "--create", code=12).says("cell B2 has a formula, but no stored value")
    with zipfile.ZipFile(job.folder / "a.xlsx") as archive:
        empty = "<v></v>" if b"<v></v>" in archive.read("xl/worksheets/sheet1.xml") else "<v />"
    edit(job, "xl/worksheets/sheet1.xml", empty, "<v>2.0000000000000001</v>")
    job.convoy("load", "a.xlsx", "t", "--create")
    assert job.texts("TABLE t") == ["(1,2)"]


@pytest.mark.parametrize("old, new, words", [
    ('r="A3"', 'r="ZZZZ3"', "out of order"), ('<row r="3"', '<row r="99999999"', "too many"), ("</sheetData>", "", "mismatched tag"),
    ("<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "DOCTYPE"), ("<v>2</v>", f"<v>{'2' * 5_000_000}</v>", "limit of 4 MB"),
], ids=range(5))
def test_a_damaged_workbook_loads_nothing(job, old, new, words):
    job.sql("CREATE TABLE t (id int)")
    workbook(job, S=[["id"], [1], [2]])
    job.write("cut.xlsx", job.read("a.xlsx")[:-30])
    job.convoy("load", "cut.xlsx", "t", code=12).says("cut.xlsx")
    edit(job, "xl/worksheets/sheet1.xml", old, new)
    job.convoy("load", "a.xlsx", "t", code=12).says("a.xlsx", words)
    assert job.value("SELECT count(*) FROM t") == 0


def test_more_text_than_is_kept_in_memory(job):
    workbook(job, S=[["id", "pad"], *([n, f"{n:x>9000}"] for n in range(1, 2501))])
    job.convoy("load", "a.xlsx", "t", "--create")
    assert job.value("SELECT count(*) FROM t WHERE pad = lpad(id::text, 9000, 'x')") == 2500


def test_an_export_has_typed_cells_and_keeps_text(job):
    job.convoy("export", """SELECT '=1+1' AS a, '007' AS b, 1.50 AS c, 9007199254740993 AS d, 0.1::float8 + 0.2 AS e, date '2024-03-04' AS f,
        date '1899-01-01' AS g, timestamp '2024-03-04 05:06:07.000001' AS h, true AS i, NULL AS j, 'NaN'::float8 AS k""", "a.xlsx")
    header, row = openpyxl.load_workbook(job.folder / "a.xlsx").active.rows
    assert [cell.value for cell in header] == list("abcdefghijk") and row[0].data_type == "s"
    assert [cell.value for cell in row] == ["=1+1", "007", 1.5, "9007199254740993", "0.30000000000000004", dt.datetime(2024, 3, 4),
                                            "1899-01-01", "2024-03-04 05:06:07.000001", True, None, "NaN"]


def test_random_rows_come_back_the_same(job):
    odd = quote("<r>a</r> _x0041_\r\n\x01\uffff&\"é😀, ")
    job.sql(f"""SELECT setseed(.5); CREATE TABLE s AS SELECT id, (random() - .5) * 10 ^ (random() * 600 - 300) AS f,
        ((random() - .5) * 10 ^ (random() * 20))::numeric(30,3) AS n, ((random() - .5) * 10 ^ (random() * 19))::bigint AS b,
        date '1900-01-01' + (random() * 10 ^ (random() * 6.5))::int - 30 AS d, random() < .5 AS yes,
        (timestamp '1800-01-01' + random() * interval '8000 years')::timestamp(3) AS m, (time '00:00' + random() * interval '23:59')::time(3) AS c,
        substr({odd}, 1 + id % 25, 1 + id % 29) AS t FROM generate_series(1, 2000) id; CREATE TABLE t (LIKE s)""")
    job.convoy("export", "s", "a.xlsx")
    job.convoy("load", "a.xlsx", "t")
    assert job.texts("SELECT * FROM t ORDER BY id") == job.texts("SELECT * FROM s ORDER BY id")


@pytest.mark.parametrize("query, words", [("SELECT NULL::int AS n FROM generate_series(1, 1048576)", "too many rows"),
                                          ("SELECT repeat('x', 32768) AS long", "column long")])
def test_what_does_not_fit_a_sheet_fails_the_export(job, query, words):
    job.convoy("export", query, "a.xlsx", code=12).says(words)
    assert not list(job.folder.glob("*.xlsx"))
