"""Finding input files: ** in wildcards, and names that are not UTF-8."""

import json
import os
import subprocess
import zipfile

import pytest
from conftest import load, numbered, wait_until

LATIN = os.fsdecode(b"caf\xe9.csv")
SHOWN = "caf\\xE9.csv"


@pytest.fixture(autouse=True)
def table(job):
    job.sql("CREATE TABLE t (id int, v text)")


def put(job, files, header=""):
    for name, number in files.items():
        (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        job.write(name, f"{header}{number}|a\n")


def taken(job):
    """The ids in t, which is then emptied."""
    ids = [row[0] for row in job.sql("SELECT id FROM t ORDER BY id")]
    job.sql("TRUNCATE t")
    return ids


@pytest.mark.parametrize("pattern, ids", [
    ("h/**/*.csv", [1, 2, 3]), ("**/*.csv", [1, 2, 3, 7]), ("h/**", [1, 2, 3, 4]), ("h/**/**/*.csv", [1, 2, 3]), ("h/**/b/*.csv", [3]),
    ("h/**/*/**/*.csv", [2, 3, 7, 1]), ("h/**.csv", [1, 2, 3]), ("h/**/.hidden/*", [5]), ("{}/h/a*/**/?.csv", [2, 3])])
def test_two_stars_stand_for_any_depth_of_folders(job, pattern, ids):
    put(job, {"h/a.csv": 1, "h/a[1]/b.csv": 2, "h/a[1]/b/c.csv": 3, "h/a[1]/d.txt": 4, "h/.hidden/e.csv": 5, "h/a[1]/.f.csv": 6,
              "other/g.csv": 7}, "id|v\n")
    (job.folder / "h/loop").symlink_to(".")
    (job.folder / "h/out").symlink_to("../other")
    (job.folder / "h/a[1]/latest.csv").symlink_to("b.csv")
    pattern = pattern.format(job.folder)
    assert "//" not in job.convoy("load", pattern, "t").out
    assert taken(job) == sorted(ids)
    job.script(load(file=pattern, reader="SkipRows = 1, SkipRowsEveryFile = 'Y'"))
    job.run()
    assert taken(job) == sorted(ids)


@pytest.mark.parametrize("name", ["**", "**/*.csv"])
@pytest.mark.parametrize("set_aside, more", [("in/a/set-aside", ""), ("in/bad", ", SetAsideDirectoryPath = 'in/a/../bad'")])
def test_a_deep_farm_leaves_its_own_folders_alone(job, name, set_aside, more):
    put(job, {"in/1.csv": 1, "in/a/b/2.csv": 2, "in/done/2024/old.csv": 8, "in/a/.convoy-claimed-other/0-0/9.csv": 9})
    job.write("in/a/bad.csv", b"\x1f\x8b")
    (job.folder / "archive").symlink_to("in/done")
    job.script(load("$INSERTER", file=name, reader=f"DirectoryPath = 'in', ArchiveDirectoryPath = 'archive'{more}"))
    job.run(code=4).says("in/a/bad.csv is set aside")
    assert taken(job) == [1, 2]
    job.run().says("matches no file")
    assert taken(job) == []
    assert sorted(os.listdir(job.folder / "in/done")) == ["1.csv", "2.csv", "2024"]
    assert sorted(os.listdir(job.folder / set_aside)) == ["bad.csv", "bad.csv.reason"]
    job.script(load("$INSERTER", file=name, reader="DirectoryPath = 'in', ArchiveDirectoryPath = 'in'"))
    job.run(code=12).says("this folder is scanned")


def test_a_deep_farm_that_is_killed_finds_its_claimed_files_again(job):
    put(job, {"in/1.csv": 1, "in/a/b/2.csv": 2})
    job.script(load("$INSERTER", file="in/**", reader="ArchiveDirectoryPath = 'done'"))
    job.gate()
    run = job.start()
    job.at_gate()
    run.process.kill()
    job.open_gate()
    job.run()
    assert (taken(job), sorted(os.listdir(job.folder / "done"))) == ([1, 2], ["1.csv", "2.csv"])


@pytest.mark.parametrize("argument, shown", [(LATIN, SHOWN), ("caf*.csv", SHOWN), ("d.zip", f"d.zip/{SHOWN}"),
                                             (f"d.zip/{LATIN}", f"d.zip/{SHOWN}"), ("d.tar/*.csv", f"d.tar/{SHOWN}")])
def test_a_name_that_is_not_utf8_loads_and_is_reported(job, argument, shown):
    job.write(LATIN, "id,v\n1,a\nx,b\n")
    job.write("none.csv", "id,v\n")
    subprocess.run(["zip", "-q", "d.zip", LATIN, "none.csv"], cwd=job.folder, check=True)
    subprocess.run(["tar", "--format=pax", "-cf", "d.tar", LATIN], cwd=job.folder, check=True)
    job.convoy("load", argument, "t", "--dry-run", code=4).says(f"{shown}:3")
    job.convoy("load", argument, "t", "--report", "report.json", code=4).says(f"{shown}:3")
    assert taken(job) == [1]
    assert json.loads(job.read("report.json"))
    for more in [[], ["--from", shown], ["--from", shown.replace(SHOWN, LATIN)]]:
        assert job.output("convoy", "rejects", "t", *more) == b"id,v\nx,b\n"
    script = job.output("convoy", "load", argument, "t", "--print-script")
    job.write("job.tpt", script.decode())
    job.run(code=4).says(f"{shown}:3")
    assert taken(job) == [1]


def test_a_member_whose_name_is_utf8_keeps_it(job):
    with zipfile.ZipFile(job.folder / "d.zip", "w") as archive:
        archive.writestr("größe.csv", "id,v\n1,a\nx,b\n")
        archive.writestr("日本.csv", "id,v\n2,a\n")
    job.convoy("load", "d.zip", "t", code=4).says("d.zip/größe.csv:3")
    assert taken(job) == [1, 2]


@pytest.mark.parametrize("operator", ["$LOAD", "$INSERTER", "$UPDATE", "$STREAM"])
def test_a_script_names_such_a_file_in_hexadecimal_or_by_a_variable(job, operator):
    job.write(LATIN, "1\n")
    step = load(operator, "INS t (:id, :f)", "id,f VARCHAR(99) METADATA(FILENAME)", file="?")
    for name, arguments in [("'caf' || 'E9'XB || '.csv'", []), ("@name", ["-u", f"name = '{LATIN}'"]), ("'caf?.csv'", [])]:
        job.script(step.replace("'?'", name))
        job.run(*arguments)
        assert job.sql("DELETE FROM t RETURNING *") == [(1, SHOWN)]


def test_other_bytes_in_a_script_are_refused(job):
    job.script(load(file="NAME"))
    script = job.read("job.tpt")
    for name, problem in [(b"'caf\xe9'", "this string is not valid UTF-8"), (b"'E'XB", "pairs of hexadecimal"), (b"'00'XB", "other than 00")]:
        job.write("job.tpt", script.replace(b"'NAME'", name))
        job.run(code=8).says(problem)


def test_a_load_of_such_a_file_resumes(job):
    job.write(LATIN, "id|v\n" + numbered(1, 20_000))
    job.gate("NEW.id = 100")
    arguments = ["load", LATIN, "t", "-z", "99", "--job", "j", "--workers", "1"]
    run = job.start(*arguments, "--verbose", command="convoy")
    job.checkpoint_at_gate(run, "PAUSE")
    wait_until(lambda: job.value("SELECT count(*) FROM t") > 0)
    run.process.kill()
    assert job.value("SELECT count(*) FROM t") < 20_000
    job.convoy(*arguments)
    job.assert_each_once(20_000)


def test_a_farm_archives_such_a_file(job):
    put(job, {f"in/{LATIN}": 1})
    job.script(load("$STREAM", file="in/*", reader="ArchiveDirectoryPath = 'done'"))
    job.run()
    assert (taken(job), os.listdir(job.folder / "done")) == ([1], [LATIN])
    put(job, {f"in/{LATIN}": 1})
    job.run().says(f"has the same content as the earlier in/{SHOWN}")
