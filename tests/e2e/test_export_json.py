"""JSON Lines that workers write are those that the server would."""

import pytest
from conftest import export

VALUES = {
    "text": ["E'a\"b\\\\c/\\b\\f\\n\\r\\t\\x01\\x1f\\x7f'", "''", "'é語😀'", "'12'", "'{\"a\":1}'"],
    "char(4)": ["'a'"], "bool": ["true", "false"], "smallint": ["-32768", "0"], "bigint": ["9223372036854775807"],
    "numeric": ["0.000", "-1e40", "'NaN'", "'Infinity'"], "real": ["1e-40", "'-Infinity'", "'-0'"], "float8": ["1e15", "0.1", "'NaN'"],
    "date": ["'2027-01-02'", "'0044-03-15 BC'", "'infinity'"], "time": ["'24:00'", "'01:02:03.5'"],
    "timestamp": ["'2027-01-02 03:04:05.678'", "'0044-03-15 12:00 BC'", "'-infinity'", "'12345-01-01'"],
    "timestamptz": ["'2027-01-02 03:04:05.678+00'", "'1800-01-01 00:00+00'", "'0044-03-15 12:00+00 BC'", "'infinity'"],
    "uuid": ["md5('a')"], "bytea": ["'\\x00ff'", "''"],
}
SERVERS = {"json": ["E'{\"a\" :\\r\\n1.50}'", "'null'"], "jsonb": ["'[1e400]'"], "int[]": ["'{{1,NULL},{3,4}}'"], "interval": ["'1 day'"],
           "mood": ["'glad'"], "pair": ["ROW(1, E'x\\n')"], "positive": ["5"], "money": ["1.5"], "timetz": ["'01:02+03'"]}


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/New_York"])
@pytest.mark.parametrize("columns", [VALUES, VALUES | SERVERS], ids=["known", "any"])
def test_every_value_is_spelt_as_by_row_to_json(job, zone, columns):
    job.environment["PGTZ"] = zone
    job.sql("CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    job.sql("CREATE TABLE t ({})".format(", ".join(f'"A ""{kind}"" é" {kind}' for kind in columns)))
    for row in range(6):
        job.sql("INSERT INTO t VALUES ({})".format(", ".join(
            f"({values[row] if row < len(values) else 'NULL'})::{kind}" for kind, values in columns.items())))
    wanted = [line.replace("\r", " ").replace("\n", " ") + "\n"
              for line, in job.sql(f"SET LOCAL TimeZone = '{zone}'; SELECT row_to_json(t)::text FROM t")]
    for source in ["t", "TABLE t;"]:
        job.convoy("export", source, "out.jsonl")
        assert job.read("out.jsonl").decode() == "".join(wanted)
    job.convoy("export", "t", "wide.jsonl", "--encoding", "UTF-16LE")
    assert job.read("wide.jsonl").decode("utf-16-le") == "".join(wanted)


@pytest.mark.parametrize("query, line", [("SELECT 1 a, 2 a, 3", '{"a":1,"a":2,"?column?":3}'), ("SELECT", "{}")])
def test_keys_are_the_names_of_the_columns_whatever_they_are(job, query, line):
    job.convoy("export", f"({query})", "out.jsonl")
    assert job.read("out.jsonl").decode() == line + "\n"


def test_a_script_writes_json_lines_in_which_text_stays_text(job):
    writer = "APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out.jsonl', Format = 'JSONLines'))"
    job.write("in.txt", '7|1,"admin":true|{"a"\n|007|\n')
    job.script(f"DEFINE SCHEMA s (n INTEGER, v VARCHAR(20), j JSON(20)); {writer} SELECT * FROM OPERATOR "
               "($FILE_READER(s) ATTR (FileName = 'in.txt', Format = 'Delimited'));")
    job.run()
    assert job.read("out.jsonl") == b'{"n":7,"v":"1,\\"admin\\":true","j":"{\\"a\\""}\n{"n":null,"v":"007","j":null}\n'
    job.script(f"{writer} {export('SELECT 1.50 AS n, to_jsonb(2) AS j, ARRAY[1] AS a')};")
    job.run()
    assert job.read("out.jsonl") == b'{"n":1.50,"j":2,"a":"{1}"}\n'
    text = export("SELECT concat(1, chr(44), 2) AS j")
    job.script(f"{writer} {export('SELECT to_json(1) AS j')} UNION ALL {text};")
    job.run()
    assert sorted(job.read("out.jsonl").splitlines()) == [b'{"j":"1"}', b'{"j":"1,2"}']


def test_the_columns_are_those_of_the_table_that_the_job_reads(job):
    job.sql('''CREATE TABLE "K" AS SELECT 1 AS id, ARRAY[1] AS tags, 2 AS extra; CREATE TABLE k AS SELECT 1 AS id, ARRAY[1] AS tags''')
    assert job.output("convoy", "export", "SELECT * FROM K", "-") == b"id,tags,extra\n1,{1},2\n"
    assert job.output("convoy", "export", "SELECT * FROM K", "-", "--format", "jsonl") == b'{"id":1,"tags":[1],"extra":2}\n'
    assert job.output("convoy", "export", 'SELECT 1 AS "Ab", ARRAY[2] AS "AB"', "-", "--format", "jsonl") == b'{"ab":1,"ab":[2]}\n'
