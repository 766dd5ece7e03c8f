"""Excel workbooks, with openpyxl as the other party."""

import datetime as dt
import os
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


def with_shared_texts(job, items, numbers):
    """As Excel itself stores text. Each row has an id, and the text of one of the numbers."""
    rows = "".join(f'<row><c><v>{row}</v></c><c t="s"><v>{number}</v></c></row>' for row, number in enumerate(numbers, 1))
    with zipfile.ZipFile(job.folder / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", """<Relationships><Relationship Id="a" Type="/worksheet" Target="s.xml"/>
            <Relationship Id="b" Type="/sharedStrings" Target="/xl/texts.xml"/></Relationships>""")
        archive.writestr("xl/s.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
        archive.writestr("xl/texts.xml", f"<sst>{''.join(f'<si>{item}</si>' for item in items)}</sst>")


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


def test_a_spelling_never_applies_to_a_number_cell(job):
    job.sql("CREATE TABLE t (id smallint, v numeric)")
    workbook(job, S=[["id", "v"], [1, "7,25"], [2, "1.234,50"], [3, 2.345], [4, 2.5], [99999, 1.234]])
    job.convoy("load", "a.xlsx", "t", "--decimal-mark", ",", code=4)
    job.sql("ALTER TABLE t ALTER id TYPE int")
    job.convoy("rejects", "t").says("--typed-cells")
    job.write("again", job.output("convoy", "rejects", "t"))
    job.convoy("load", "again", "t", "--decimal-mark", ",", "--typed-cells")
    assert job.texts("SELECT v FROM t ORDER BY id") == ["(7.25)", "(1234.50)", "(2.345)", "(2.5)", "(1.234)"]
    workbook(job, S=[["id", "v"], [1, "1.234"], [2, "1,234"], [3, 2.5], [4, 3.75]])
    job.convoy("load", "a.xlsx", "t", code=8).says("--decimal-mark")


def test_a_stray_note_does_not_hide_the_header_even_in_a_zip_file(job):
    workbook(job, S=[["id", "v"], *([n, "a"] for n in range(20)), [20, "a_xD83D_", None, "note"]])
    job.output("zip", "a.zip", "a.xlsx")
    job.convoy("load", "a.zip", "t", "--create").says("header on line 1")
    assert job.sql("SELECT sum(id), max(v) FROM t") == [(210, "a_xD83D_")]


def test_serial_dates_are_refused_in_a_workbook_that_counts_from_1904(job):
    job.sql("CREATE TABLE t (day date)")
    workbook(job, epoch=dt.datetime(1904, 1, 1), S=[["day"], [45000]])
    job.convoy("load", "a.xlsx", "t", "--date-format", "serial", code=12).says("from 1904")


def test_a_small_file_that_stands_for_a_large_sheet(job):
    with_shared_texts(job, [f"<t>{'p' * 300_000}</t>"], [0] * 1000)
    job.sql("CREATE TABLE t (id int, pad text)")
    job.command("/usr/bin/time", "-f", "%M", "-o", "peak", "convoy", "load", "a.xlsx", "t", "--header", "no")
    job.assert_each_once(1000)
    assert int(job.read("peak")) < 128_000 or "CONVOY_SANITIZED" in os.environ


def test_a_formula_gives_its_stored_value_and_needs_one(job):
    workbook(job, S=[["id", "twice"], [1, "=A2*2"]])
    job.convoy("load", "a.xlsx", "t", "--create", code=12).says("cell B2 has a formula, but no stored value")
    with zipfile.ZipFile(job.folder / "a.xlsx") as archive:
        empty = "<v></v>" if b"<v></v>" in archive.read("xl/worksheets/sheet1.xml") else "<v />"
    edit(job, "xl/worksheets/sheet1.xml", '<c r="B2"><f>A2*2</f>' + empty, '<c r="B2" t="str"><f>A2*2</f>')
    job.convoy("load", "a.xlsx", "t", "--create", code=12).says("no stored value")
    edit(job, "xl/worksheets/sheet1.xml", ' t="str"><f>A2*2</f>', "><f>A2*2</f><v>2.0000000000000001</v>")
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
    items = [f"<r><t>{'x' * 5}</t></r><r><t>{n:x>8995}</t></r><rPh><t>hint</t></rPh>" for n in range(2500, 0, -1)]
    with_shared_texts(job, items, range(2499, -1, -1))
    job.sql("CREATE TABLE t (id int, pad text)")
    job.convoy("load", "a.xlsx", "t")
    assert job.value("SELECT count(*) FROM t WHERE pad = lpad(id::text, 9000, 'x')") == 2500


def test_an_export_has_typed_cells_and_keeps_text(job):
    job.convoy("export", """SELECT '=1+1' AS a, '007' AS b, 1.50 AS c, 9007199254740993 AS d, 0.1::float8 + 0.2 AS e, date '2024-03-04' AS f,
        date '1899-01-01' AS g, timestamp '2024-03-04 05:06:07.000001' AS h, true AS i, NULL AS j, 'NaN'::float8 AS k""", "a.xlsx")
    header, row = openpyxl.load_workbook(job.folder / "a.xlsx").active.rows
    assert [cell.value for cell in header] == list("abcdefghijk") and row[0].data_type == "s"
    assert [cell.value for cell in row] == ["=1+1", "007", 1.5, "9007199254740993", "0.30000000000000004", dt.datetime(2024, 3, 4),
                                            "1899-01-01", "2024-03-04 05:06:07.000001", True, None, "NaN"]


def test_random_rows_come_back_the_same(job):
    odd = quote("<r>a</r> _x0041_\r\n_x0042\x01\uffff&\"é😀, ")
    job.sql(f"""SELECT setseed(.5); CREATE TABLE s AS SELECT id, (random() - .5) * 10 ^ (random() * 600 - 300) AS f,
        ((random() - .5) * 10 ^ (random() * 20))::numeric(30,3) AS n, ((random() - .5) * 10 ^ (random() * 19))::bigint AS b,
        date '1900-01-01' + (random() * 10 ^ (random() * 6.5))::int - 30 AS d, random() < .5 AS yes,
        (timestamp '1800-01-01' + random() * interval '8000 years')::timestamp(3) AS m, (time '00:00' + random() * interval '23:59')::time(3) AS c,
        substr({odd}, 1 + id % 31, 1 + id % 29) AS t FROM generate_series(1, 2000) id; CREATE TABLE t (LIKE s)""")
    job.convoy("export", "s", "a.xlsx")
    job.convoy("load", "a.xlsx", "t")
    assert job.texts("SELECT * FROM t ORDER BY id") == job.texts("SELECT * FROM s ORDER BY id")


@pytest.mark.parametrize("query, words", [("SELECT NULL::int AS n FROM generate_series(1, 1048576)", "too many rows"),
                                          ("SELECT repeat('x', 32768) AS long", "column long")])
def test_what_does_not_fit_a_sheet_fails_the_export(job, query, words):
    job.convoy("export", query, "a.xlsx", code=12).says(words)
    assert not list(job.folder.glob("*.xlsx"))
