"""Files, and the attributes that say how to read them."""

import gzip
import os
import subprocess

import pytest
from conftest import load, numbered


@pytest.fixture(autouse=True)
def table(job):
    job.sql("CREATE TABLE t (id int, v text)")


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


def pzstd(data):
    return subprocess.run(["pzstd", "-q", "-c"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("first_byte", [b"\x50", b"\x5f"])
@pytest.mark.parametrize("name", ["/dev/stdin", "in.txt"])
def test_zstd_that_starts_with_a_skippable_frame(job, name, first_byte):
    compressed = pzstd(b"1|a\n2|b\n")
    assert compressed.startswith(b"\x50\x2a\x4d\x18")
    compressed = first_byte + compressed[1:]
    job.write("in.txt", compressed)
    job.script(load(file=name))
    job.output("tbuild", "-f", "job.tpt", given=compressed)
    job.output("convoy", "load", name.replace("/dev/stdin", "-"), "t", given=compressed)
    assert job.texts("TABLE t") == ["(1,a)", "(2,b)"] * 2


@pytest.mark.parametrize("pack", [gzip.compress, zstd, pzstd])
def test_compressed_files_of_several_members(job, pack):
    job.load(pack(numbered(1, 5000).encode()) + pack(numbered(5001, 9000).encode()), operator="$LOAD[2]")
    job.assert_each_once(9000)


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_compressed_file_that_is_cut_off_loads_nothing(job, pack):
    job.load(pack(numbered(1, 9000).encode())[:-3], code=12).says(": the", "data is cut off", "in.txt:" + ("9001" if pack is gzip.compress else ""))
    assert job.value("SELECT count(*) FROM t") == 0
    assert job.tables() == {"t"}


def test_a_wrong_gzip_checksum_loads_nothing(job):
    compressed = bytearray(gzip.compress(b"1|a\n"))
    compressed[-6] ^= 1
    job.load(bytes(compressed), code=12).says("in.txt:1: the gzip data cannot be read")
    assert job.sql("TABLE t") == []


@pytest.mark.parametrize("declared, encoding", [
    ("UTF16", "utf-16"), ("UTF16", "utf-16-le"), ("'LATIN1252_0A'", "cp1252"), ("EBCDIC037_0E", "cp037"), ("UTF8", "utf-8-sig"),
])
def test_character_sets_and_rejects_in_their_own_bytes(job, declared, encoding):
    job.write("in.txt", "1|Zoë\nx|é\né\n".encode(encoding))
    job.script(load(reader="RecordErrorFileName = 'bad'"), start=f"USING CHARACTER SET {declared}")
    job.run(code=4)
    bare = {"utf-16": "utf-16-le", "utf-8-sig": "utf-8"}.get(encoding, encoding)
    assert job.sql("TABLE t") == [(1, "Zoë")]
    assert bytes(job.value("SELECT dataparcel FROM t_et")) == "x|é".encode(bare)
    assert job.read("bad") == "é\n".encode(bare)


def test_an_undeclared_encoding_is_named_and_never_guessed(job):
    job.write("in.txt", "1|ë\n".encode("utf-16"))
    job.script(load(), start="USING CHARACTER SET LATIN1_0A")
    job.run(code=12).says("in.txt:1", "USING CHARACTER SET UTF16")
    job.load("1|ë\n".encode("utf-16"))
    assert job.sql("DELETE FROM t RETURNING *") == [(1, "ë")]
    job.load(b"1|Zo\xeb\n2|b\n3|\0\n", code=4).says('in.txt:1: field v: "Zo\\xEB" is not valid UTF-8', "in.txt:3: field v:")
    assert job.sql("TABLE t") == [(2, "b")]


def test_wildcards_go_by_name_and_skipped_rows_run_across_files(job):
    for name, content in {"p[b].txt": "head\n3|c\n", "p[a].txt": "head\n", "p[c].txt": "4|d", "q.txt": "9|no"}.items():
        job.write(name, content)
    job.script(load(file="p[?].txt", reader="SkipRows = 2"))
    job.run().says("Total files processed: 3.")
    assert job.sql("TABLE t") == [(3, "c"), (4, "d")]


def test_a_file_list_keeps_its_order_and_skips_in_every_file(job):
    (job.folder / "d").mkdir()
    job.write("d/a", "id|v\n2|a\n")
    job.write("d/b", gzip.compress(b"id|v\n1|b\n"))
    job.write("d/list", "b\r\n\r\na\r\n")
    job.script(load(file="list", reader="DirectoryPath = 'd', FileList = 'Y', SkipRows = 1, SkipRowsEveryFile = 'Y'"))
    job.run()
    assert job.sql("TABLE t") == [(1, "b"), (2, "a")]


def test_tolerated_records_are_loaded_and_logged(job):
    reader = ("AcceptExcessColumns = 'Y', AcceptMissingColumns = 'YesWithoutLog', TruncateColumnData = 'Y', "
              "RowErrFileName = 'bad', NullColumns = 'N', TrimColumns = 'Both', TrimChar = '_'")
    run = job.load("1|a|x\n2\n3|_éèàù_\n", fields="id,v VARCHAR(3)", reader=reader).says("2 error rows sent to error file bad")
    assert run.totals("Rows Applied") == (3,)
    assert job.sql("TABLE t") == [(1, "a"), (2, ""), (3, "éèà")]
    assert job.read("bad").decode() == "1|a|x\n3|_éèàù_\n"


def test_the_error_file_is_in_input_order_and_steps_add_to_it(job):
    job.write("bad", "yesterday\n")
    job.write("in.txt", "".join(numbered(n * 1000 + 1, n * 1000 + 1000) + f"short {n}\n" for n in range(9)))
    job.write("more.txt", "1|toolong\n")
    job.script(load(operator="$LOAD[3]", reader="RecordErrorFileName = 'bad'"),
               load("$INSERTER", file="more.txt", fields="id,v VARCHAR(2)", reader="RecordErrorFileName = './bad', RecordErrorVerbosity = 'High'"))
    job.run(code=4)
    assert job.read("bad").decode().splitlines() == [
        *(f"short {n}" for n in range(9)), 'more.txt:1: field v: "toolong" has 7 characters and the schema allows 2', "1|toolong"]
    job.assert_each_once(9000)


def test_the_readers_error_limit(job):
    job.load("1|a\nx\ny\n", code=12, reader="RecordErrorFileName = 'bad', ErrorLimit = 2").says("ErrorLimit of 2", "in.txt:2", "in.txt:3")
    assert job.sql("TABLE t") == []


@pytest.mark.parametrize("content, reader, message", [
    ('1|a\n2|"b\n3|c\n', "QuotedData = 'Optional', RecordErrorFileName = 'bad'", "in.txt:2: field v: the quote that opens here is never closed"),
    ('"1"|"a"\n"2"|b\n', "QuotedData = 'Yes'", 'in.txt:2: field v: "b" is not quoted'),
    ("1|a\n2|" + "x" * 999, "MaxRecordSize = 100", "in.txt:2: the record that begins here is longer"),
    ("1,a\n", "", "in.txt:1: the record has 1 field and the schema has 2; the delimiter is '|'"),
    ("1|a\n", "FileName = 'nope'", "nope: cannot open: No such file"),
    ("1|a\n", "FileName = 'nope*'", "nope*: no file matches"),
    ("1|a\n", "RecordErrorFileName = './in.txt'", "would be overwritten"),
    ("1|a\n", "RecordErrorFileName = 'no/bad'", "no/bad: cannot open"),
    ("1|a\nx\n", "RecordErrorFileName = 'pipe'", "cannot be a pipe"),
], ids=range(9))
def test_bad_input_is_named_and_loads_nothing(job, content, reader, message):
    os.mkfifo(job.folder / "pipe")
    job.load(content, code=12, reader=reader).says(message, "t is as it was")
    assert job.sql("TABLE t") == []


def test_a_record_of_many_splits_size(job):
    job.load(f"1|a\n2|{'x' * 20_000_000}\n3|c\n")
    assert job.sql("SELECT id, length(v) FROM t ORDER BY 1") == [(1, 1), (2, 20_000_000), (3, 1)]


def test_a_file_that_changes_during_the_load_fails_it(job):
    job.gate("NEW.id = 1")
    job.write("in.txt", numbered(1, 20000))
    job.script(load(target="MaxSessions = 1"))
    run = job.start()
    job.at_gate()
    with open(job.folder / "in.txt", "a") as file:
        file.write("20001|late\n")
    job.open_gate()
    run.finish(12).says("in.txt: the file changed while it was being read")
    assert job.sql("TABLE t") == []


@pytest.mark.skipif("CONVOY_SANITIZED" in os.environ, reason="the sanitizers' own memory would be counted")
@pytest.mark.parametrize("row, count", [("x|\n", 600_000), ("1|\n", 12_000_000)], ids=["rejects", "tiny rows"])
def test_memory_is_bounded_when_rows_grow(job, row, count):
    job.gate("NEW.id = 2")
    job.write("in.txt", gzip.compress((row * count + "2|last\n").encode(), 1))
    job.script(load(operator="$LOAD[2]"))
    run = job.start()
    job.at_gate()
    for pid in [run.process.pid, *run.workers()]:
        with open(f"/proc/{pid}/status") as status:
            peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        assert peak_kb <= 128 * 1024
