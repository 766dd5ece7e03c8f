"""Input in bzip2, xz, tar and zip files."""

import bz2
import gzip
import io
import lzma
import os
import random
import re
import stat
import subprocess
import tarfile
import threading
import zipfile

import pytest
from conftest import export, load, numbered, to_file, wait_until
from test_takeover import elsewhere, kill

TWO = {"a.csv": "id,v\n1,a\n2,b\n", "sub/b.csv": "v,id\nc,3\n"}
ROWS = ["(1,a)", "(2,b)", "(3,c)"]
EVERY_HEADER = "SkipRows = 1, SkipRowsEveryFile = 'Y'"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def tar_of(members, tar_format=tarfile.GNU_FORMAT):
    """A content that is a TarInfo's type makes such an entry."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tar_format) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            entry = tarfile.TarInfo(name)
            if content in (tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE):
                entry.type, entry.linkname, content = content, "" if content == tarfile.DIRTYPE else "a.csv", b""
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def zip_of(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def compressed_tar(compress):
    return lambda members: compress(tar_of(members))


ARCHIVES = {"d.zip": zip_of, "d.tar": tar_of, "d.tgz": compressed_tar(gzip.compress), "d.tar.bz2": compressed_tar(bz2.compress),
            "d.tar.xz": compressed_tar(lzma.compress), "d.tar.zst": compressed_tar(zstd)}


@pytest.fixture(autouse=True)
def table(job):
    job.sql("CREATE TABLE t (id int, v text)")


def taken(job):
    """The rows of t, which is then emptied."""
    rows = job.texts("SELECT * FROM t ORDER BY id")
    job.sql("TRUNCATE t")
    return rows


def feed(path, content):
    if not path.exists():
        os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()


@pytest.mark.parametrize("ending, compress", [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_bzip2_and_xz_are_known_by_their_bytes_and_may_have_several_frames(job, ending, compress):
    content = compress(b"id,v\n1,a\n") + compress(b"") + compress(b"2,b\n3,c\n")
    for name in [f"d.csv.{ending}", "unnamed"]:
        job.write(name, content)
        job.convoy("load", name, "t")
        assert taken(job) == ROWS
    job.output("convoy", "load", "-", "t", given=content)
    assert taken(job) == ROWS
    job.load(compress(b""))
    job.script(load(file="-"))
    job.output("tbuild", "-f", "job.tpt", given=compress(numbered(1, 5000).encode()))
    job.assert_each_once(5000)


@pytest.mark.parametrize("ending, compress", [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_damaged_bzip2_and_xz_load_nothing(job, ending, compress):
    whole = compress(b"1|a\n")
    job.script(load(file=f"d.{ending}"))
    for content, problem in [(whole[:-3], "is cut off"), (whole + whole[:5], "data"), (whole + b"?" + whole[1:], "data"),
                             (whole[:28] + bytes([whole[28] ^ 1]) + whole[29:], "data"), (b"1|a\n", "its header is missing"), (b"", "data")]:
        job.write(f"d.{ending}", content)
        job.run(code=12).says(f"d.{ending}:", problem)
    assert taken(job) == []


def test_text_that_starts_like_a_magic_number_is_text(job):
    job.load("BZh91|a\n", fields="k,v", insert="INS t (1, :k)")
    assert taken(job) == ["(1,BZh91)"]


@pytest.mark.parametrize("name", ARCHIVES)
def test_each_member_has_its_own_header_lines_and_name(job, name):
    clutter = {"__MACOSX/._a.csv": "x", "sub/._b.csv": "x", "sub/.DS_Store": "x", "sub/": "" if name == "d.zip" else tarfile.DIRTYPE}
    job.write(name, ARCHIVES[name](clutter | {"./a.csv": "id,v\n1,a\n2,b\n", "empty.csv": "", "sub/b.csv": "id,v\n3,c\nx,d\n"}))
    job.convoy("load", name, "t", code=4).says(f"{name}/sub/b.csv:3")
    assert taken(job) == ROWS
    assert job.output("convoy", "rejects", "t", "--from", f"{name}/sub/b.csv") == b"id,v\nx,d\n"
    assert job.output("convoy", "rejects", "t", "--from", name) == b"id,v\nx,d\n"
    assert job.output("convoy", "rejects", "t", "--from", name[:-1]).count(b"x,d") == 0
    job.sql("DROP TABLE t_et")
    (job.folder / name).rename(job.folder / "in.txt")
    job.script(load(reader=f"TextDelimiter = ',', {EVERY_HEADER}"))
    job.run(code=4).says("in.txt/sub/b.csv:3", "Total files processed: 3.")
    assert taken(job) == ROWS


@pytest.mark.parametrize("name", ["d.zip", "d.tgz"])
def test_archives_load_from_pipes_and_by_printed_scripts(job, name):
    content = ARCHIVES[name](TWO)
    job.write(name, content)
    job.write("job.tpt", job.output("convoy", "load", name, "t", "--print-script"))
    job.run()
    assert taken(job) == ROWS
    job.output("convoy", "load", "-", "t", given=content)
    assert taken(job) == ROWS
    job.output("convoy", "load", "/dev/stdin/**/b.csv", "t", given=content)
    assert taken(job) == ["(3,c)"]
    job.write("job.tpt", job.output("convoy", "load", "-", "t", "--print-script", given=content))
    job.output("tbuild", "-f", "job.tpt", given=content)
    assert taken(job) == ROWS
    feed(job.folder / "fifo", ARCHIVES[name](TWO | {"c.csv": "id,v\nx,d\n"}))
    job.convoy("load", "fifo", "t", code=4).says("fifo/c.csv:2")
    assert taken(job) == ROWS


def test_a_script_reads_several_members_from_a_pipe_only_if_it_names_them(job):
    two = gzip.compress(tar_of({"a": "1|a\n2|b\n", "b": "3|c\n"}))
    job.script(load(file="fifo"))
    feed(job.folder / "fifo", two)
    job.run(code=12).says("fifo: the archive has 2 members", "/dev/stdin/**")
    feed(job.folder / "fifo", tar_of({"a": "1|a\n"}))
    job.run()
    assert taken(job) == ["(1,a)"]
    job.script(load(file="fifo/**"))
    feed(job.folder / "fifo", two)
    job.run("--dry-run").says("it would use up what comes through its named pipe")
    job.run()
    assert taken(job) == ROWS


def test_members_are_picked_by_name_or_wildcard(job):
    job.write("d.zip", zip_of(TWO | {"README": "Read me.\n", "c[1].csv": "id,v\n4,d\n"}))
    job.write("e.tar.gz", gzip.compress(tar_of({"a.csv": "id,v\n5,e\n", "README": "Read me.\n"})))
    for argument, ids in [("d.zip/*.csv", [1, 2, 4]), ("d.zip/**/*.csv", [1, 2, 3, 4]), ("d.zip/sub/b.csv", [3]), ("d.zip/c[1].csv", [4]),
                          ("d.zip/[a-b].csv", [1, 2]), ("*.tar.gz/a.csv", [5]), ("**/*.zip/sub/*", [3])]:
        job.convoy("load", argument, "t")
        assert [int(row[1]) for row in taken(job)] == ids, argument
    job.script(load(file="d.zip/*.csv", reader=f"TextDelimiter = ',', {EVERY_HEADER}"))
    job.run()
    assert taken(job) == ["(1,a)", "(2,b)", "(4,d)"]
    job.convoy("load", "*/a.csv", "t", code=8).says("no file matches")
    job.convoy("load", "d.zip/z.csv", "t", code=12).says("d.zip/z.csv: the archive has no such member", "it has a.csv, sub/b.csv")
    job.write("six.zip", zip_of(dict.fromkeys("abcdef", "")))
    job.convoy("load", "six.zip/z", "t", code=12).says("it has a, b, c, d, e and others\n")
    job.convoy("load", "d.zip/a.csv", "./d.zip/./a.csv", "t", code=8).says("named twice")
    job.convoy("load", "job.tpt/a.csv", "t", code=12).says("job.tpt is neither a folder nor a zip or tar file")


def test_members_may_be_compressed_and_are_never_extracted(job):
    job.write("d.tar", tar_of({"../up.csv.gz": gzip.compress(b"id,v\n1,a\n"), f"{job.folder}/abs.csv.xz": lzma.compress(b"id,v\n2,b\n"),
                               "é" * 200: "id,v\n3,c\n"}, tarfile.PAX_FORMAT))
    job.convoy("load", "d.tar", "t")
    assert taken(job) == ROWS
    assert not (job.folder / "../up.csv.gz").exists() and not (job.folder / "abs.csv.xz").exists()
    job.load(zip_of({"a.bz2": bz2.compress(b"1|a\n")}))
    assert taken(job) == ["(1,a)"]


@pytest.mark.parametrize("content, problem", [
    (tar_of({"a.csv": "1|a\n", "b.csv": tarfile.SYMTYPE}), "in.txt/b.csv: this member is a link"),
    (tar_of({"a.csv": "1|a\n", "b.csv": tarfile.LNKTYPE}), "in.txt/b.csv: this member is a link"),
    (tar_of([("a.csv", "1|a\n"), ("./a.csv", "2|b\n")]), "in.txt/a.csv: the archive has several members of this name"),
    (tar_of({"sub": tarfile.DIRTYPE}), "in.txt: the archive holds no file"),
    (zip_of({"a.csv": "1|a\n", "b": tar_of({"c": "2|b\n"})}), "in.txt/b: this is an archive inside an archive"),
    (zip_of({"xl/workbook.xml": "", "[Content_Types].xml": ""}), "in.txt: this is a spreadsheet"),
    (tar_of({"b.xlsx": zip_of({"[Content_Types].xml": ""})}), "in.txt/b.xlsx: this is a spreadsheet")], ids=range(7))
def test_what_cannot_be_an_input_is_refused(job, content, problem):
    job.load(content, code=12).says(problem)
    assert taken(job) == []


def test_an_encrypted_member_is_refused(job):
    job.write("a.csv", "id,v\n1,a\n")
    subprocess.run(["zip", "-q", "-P", "word", "d.zip", "a.csv"], cwd=job.folder, check=True)
    job.convoy("load", "d.zip", "t", code=12).says("d.zip/a.csv: this member is encrypted")


def test_a_damaged_archive_loads_nothing(job):
    members = {"a": "1|a\n", "b": numbered(2, 100)}
    tar = tar_of(members)
    end = len(tar.rstrip(b"\0")) + 511 & ~511

    def flipped(data, at):
        return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]

    for content in [tar[:600], tar[:1024], tar[:1200], tar[:100_000], tar[:end], gzip.compress(tar[:1024]), gzip.compress(tar)[:-4],
                    lzma.compress(tar)[:-4], bz2.compress(tar)[:-4], zstd(tar)[:-2]]:
        job.load(content, code=12).says("in.txt", "data is cut off")
    zipped = zip_of(members)
    for content in [flipped(tar, 0), flipped(tar, 1024), flipped(gzip.compress(tar), -6),
                    flipped(zipped, zipped.index(b"PK\1\2") - 20)]:
        job.load(content, code=12).says("in.txt", "data cannot be read")
    job.load(zipped[:-30], code=12).says("in.txt: this is not a whole zip file")
    assert taken(job) == []


def zeroed(data, start, end):
    return data[:start] + bytes(end - start) + data[end:]


def gnu_tar(job, *arguments):
    subprocess.run(["tar", "-c", *arguments], cwd=job.folder, check=True, stdin=subprocess.DEVNULL, capture_output=True)


@pytest.mark.parametrize("compress", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_zeroed_tar_member_cannot_be_told_from_joined_files_so_both_are_refused(job, compress):
    first, last = {"a": "1|a\n"}, {"c": "3|c\n"}
    small, record, large = (tar_of(first | {"b": "2|b\n" * rows} | last) for rows in [1, 2176, 128_000])
    joined = tar_of(first) + tar_of(last)
    assert zeroed(record, 1024, 10240).rstrip(b"\0") == joined.rstrip(b"\0")
    for content in [zeroed(small, 1024, 1536), zeroed(small, 1024, 2048), zeroed(large, 1024, 513_536), joined]:
        job.load(compress(content), code=12).says("in.txt: the tar data goes on after the zeros at byte 1024",
                                                  "overwritten with zeros, or tar files were joined", "--ignore-zeros")
    job.write("d.tar", compress(zeroed(small, 0, 1024)))
    job.convoy("load", "d.tar", "t", code=12).says("goes on after the zeros at byte 0")
    job.load(compress(large[:1024].ljust(len(large), b"\0")), code=12).says(
        "in.txt: the tar data ends with 521216 bytes of zeros", "last members were overwritten")
    assert taken(job) == []


@pytest.mark.parametrize("blocking_factor", [1, 7, 20, 64, 126, 2048])
def test_the_padding_of_a_tar_file_is_no_damage(job, blocking_factor):
    job.write("a", "1|a\n")
    job.write("b", "2|b\n3|c\n")
    gnu_tar(job, "-b", str(blocking_factor), "-f", "d.tar", "a", "b")
    job.load(job.read("d.tar"))
    assert taken(job) == ROWS


@pytest.mark.parametrize("options", [["--format=gnu"], ["--format=gnu", "--label=sales"], ["--format=pax"], ["--format=pax", "--label=sales"]], ids=" ".join)
def test_no_volume_of_a_multi_volume_tar_loads_alone(job, options):
    job.write("a", numbered(1, 30_000))
    kilobytes = len(job.read("a")) * 2 // 5 // 10240 * 10
    gnu_tar(job, *options, "-M", "-L", str(kilobytes), "-f", "1.tar", "-f", "2.tar", "-f", "3.tar", "a")
    job.load(job.read("1.tar"), code=12).says("in.txt: the tar data is cut off")
    for content in [job.read("2.tar"), job.read("3.tar"), gzip.compress(job.read("3.tar"))]:
        job.load(content, code=12).says("in.txt: this is a later volume of a multi-volume tar archive", "tar -x -M")
    job.load(job.read("1.tar") + job.read("2.tar") + job.read("3.tar"), code=12).says("in.txt: the tar data")
    assert taken(job) == []


def test_a_zip_file_whose_list_leaves_members_out_loads_nothing(job):
    one, two = zip_of({"a": "1|a\n"}), zip_of({"b": "2|b\n", "c": "3|c\n"})
    outer = io.BytesIO()
    with zipfile.ZipFile(outer, "w", zipfile.ZIP_STORED) as archive:
        archive.writestr("inner.zip", one)
    cut_outer = outer.getvalue()[:outer.getvalue().index(one) + len(one)]
    last = two.rindex(b"PK\1\2")
    for content, problem in [(one + two, "only a part of the file"), (two + one, "only a part of the file"),
                             (two[:50] + one, "only a part of the file"), (cut_outer, "only a part of the file"),
                             (one + two[:50], "other bytes follow"), (one + b"2|b\n", "other bytes follow"),
                             (two[:last] + b"PK\5\6" + two[last + 4:], "lists 2 entries, and 1 can be found"),
                             (two[:last + 42] + bytes(4) + two[last + 46:], "lists 2 entries, and 1 can be found")]:
        job.load(content, code=12).says("in.txt", problem)
    assert taken(job) == []


def test_a_zip_file_may_have_a_comment_padding_a_program_or_zip64_records(job):
    content = zip_of(TWO | {"sub/": ""})
    job.write("a.csv", "id,v\n1,a\n2,b\n3,c\n")
    subprocess.run(["zip", "-q", "-fz", "64.zip", "a.csv"], cwd=job.folder, check=True)
    zip64 = (job.folder / "64.zip").read_bytes()
    assert b"PK\6\6" in zip64
    for each in [content[:-2] + b"\4\0note", content + bytes(500), content + b"\r\n", b"#!/bin/sh\n" + content, zip64]:
        job.write("d.zip", each)
        job.convoy("load", "d.zip", "t")
        assert taken(job) == ROWS


@pytest.mark.parametrize("kind", [stat.S_IFDIR, stat.S_IFSOCK, stat.S_IFCHR, stat.S_IFIFO])
def test_the_data_of_a_zip_member_that_is_no_regular_file_is_never_skipped(job, kind):
    entry = zipfile.ZipInfo("b")
    entry.external_attr = (kind | 0o600) << 16
    content = zip_of({"a": "1|a\n2|b\n", entry: "3|c\n"})
    if kind == stat.S_IFIFO:
        job.load(content)
        assert taken(job) == ROWS
    else:
        job.load(content, code=12).says("in.txt/b: this member is not a regular file")
        assert taken(job) == []


def test_compressed_text_may_be_named_as_a_tar_file(job):
    job.write("d.tar.gz", gzip.compress(b"id,v\n1,a\n2,b\n3,c\n"))
    job.convoy("load", "d.tar.gz", "t")
    assert taken(job) == ROWS
    job.write("d.tar.gz", gzip.compress(tar_of(TWO)[:3]))
    job.convoy("load", "d.tar.gz", "t", code=12).says("the tar data is cut off")


def test_a_live_load_stops_only_a_copy_of_its_archive(job):
    for name, first in [("d.tar", 1), ("copy.tar", 1), ("other.tar", 3)]:
        job.write(name, tar_of({"a": f"id,v\n{first},a\n", "b": f"id,v\n{first + 1},a\n"}))
    job.gate("NEW.id = 1")
    run = job.start("load", "d.tar", "t", command="convoy")
    job.at_gate()
    job.convoy("load", "copy.tar", "t", code=12).says("already loading this same input")
    job.convoy("load", "other.tar", "t")
    job.open_gate()
    run.finish()
    job.assert_each_once(4)


@pytest.mark.parametrize("name, piped", [("d.zip", False), ("d.tgz", False), ("d.tgz", True)])
def test_a_killed_load_resumes_with_each_row_once(job, name, piped):
    content = ARCHIVES[name]({f"{n}.txt": "id|v\n" + numbered(n * 3000 + 1, n * 3000 + 3000) for n in range(12)})
    provide = (lambda: feed(job.folder / name, content)) if piped else (lambda: job.write(name, content))
    job.script(load(file=f"{name}/*", reader=EVERY_HEADER))
    job.gate("NEW.id = 3500")
    provide()
    run = job.start("-z", "99")
    job.checkpoint_at_gate(run, "PAUSE")
    wait_until(lambda: job.value("SELECT count(*) FROM t") > 0)
    run.process.kill()
    run.process.wait()
    assert 3500 <= job.value("SELECT count(*) FROM t") < 36_000
    if piped:
        provide()
    job.run("-z", "99")
    job.assert_each_once(36_000)


@pytest.mark.parametrize("name", ["d.zip", "d.tgz"])
def test_another_machine_finishes_a_killed_load_from_a_copy_of_the_archive(job, name):
    content = ARCHIVES[name]({f"{n}.txt": "id|v\n" + numbered(n * 3000 + 1, n * 3000 + 3000) for n in range(12)})
    job.write(name, content)
    job.gate("NEW.id = 3500")
    run = job.start("load", name, "t", "-z", "99", command="convoy")
    job.checkpoint_at_gate(run, "PAUSE")
    wait_until(lambda: job.value("SELECT count(*) FROM t") > 0)
    kill(job, run)
    assert job.value("SELECT count(*) FROM t") < 36_000
    other = elsewhere(job)
    other.write("copy", content)
    other.convoy("load", "copy", "t", "-z", "99")
    job.assert_each_once(36_000)


def test_a_zip_file_with_one_member_keeps_its_own_name(job):
    job.load(zip_of({"a.csv": "1|a\nx|b\n", ".DS_Store": ""}), code=4).says("in.txt:2: ")


def bytes_read_by(job, *arguments):
    """By the command and its workers. A process inherits the counts of the children that it has waited for."""
    script = '"$@" >/dev/null && cat /proc/$$/io'
    return int(re.search(rb"rchar: (\d+)", job.output("sh", "-c", script, "sh", *arguments))[1])


@pytest.mark.parametrize("members, rows, last_line", [(1000, 10, ""), (16, 2500, "Total,\n")])
def test_a_compressed_tar_is_read_only_a_few_times_however_many_members_it_has(job, members, rows, last_line):
    noise = random.Random(1)
    content = gzip.compress(tar_of({f"{n}.csv": "id,v\n" + "".join(
        f"{n * rows + i + 1},x{noise.randbytes(200).hex() * 5}\n" for i in range(rows)) + last_line for n in range(members)}), 1)
    job.write("d.tgz", content)
    assert bytes_read_by(job, "sh", "-c", "convoy load d.tgz t; [ $? -le 4 ]") < 9 * len(content) + 10_000_000
    job.assert_each_once(members * rows)


def test_members_that_are_each_looked_through_three_times_take_three_passes(job):
    noise = random.Random(1)
    # The total is checked in a second reading, and is left out of a third.
    member = "v,id\n" + "".join(f"x{noise.randbytes(200).hex() * 5},2\n" for _ in range(2500)) + "Total,5000\n"
    content = gzip.compress(tar_of({f"{n}.csv": member for n in range(12)}), 1)
    job.write("d.tgz", content)
    assert bytes_read_by(job, "convoy", "load", "d.tgz", "t", "--print-script") < 5 * len(content)


def test_a_farm_loads_an_archive_with_one_member_and_sets_others_aside(job):
    (job.folder / "in").mkdir()
    job.write("in/one.tgz", gzip.compress(tar_of({"a": "1|a\n"})))
    job.write("in/two.tar", tar_of({"a": "8|a\n", "b": "9|b\n"}))
    job.write("in/x.xz", lzma.compress(b"2|b\n"))
    job.script(load("$INSERTER", file="in/*", reader="ArchiveDirectoryPath = 'done'"))
    job.run(code=4).says("in/two.tar is set aside", "the archive has 2 members")
    assert (taken(job), sorted(os.listdir(job.folder / "done"))) == (ROWS[:2], ["one.tgz", "x.xz"])
    job.script(load("$INSERTER", file="in/set-aside/two.tar/*", reader="ArchiveDirectoryPath = 'done'"))
    job.run(code=12).says("the members of a zip or tar file cannot be archived")


@pytest.mark.parametrize("name", ["o.csv.bz2", "o.xz", "o.tar", "o.tar.gz", "o.tgz"])
def test_formats_that_are_only_read_are_not_written(job, name):
    job.convoy("export", "t", name, code=8).says("cannot write bzip2, xz or tar files")
    job.script(f"{to_file(name)} {export('TABLE t')};")
    job.run(code=8).says("FileName names a bzip2, xz or tar file")
    assert not (job.folder / name).exists()
