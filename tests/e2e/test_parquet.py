"""Parquet and Arrow files, which pyarrow writes and reads as the other party."""

import gzip
import json
import os
import re
import signal
import subprocess
import zipfile

import pytest

from conftest import export, quote
from lib.rig import BIN, ROOT, wait_until

PYTHON = ROOT / "build/frames/bin/python"
pytestmark = pytest.mark.skipif(not (BIN / "convoy-arrow").exists() or not PYTHON.exists(), reason="needs Apache Arrow")
START = """import datetime as dt, sys, uuid, pyarrow as pa, pyarrow.parquet as pq, pyarrow.feather as feather
from decimal import Decimal as D
"""


def python(job, code):
    return job.output(PYTHON, "-c", START + code).decode().strip()


def parquet(job, name, columns, options=""):
    (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
    python(job, f"pq.write_table(pa.table({columns}), {name!r}, {options})")


def types(job, table="t"):
    return [row[0] for row in job.sql(f"""SELECT format_type(atttypid, atttypmod) FROM pg_attribute
        WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum""")]


def column(job, name, table="t"):
    return [row[0] for row in job.sql(f"SET TimeZone = 'UTC'; SELECT {name}::text FROM {table} ORDER BY id")]


def script(job, apply="$INSERT 't'", schema="", attributes="", file="a.parquet", rest="", operator="$LOAD"):
    job.script(f"""{f'DEFINE SCHEMA s ({schema});' if schema else ''} APPLY {apply} TO OPERATOR ({operator})
        SELECT * FROM OPERATOR ($FILE_READER({'s' if schema else ''}) ATTR (FileName = '{file}', Format = 'Parquet', {attributes})) {rest};""")


# An array of two values, its column's type, and the values as PostgreSQL prints them.
IN_BOTH = [
    ("[True, None]", "boolean", "true", None),
    ("[-128, 127], pa.int8()", "smallint", "-128", "127"),
    ("[0, 2**32 - 1], pa.uint32()", "bigint", "0", "4294967295"),
    ("[1, 2**64 - 1], pa.uint64()", "numeric(20,0)", "1", "18446744073709551615"),
    ("[0.1, float('-inf')], pa.float32()", "real", "0.1", "-Infinity"),
    ("[-0.0, 5e-324]", "double precision", "-0", "5e-324"),
    ("[D('-0.0001'), D('99999999999999.9999')], pa.decimal128(18, 4)", "numeric(18,4)", "-0.0001", "99999999999999.9999"),
    ("[D('1E-30'), D('-' + '9' * 40)], pa.decimal256(70, 30)", "numeric(70,30)", "0." + "0" * 29 + "1", "-" + "9" * 40 + "." + "0" * 30),
    ("[-719163, 2932897], pa.date32()", "date", "0001-12-31 BC", "10000-01-01"),
    ("[1, 86399999], pa.time32('ms')", "time without time zone", "00:00:00.001", "23:59:59.999"),
    ("[-1000, 0], pa.timestamp('ns')", "timestamp without time zone", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00"),
    ("[0, 86400], pa.timestamp('s', 'Asia/Tokyo')", "timestamp with time zone", "1970-01-01 00:00:00+00", "1970-01-02 00:00:00+00"),
    ("[-1500, 90000000], pa.duration('ms')", "interval", "-00:00:01.5", "25:00:00"),
    ("['', ' \\\\N\\t'], pa.large_string()", "text", "", " \\N\t"),
    ("['é', None], pa.dictionary(pa.int8(), pa.string())", "text", "é", None),
    ("[b'\\\\x', b''], pa.binary()", "bytea", "\\x5c78", "\\x"),
    ("[bytes(range(16)), None], pa.uuid()", "uuid", "00010203-0405-0607-0809-0a0b0c0d0e0f", None),
    ("['{\"a\": [1]}', '\"x\"'], pa.json_()", "jsonb", '{"a": [1]}', '"x"'),
    ("[['NULL', None, 'a\"\\\\,', ''], []]", "text[]", '{"NULL",NULL,"a\\"\\\\,",""}', "{}"),
    ("[[b'\\0'], None], pa.list_(pa.binary())", "bytea[]", '{"\\\\x00"}', None),
    ("[[[1], [2, 3]], []]", "jsonb", "[[1], [2, 3]]", "[]"),
    ("[{'n': float('nan'), 'd': dt.date(2024, 1, 2), 'b': b'\\1', 's': 'a\\n'}, None]", "jsonb",
     '{"b": "\\\\x01", "d": "2024-01-02", "n": "NaN", "s": "a\\n"}', None),
    ("[[(1, 'a')], []], pa.map_(pa.int32(), pa.string())", "jsonb", '{"1": "a"}', "{}"),
    ("[None, None]", "text", None, None),
]
ONLY_IN_ARROW = [
    ("['a', 'longer than twelve bytes'], pa.string_view()", "text", "a", "longer than twelve bytes"),
    ("[(1, -2, -3000), None], pa.month_day_nano_interval()", "interval", "1 mon -2 days -00:00:00.000003", None),
    ("[7, 7], pa.run_end_encoded(pa.int32(), pa.int64())", "bigint", "7", "7"),
    ("[[1, 2], None], pa.list_view(pa.int16())", "smallint[]", "{1,2}", None),
    ("[D('1.5'), D('-2')], pa.decimal32(5, 1)", "numeric(5,1)", "1.5", "-2.0"),
]


@pytest.mark.parametrize("write", ["pq.write_table(t, 'a')", "feather.write_feather(t, 'a', 'zstd')",
                                   "w = pa.ipc.new_stream('a', t.schema); w.write(t); w.close()"])
def test_each_type_keeps_its_values(job, write):
    cases = IN_BOTH + ([] if write.startswith("pq") else ONLY_IN_ARROW)
    arrays = ", ".join(f"'c{n}': pa.array({case[0]})" for n, case in enumerate(cases))
    python(job, f"t = pa.table({{'id': [1, 2], {arrays}}}); {write}")
    job.convoy("load", "a", "t", "--create")
    # With no array or JSON among them, the values stay binary.
    plain = [n for n, case in enumerate(cases) if not re.search(r"\[|jsonb|interval", case[1])]
    job.sql(f"CREATE TABLE p AS SELECT id, {', '.join(f'c{n}' for n in plain)} FROM t LIMIT 0")
    job.convoy("load", "a", "p")
    assert [(kind, *column(job, f"c{n}")) for n, kind in enumerate(types(job)[1:])] == [case[1:] for case in cases]
    assert [tuple(column(job, f"c{n}", "p")) for n in plain] == [cases[n][2:] for n in plain]


RANDOM_VALUES = [
    "random() < .5", "(random() * 65535 - 32768)::smallint", "((random() - .5) * 10 ^ (random() * 19))::bigint",
    "((random() - .5) * 10 ^ (random() * 60 - 30))::real", "(random() - .5) * 10 ^ (random() * 600 - 300)",
    "((random() - .5) * 10 ^ (random() * 7))::numeric(9,2)", "((random() - .5) * 10 ^ (random() * 20 - 7))::numeric(18,5)",
    "((random() - .5) * 10 ^ (random() * 20))::numeric(38,17)", "((random() - .5) * 10 ^ (random() * 60 - 30))::numeric",
    "date '2000-01-01' + ((random() - .5) * 10 ^ (random() * 6.5))::int", "time '00:00' + random() * interval '23:59:59'",
    "timestamp '2000-01-01' + (random() - .5) * interval '9000 years'", "now() + (random() - .5) * interval '300 years'",
    "md5(random()::text)::uuid", "substr(sha256(id::text::bytea), 1, (random() * 9)::int)",
    "substr(E'a\"\\\\ ,{é}\\n\\t😀NULL', (random() * 15)::int, (random() * 15)::int)",
]
RANDOM_NESTED = ["jsonb_build_object('a', random(), 'b', ARRAY['x\"'])", "(random() - .5) * interval '5 years 100 hours'",
                 *(f"(ARRAY[{value}, NULL, {value}])[:id % 4]" for value in RANDOM_VALUES)]


@pytest.mark.parametrize("seed, ending, values", [(.1, "parquet", RANDOM_VALUES), (.2, "parquet", RANDOM_NESTED),
                                                  (.3, "arrow", RANDOM_VALUES), (.4, "arrows", RANDOM_NESTED)])
def test_random_rows_come_back_the_same(job, seed, ending, values):
    columns = ", ".join(f"{value} AS c{n}" for n, value in enumerate(values))
    job.sql(f"SELECT setseed({seed}); CREATE TABLE s AS SELECT id, {columns} FROM generate_series(1, 3000) id")
    job.sql("".join(f"UPDATE s SET c{n} = NULL WHERE id % 37 = {n};" for n in range(len(values))))
    job.convoy("export", "s", f"a.{ending}")
    job.convoy("load", f"a.{ending}", "t", "--create")
    assert types(job) == types(job, "s")
    assert job.texts("SELECT * FROM t ORDER BY id") == job.texts("SELECT * FROM s ORDER BY id")


def test_another_program_reads_an_export(job):
    job.convoy("export", """SELECT 1::int2 AS a, 1.50::numeric(5,2) AS b, 1e-9 AS c, '2024-01-02 03:04+01'::timestamptz AS d,
        ARRAY[1, NULL] AS e, '{"a": 1}'::jsonb AS f, '::1'::inet AS g, '' AS h""", "a.parquet")
    assert python(job, "t = pq.read_table('a.parquet'); print(*t.schema.types, sep='|')") == (
        "int16|decimal128(5, 2)|string|timestamp[us, tz=UTC]|list<element: int32>|extension<arrow.json>|string|string")
    assert python(job, "t = pq.read_table('a.parquet'); print(t['d'].cast('int64')[0], *t.drop_columns('d').to_pylist()[0].values(), sep='|')") == (
        '1704161040000000|1|1.50|0.000000001|[1, None]|{"a": 1}|::1|')
    job.convoy("export", "SELECT 1 AS a WHERE false", "none.arrow")
    assert python(job, "print(feather.read_table('none.arrow').shape)") == "(0, 1)"


@pytest.mark.parametrize("value", ["'infinity'::date", "'NaN'::numeric(5,2)", "ARRAY[[1], [2]]", "'[0:1]={1,2}'::int[]", "'24:00'::time"])
def test_a_value_that_the_format_cannot_hold_fails_the_export(job, value):
    job.convoy("export", f"SELECT {value} AS odd", "a.parquet", code=12).says("column odd", "casts the column to text")
    assert not list(job.folder.glob("*.parquet"))


def test_nanoseconds_are_asked_about(job):
    parquet(job, "a.parquet", "{'id': [1, 2], 'at': pa.array([1000, 1600], pa.timestamp('ns'))}")
    job.convoy("load", "a.parquet", "t", "--create", code=8).says("a.parquet:2", "00:00:00.0000016", "--nanoseconds round")
    job.convoy("load", "a.parquet", "t", "--create", "--nanoseconds", "round")
    assert column(job, "at") == ["1970-01-01 00:00:00.000001", "1970-01-01 00:00:00.000002"]
    job.convoy("load", "a.parquet", "kept", "--create", "--type", "at=text")
    assert column(job, "at", "kept")[1] == "1970-01-01 00:00:00.0000016"
    job.sql("TRUNCATE t")
    script(job)
    job.run(code=4)
    assert column(job, "id") == ["1"]


def test_int96_timestamps_outside_the_range_of_nanoseconds(job):
    parquet(job, "a.parquet", "{'id': [1, 2], 'at': [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 1, 2, 3, 456789)],"
            "'many': [[dt.datetime(1500, 1, 1)], []]}", "use_deprecated_int96_timestamps=True")
    job.convoy("load", "a.parquet", "t", "--create")
    assert column(job, "at") == ["0001-01-01 00:00:00", "9999-12-31 01:02:03.456789"]
    assert column(job, "many") == ['{"1500-01-01 00:00:00"}', "{}"]


def test_a_reject_names_its_row_group_and_can_be_loaded_again(job):
    job.sql("CREATE TABLE t (id int CHECK (id <> 4), name varchar(3))")
    parquet(job, "a.parquet", "{'id': [1, 2, 3, 4, 2**40], 'name': ['a', 'b\\0', 'long', 'd', None], 'unused': [0] * 5}", "row_group_size=2")
    job.convoy("load", "a.parquet", "t", "--dry-run", code=4).says("a.parquet:3", "(row group 2, row 1)")
    job.convoy("load", "a.parquet", "t", code=4)
    assert [(line, re.search(r"\(row.*", message)[0]) for line, message in job.sql("SELECT sourceline, errormsg FROM t_et ORDER BY 1")] == [
        (2, "(row group 1, row 2)"), (3, "(row group 2, row 1)"), (4, "(row group 2, row 2)"), (5, "(row group 3, row 1)")]
    lines = job.output("convoy", "rejects", "t").splitlines()
    assert [json.loads(line) for line in lines] == [
        {"id": 2, "name": "b\0"}, {"id": 3, "name": "long"}, {"id": 4, "name": "d"}, {"id": 2**40, "name": None}]
    job.write("again", lines[1].replace(b"long", b"c"))
    job.convoy("load", "again", "t")
    assert column(job, "name") == ["a", "c"]


def test_a_replayed_reject_gets_the_values_of_a_direct_load(job):
    job.sql("""CREATE TABLE t (id int, a jsonb, b text, c bytea, d text, e int[], f jsonb, g text);
        CREATE TABLE direct (LIKE t); ALTER TABLE direct ALTER id TYPE bigint""")
    parquet(job, "a.parquet", """{'id': [2**40], 'a': ['{"a":\\n1}'], 'b': [b'ho'], 'c': ['\\\\x41'], 'd': [[1, 2]], 'e': [[1, None]],
        'f': [{'x': b'1'}], 'g': pa.array(['"x"'], pa.json_())}""")
    job.convoy("load", "a.parquet", "direct")
    job.convoy("load", "a.parquet", "t", code=4)
    job.write("again", job.output("convoy", "rejects", "t"))
    job.sql("ALTER TABLE t ALTER id TYPE bigint")
    job.convoy("load", "again", "t")
    assert job.texts("TABLE t") == job.texts("TABLE direct") != []


def test_odd_but_valid_files(job):
    job.sql("CREATE TABLE t (id bigint, at timestamp, day date)")
    parquet(job, "a.parquet", "{'id': [1e16], 'at': pa.array([2**63 - 1], pa.timestamp('us')), 'day': pa.array([1 - 2**31], pa.date32())}")
    job.convoy("load", "a.parquet", "t")
    assert job.texts("TABLE t") == ["(10000000000000000,infinity,-infinity)"]
    job.convoy("export", "SELECT 1 AS a, '{}'::box[] AS b WHERE false", "none.parquet")
    job.convoy("load", "none.parquet", "empty", "--create")
    assert types(job, "empty") == ["integer", "text"]
    parquet(job, "d=15-04-2024/1.parquet", "{'id': [None]}")
    parquet(job, "d=15-04-2024/2.parquet", "{'id': [1]}")
    job.convoy("load", "d=*/*.parquet", "both", "--create")
    assert types(job, '"both"') == ["bigint", "text"]


def test_a_dictionary_of_long_values_is_read_a_few_rows_at_a_time(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    parquet(job, "a.parquet", "{'id': range(2100), 'pad': pa.DictionaryArray.from_arrays([0] * 2100, ['x' * 1_100_000])}", "store_schema=False")
    script(job, rest="WHERE id = 2099")
    job.run()
    assert job.sql("SELECT id, length(pad) FROM t") == [(2099, 1_100_000)]


def test_a_map_with_a_key_twice_costs_its_row(job):
    parquet(job, "a.parquet", "{'id': [1, 2], 'm': pa.array([[('a', 1), ('a', 2)], [('a', 1)]], pa.map_(pa.string(), pa.int8()))}")
    job.convoy("load", "a.parquet", "t", "--create", code=4).says('the key "a" twice')
    assert column(job, "id") == ["2"]


def test_the_column_decides_between_text_and_bytes(job):
    job.sql("CREATE TABLE t (id int, a text, b bytea, c jsonb, d jsonb)")
    parquet(job, "a.parquet", "{'id': [1], 'a': [b'old'], 'b': ['\\\\x41'], 'c': [[1, 2]], 'd': ['{}']}")
    job.convoy("load", "a.parquet", "t")
    script(job, operator="$INSERTER")
    job.run()
    assert job.sql("SELECT a, encode(b, 'hex'), c::text, d::text FROM t") == [("old", "5c783431", "[1, 2]", "{}")] * 2


def test_folders_give_columns_and_widths_are_joined(job):
    parquet(job, "lake/year=2023/place=a%2Fb/x.parquet", "{'id': pa.array([1], pa.int32())}")
    parquet(job, "lake/year=2024/place=__HIVE_DEFAULT_PARTITION__/x.parquet", "{'id': [2**40]}")
    job.convoy("load", "lake/**/*.parquet", "t", "--create")
    assert types(job) == ["bigint", "bigint", "text"]
    assert job.sql("SELECT id, year, place FROM t ORDER BY 1") == [(1, 2023, "a/b"), (2**40, 2024, None)]
    parquet(job, "lake/year=2025/place=c/x.parquet", "{'id': ['3']}")
    job.convoy("load", "lake/**/*.parquet", "other", "--create", code=8).says("column id", "--type COLUMN=TYPE", "year=2025")


def test_a_script_takes_columns_by_name(job):
    parquet(job, "a.parquet", "{'Net Price': [D('1.25'), D('2.50'), D('3.00')], 'other': [0] * 3, 'ID': [1, 2, 3]}")
    job.sql("CREATE TABLE t (id int, price numeric)")
    script(job, quote("INS t (:id, :price * 2)"), "id INTEGER, price DECIMAL(5,2)", "ColumnNames = ['id', 'Net Price']", rest="WHERE id <> 2")
    job.run()
    assert job.texts("SELECT * FROM t ORDER BY 1") == ["(1,2.50)", "(3,6.00)"]
    job.sql("TRUNCATE t")
    script(job)
    job.run(code=12).says('a.parquet: the file has no column "price"', "Net Price")
    script(job, attributes="AcceptMissingColumns = 'Y', SkipRows = 2")
    job.run()
    assert job.texts("TABLE t") == ["(3,)"]


def test_a_script_converts_files_with_no_schema(job):
    job.script("APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'a.parquet', Format = 'Parquet', FileSizeMax = '2000'))"
               + export("SELECT n AS id, ARRAY[n] AS list FROM generate_series(1, 100) n LIMIT 100") + ";",
               """APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out.txt', Format = 'Delimited'))
                  SELECT * FROM OPERATOR ($FILE_READER ATTR (FileName = 'a-*.parquet', Format = 'Parquet'));""")
    job.run()
    assert len(list(job.folder.glob("a-*.parquet"))) == 2
    assert job.read("out.txt").decode() == "".join(f'{n}|{{"{n}"}}\n' for n in range(1, 101))


def test_pipes_compression_and_archives(job):
    parquet(job, "a.parquet", "{'id': [1, 2]}")
    whole = job.read("a.parquet")
    job.write("a.parquet.gz", gzip.compress(whole))
    with zipfile.ZipFile(job.folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.parquet", whole)
        archive.writestr("y.parquet", whole)
    job.output("convoy", "load", "-", "t", "--create", given=whole)
    job.convoy("load", "a.parquet.gz", "t")
    job.convoy("load", "a.zip", "t")
    job.output("zip", "one.zip", "a.parquet")
    job.convoy("load", "one.zip", "t")
    job.output("convoy", "load", "-", "t", given=job.output("convoy", "export", "SELECT 3 AS id", "-", "--format", "arrow"))
    assert job.value("SELECT sum(id) FROM t") == 18
    job.write("text", "PAR1,PAR2\n1,2\n")
    job.convoy("load", "text", "words", "--create").says("separated by")


def test_the_manuals_lines_load_a_data_frame(job):
    lines = re.search(r"```python\n(.*?)```", (ROOT / "docs/parquet.md").read_text(), re.S)[1]
    python(job, "import pyarrow, subprocess; frame = {'id': range(1, 60001)}\n" + lines)
    job.assert_each_once(60_000, "sales")


def test_a_cut_or_damaged_file_loads_nothing(job):
    job.sql("CREATE TABLE t (id bigint)")
    python(job, """t = pa.table({'id': range(3000)})
pq.write_table(t, 'a.parquet', row_group_size=1000, write_page_checksum=True)
feather.write_feather(t, 'a.arrow')
with pa.ipc.new_stream('a.arrows', t.schema) as w: w.write_table(t, 1000)""")
    whole, stream = job.read("a.parquet"), job.read("a.arrows")
    at = len(whole) * 3 // 4
    cases = [("parquet", b""), ("parquet", whole[:4]), ("parquet", whole[:-1]), ("parquet", whole[:at] + b"\xff" * 9 + whole[at + 9:]),
             ("parquet", whole[:-8] + b"\xff\xff\xff\x7fPAR1"), ("arrow", job.read("a.arrow")[:-20]),
             ("arrows", stream[:-8]), ("arrows", stream[:-9000]), ("arrows", stream * 2)]
    for ending, content in cases:
        job.write(f"bad.{ending}", content)
        job.convoy("load", f"bad.{ending}", "t", code=12).says(f"bad.{ending}: ")
    assert job.value("SELECT count(*) FROM t") == 0


def test_only_the_columns_in_use_are_read(job):
    job.sql("CREATE TABLE t (id bigint)")
    parquet(job, "a.parquet", "{'junk': [str(n) for n in range(999)], 'id': range(999)}", "write_page_checksum=True")
    job.write("a.parquet", job.read("a.parquet")[:100] + b"\0" * 100 + job.read("a.parquet")[200:])
    job.convoy("load", "a.parquet", "t")
    job.convoy("load", "a.parquet", "all_of_it", "--create", code=12)
    assert job.value("SELECT count(*) FROM t") == 999


def arrow_programs(run):
    return list(map(int, subprocess.run(["pgrep", "-P", ",".join(map(str, run.workers()))], capture_output=True).stdout.split()))


def large(job, options="row_group_size=7000"):
    job.sql("CREATE TABLE t (id int, pad text)")
    parquet(job, "a.parquet", "{'pad': [f'{n:02000}' for n in range(1, 30001)], 'unused': [0] * 30000, 'id': range(1, 30001)}", options)


IN_PARTS = "row_group_size=4000, compression='none'"


def test_workers_share_the_row_groups_of_a_file(job):
    large(job, IN_PARTS)
    job.sql("ALTER TABLE t ADD CHECK (id <> 29999)")
    job.gate("NEW.id = 1")
    script(job, operator="$LOAD[2]")
    run = job.start()
    job.at_gate()
    wait_until(lambda: len(arrow_programs(run)) == 2)
    job.open_gate()
    run.finish(4).says("a.parquet:29999", "(row group 8, row 1999)", "Total files processed: 1.")
    assert job.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(29999, 29999)]


def test_the_parts_of_a_file_must_be_of_one_version(job):
    large(job, IN_PARTS)
    job.gate("NEW.id = 1")
    run = job.start("load", "a.parquet", "t", "--workers", "1", command="convoy")
    job.at_gate()
    python(job, f"pq.write_table(pq.read_table('a.parquet').slice(1), 'b.parquet', {IN_PARTS})")
    (job.folder / "b.parquet").rename(job.folder / "a.parquet")
    job.open_gate()
    run.finish(12).says("changed while it was being read")
    assert job.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("options", ["", IN_PARTS])
def test_another_job_takes_over_a_load_with_a_generated_schema(job, options):
    large(job, options)
    job.gate("NEW.id = 3000")
    script(job)
    first = job.start("-z", "600", "first")
    job.checkpoint_at_gate(first, "TERMINATE")
    first.process.wait(60)
    assert 0 < job.value("SELECT count(*) FROM t") < 30000
    (job.folder / "a.parquet").rename(job.folder / "b.parquet")
    script(job, file="b.parquet")
    job.run("second", environment=job.server.environment(job.folder / "elsewhere"))
    job.assert_each_once(30000)


def test_the_load_goes_on_if_the_arrow_program_is_killed(job):
    large(job)
    job.gate("NEW.id = 1")
    run = job.start("load", "a.parquet", "t", "--workers", "1", "--verbose", command="convoy")
    job.at_gate()
    os.kill(arrow_programs(run)[0], signal.SIGKILL)
    job.open_gate()
    run.finish().says("convoy-arrow was killed")
    job.assert_each_once(30000)


def test_a_farm_sets_a_damaged_file_aside(job):
    job.sql("CREATE TABLE t (id int, day date)")
    parquet(job, "in/day=2024-01-02/a.parquet", "{'id': [1]}")
    job.write("in/day=2024-01-02/b.parquet", job.read("in/day=2024-01-02/a.parquet")[:-9])
    script(job, file="*/*.parquet", attributes="DirectoryPath = 'in', ArchiveDirectoryPath = 'done'")
    job.run(code=4).says("b.parquet", "cut off")
    assert job.texts("TABLE t") == ["(1,2024-01-02)"]
