"""Access modules and row filters, built as users build them."""

import shutil
import subprocess

import pytest
from conftest import ddl, export, load
from lib.rig import ROOT

EXAMPLES = ROOT / "examples" / "modules"
# The first call past a point kills the process, as many times as the file `crashes` has bytes.
CRASH = """#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
static void crash(void) { struct stat s; if (stat("crashes", &s) == 0 && s.st_size > 0 && truncate("crashes", s.st_size - 1) == 0) raise(SIGKILL); }
"""


def build(job, name, *edits):
    source = (EXAMPLES / f"{name}.c").read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    job.write(f"{name}.c", (CRASH if edits else "") + source)
    subprocess.run(["cc", "-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-function", "-I", ROOT / "library/include", f"{name}.c", "-o", f"lib{name}.so"],
                   cwd=job.folder, check=True)


def counted(lines, **options):
    return load(reader=f"AccessModuleName = './libcounter.so', AccessModuleInitStr = '{lines}'", **options)


def masked(attributes="Column = 2", output="s", rest="", where="after"):
    via = "VIA OPERATOR (f)"
    return f"""DEFINE SCHEMA s (id VARCHAR(9), v VARCHAR(99)); DEFINE SCHEMA wide (id VARCHAR(9), card VARCHAR(99), more VARCHAR(9));
      DEFINE OPERATOR f TYPE FILTER INPUT SCHEMA s OUTPUT SCHEMA {output} EXTERNAL NAME './libmask.so' ATTRIBUTES ({attributes});
      APPLY $INSERT 't' TO OPERATOR ($LOAD) {via if where == 'before' else ''}
      SELECT * FROM OPERATOR ($FILE_READER ATTR (FileName = 'in.txt', Format = 'Delimited')) {via if where == 'after' else ''} {rest};"""


def test_the_example_job(job):
    build(job, "counter")
    build(job, "mask")
    shutil.copy(EXAMPLES / "modules.tpt", job.folder / "job.tpt")
    job.run()
    assert (job.value("SELECT number FROM cards WHERE id = 1000"), job.read("count.txt")) == ("***0000", b"901\n")


def test_a_source_that_crashes_costs_a_worker_and_no_row(job):
    build(job, "counter", ("++source->next;", "if (++source->next == 500000) crash();"))
    job.sql("CREATE TABLE t (id int, v bigint)")
    job.write("crashes", "xx")
    job.script(counted(600_000))
    job.run("-w", "0").says("restart 2 of")
    job.assert_each_once(600_000)


def test_a_source_that_fails_or_is_none_leaves_the_table_alone(job):
    build(job, "counter", ("++source->next;", 'if (++source->next == 500000) { strcpy(message, "the tape broke"); return CONVOY_FAILED; }'))
    job.sql("CREATE TABLE t (id int, v bigint)")
    for script, message in [(counted(600_000), "the tape broke"), (counted("many"), "must be a number of lines"),
                            (counted(1).replace("./libcounter.so", "libm.so.6"), "has no function convoy_source"),
                            (counted(1).replace("libcounter", "libnone"), "cannot be loaded")]:
        job.script(script)
        job.run(code=12).says(message)
    assert job.value("SELECT count(*) FROM t") == 0


def test_a_sink_that_crashes_gets_all_the_bytes_again(job):
    build(job, "counter", ("sink->lines += bytes[i] == '\\n';", "if ((sink->lines += bytes[i] == '\\n') == 500) crash();"))
    job.script("APPLY TO OPERATOR ($FILE_WRITER ATTR (AccessModuleName = './libcounter.so', FileName = 'count.txt', Format = 'Delimited'))"
               + export("SELECT generate_series(1, 1000)"))
    job.write("crashes", "xxxx")
    job.run(code=12).says("3 times")
    assert not (job.folder / "count.txt").exists()
    job.run()
    assert job.read("count.txt") == b"1000\n"


@pytest.mark.parametrize("where", ["before", "after"])
def test_a_filter_changes_drops_and_rejects_rows_before_the_where(job, where):
    build(job, "mask")
    job.sql("CREATE TABLE t (id int, card text, more text)")
    job.write("in.txt", "1|12345678\n2|\n3|12\n4|87654321\n5|1é234\n")
    job.script(masked(output="wide", rest="WHERE card <> '****4321'", where=where))
    job.run("--report", "report.json", code=4)
    assert job.sql("TABLE t") == [(1, "****5678", None)]
    assert job.sql("SELECT sourceline, encode(dataparcel, 'escape'), errormsg FROM t_et ORDER BY 1")[0] == (3, "3|12", "a card number cannot have 2 digits")
    assert job.sql("SELECT sourceline, sqlstate FROM t_et ORDER BY 1")[1] == (5, "22021")
    assert b'"filtered": 2' in job.read("report.json")


def test_a_filter_that_crashes_costs_a_worker_and_no_row(job):
    build(job, "mask", ("if (number.text == NULL)", "if (in[0].size == 4) crash();\n  if (number.text == NULL)"))
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("in.txt", "".join(f"{n}|12345\n" for n in range(1, 2001)))
    job.write("crashes", "x")
    job.script(masked("Column = 3"))
    job.run(code=12).says("Column must be from 1 to 2")
    job.script(masked())
    job.run("-w", "0").says("restart 1 of")
    job.assert_each_once(2000)


def test_any_result_but_ok_is_a_sinks_failure(job):
    build(job, "counter", ("const struct sink* sink = state;", "const struct sink* sink = state; if (sink->lines > 0) return 1;"))
    job.script("APPLY TO OPERATOR ($FILE_WRITER ATTR (AccessModuleName = './libcounter.so', FileName = 'n', Format = 'Delimited'))" + export("SELECT 1"))
    job.run(code=12).says("no reason is given")


def test_a_job_is_not_resumed_with_another_init_string_and_does_not_show_it(job):
    build(job, "counter")
    job.sql("CREATE TABLE t (id int, v bigint)")
    job.script(counted(0).replace("'0'", "'0' || @Lines"), ddl("DROP TABLE missing"))
    assert "4321" not in job.run("-u", "Lines='4321'", "night", code=12).says("To resume").out.split("To resume")[1]
    job.run("-u", "Lines='5'", "night", code=12).says("the access module or its init string has changed")
    job.script(counted("a=1\n key=HUNTER2").replace("HUNTER2'", "HUNTER2', SkipRows = 'x'"))
    assert "HUNTER2" not in job.run(code=8).out
