"""convoy load, export and rejects: what becomes of the rows."""

import gzip
import json
import os

import pytest
from lib.rig import PASSWORD

KEYED = "CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 7 CHECK (n > 0)); INSERT INTO t VALUES (1, 'old', 1), (2, 'old', 2)"


def load(job, content, *options, code=0):
    job.write("in.csv", content)
    return job.convoy("load", "in.csv", "t", *options, code=code)


def rows(job):
    return " ".join(job.texts("TABLE t ORDER BY 1"))


def uri(job):
    return f"postgresql://loader:{PASSWORD}@127.0.0.1:{job.server.port}/dw"


def test_each_mode(job):
    job.sql(KEYED)
    load(job, "id,v\n2,a\n3,b\n2,c\n", "--mode", "upsert").says("3 applied (1 inserted, 2 updated)")
    assert rows(job) == "(1,old,1) (2,c,2) (3,b,7)"
    load(job, "id\n3\n4\n", "--mode", "upsert")
    load(job, "v,n\nc,5\nold,6\nnone,1\n", "--mode", "update", "--key", "V", code=4).says("in.csv:4: the UPDATE found no row")
    assert rows(job) == "(1,old,6) (2,c,5) (3,b,7) (4,,7)"
    load(job, "1\n4\n", "--mode", "delete")
    load(job, "n,id\nignored,3\n", "--mode", "delete")
    load(job, "id,v\n2,other\n5,e\n6,f\n", code=4)
    assert rows(job) == "(2,c,5) (5,e,7) (6,f,7)" and job.value("SELECT count(*) FROM t_uv WHERE v = 'other'") == 1
    load(job, "v\na\n", "--mode", "upsert", code=8).says("lacks the key's column id")
    load(job, "v\na\n", code=8).says("no column id, which is NOT NULL")


def test_append_keeps_identical_rows_and_shares_its_table(job):
    job.sql("CREATE TABLE t (id int, v text, CONSTRAINT convoy_primary_index CHECK (true))")
    job.gate("new.id = 1")
    job.write("first.csv", "id,v\n1,a\n1,a\n")
    first = job.start("load", "first.csv", "t", command="convoy")
    job.at_gate()
    job.output("convoy", "load", "-", "t", given=b"id,v\n2,b\n2,b\n")
    job.open_gate()
    first.finish()
    assert rows(job) == "(1,a) (1,a) (2,b) (2,b)" and job.tables() == {"t"}


def test_replace_is_one_transaction(job):
    job.sql(KEYED)
    before = rows(job)
    for content in ["id,v\n7,x\nbad,y\n", "id,v\n7,x\n7,y\n", "id,n\n7,1\n8,0\n", "id,v\n7,x\n8\n", "id,v\n", ""]:
        load(job, content, "--mode", "replace", code=12)
    load(job, "id,n\n8,0\n", "--mode", "replace", "--max-errors", "5", code=12).says("no rows to put in place")
    assert rows(job) == before and job.tables() == {"t"}

    job.gate("new.id = 2")
    job.write("in.csv", "id,v\n1,new\n2,new\n")
    run = job.start("load", "in.csv", "t", "--mode", "replace", command="convoy")
    job.at_gate()
    assert rows(job) == before
    run.process.kill()
    run.process.wait()
    job.open_gate()
    job.convoy("load", "in.csv", "t", "--mode", "replace")
    assert rows(job) == "(1,new,7) (2,new,7)" and job.tables() == {"t"}

    job.sql("CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1)")
    job.convoy("load", "in.csv", "t", "--mode", "replace", code=12).says("would also change child")
    job.sql("DROP TABLE child")
    load(job, "", "--mode", "replace", "--allow-empty")
    assert rows(job) == ""


def test_max_errors_counts_every_kind(job):
    job.sql(KEYED)
    content = "id,n\n1,9\nx,1\n3,0\n4\n5,5\n"
    load(job, content, "--max-errors", "3", code=12)
    assert job.value("SELECT count(*) FROM t") == 2
    load(job, content, "--max-errors", "4", "--report", "r.json", code=4)
    report = json.loads(job.read("r.json"))
    counts = {"read": 5, "applied": 1, "rejected": 4, "filtered": 0, "duplicates": 0, "staged": 0}
    assert report["rows"] == report["steps"][0]["rows"] == counts and report["exit_code"] == 4
    load(job, "id;n\n1.000;1\n", "--report", "r.json", code=8)
    assert "decimal mark" in json.loads(job.read("r.json"))["error"]


def test_a_hopeless_load_stops_early_and_loads_nothing(job):
    job.sql("CREATE TABLE t (id int, v text CHECK (v = 'ok'), short varchar(1)); CREATE SEQUENCE tried;"
            "ALTER TABLE t ADD serial bigint DEFAULT nextval('tried')")
    load(job, "id,v\n1,ok\n" + "1 kg,ok\n" * 20, code=12).says('column id is not a valid integer', '"1 kg" at in.csv:3')
    load(job, "id,v\n1,ok\n" + "1\n" * 20, code=12).says("20 of 21 records are malformed", "--pad-rows")
    load(job, "id,v\n1,ok\n" + "1,no\n" * 20, code=12).says("20 of the 21 rows read are rejected", "t_v_check")
    run = load(job, "id,short\n1,a\n" + "1,much too long\n" * 2_000_000, code=12).says("too many for character varying(1)")
    assert "of the 2000001 rows" not in run.out
    assert rows(job) == "" and job.tables() == {"t"}
    load(job, "id,v\n1,ok\n" + "1,no\n" * 20, "--max-errors", "20", code=4)


def test_an_interrupted_load_resumes_and_its_rejects_stay_together(job):
    job.write("in.csv", "id,pad\nx,early\n" + "".join(f"{n},{'x' * 2000}\n" for n in range(1, 30001)) + "y,late\n")
    arguments = ["load", "in.csv", "t", "--create", "--db", uri(job), "--workers", "1"]
    job.sql("CREATE TABLE t (id int, pad text)")
    job.gate("new.id = 3000")
    run = job.start(*arguments, command="convoy")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12).says("To resume the job:  convoy load in.csv t --create --db postgresql://loader@")
    assert PASSWORD not in run.out and 0 < job.value("SELECT count(*) FROM t") < 30000
    job.convoy(*arguments, code=4).says("Resuming")
    job.assert_each_once(30000)
    assert job.output("convoy", "rejects", "t") == b"id,pad\nx,early\ny,late\n"
    assert not [path for path in (job.folder / "home").rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize("encoding, start, row, end", [("utf-8", '{"rows": [', '{"id": %d, "pad": "%s"},\n', "]}"), ("utf-16", "id,pad\n", "%d,%s\n", "")])
def test_a_load_of_decoded_input_is_finished_under_another_name(job, encoding, start, row, end):
    job.write("in.csv", (start + "".join(row % (n, "x" * 2000) for n in range(1, 30001)) + end).encode(encoding))
    arguments = ["load", "in.csv", "t", "--workers", "1", *(["--json-path", "rows"] if end else [])]
    job.sql("CREATE TABLE t (id int, pad text)")
    job.gate("new.id = 3000")
    run = job.start(*arguments, "-j", "first", command="convoy")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 0 < job.value("SELECT count(*) FROM t") < 30000
    job.convoy(*arguments, "-j", "second")
    job.assert_each_once(30000)


def test_rejects_come_back_as_they_were_and_load_once_fixed(job):
    job.sql(KEYED)
    assert job.output("convoy", "rejects", "t") == b""
    lines = ["V;Id", '"é\r\nx";drei', "gut;4", "zu;viel;hier", "doppelt;1", "gut;5"]
    first = load(job, "\r\n".join(lines).encode("cp1252"), "--encoding", "cp1252", code=4)
    load(job, "id,n\n2,0\n4,1\n", "--mode", "upsert", code=4)
    assert job.output("convoy", "rejects", "t") == b"id,n\n2,0\n"
    back = job.output("convoy", "rejects", "t", "--job", first.id)
    assert back == "".join(lines[i] + "\n" for i in (0, 1, 3, 4)).encode("cp1252")
    fixed = back.replace(b"drei", b"3").replace(b";viel;hier", b";6")
    job.output("convoy", "load", "-", "t", "--encoding", "cp1252", "--mode", "upsert", given=fixed)
    assert job.sql("SELECT v FROM t WHERE id IN (1, 3, 6) ORDER BY id") == [("doppelt",), ("é\r\nx",), ("zu",)]


def test_the_printed_script_does_the_same(job):
    job.write("it's.csv", 'Title\n\nId;"a\nb";Tag\n1;1.234,5;15.03.2024\n2;NULL;01.02.2024\n3;x\n')
    script = job.output("convoy", "load", "it's.csv", "t", "--create", "--null", "NULL", "--print-script", "--db", uri(job))
    assert not job.tables() and PASSWORD.encode() not in script
    job.write("job.tpt", script)
    job.run("-u", f"TargetTdpId='{uri(job)}'", code=4)
    assert job.texts("SELECT id, a_b, tag FROM t") == ["(1,1234.5,2024-03-15)", "(2,,2024-02-01)"]


def test_pipes_are_read_once(job):
    job.sql("CREATE TABLE t (id int)")
    os.mkfifo(job.folder / "fifo")
    run = job.start("load", "fifo", "t", command="convoy")
    job.write("fifo", gzip.compress(b"id\n1\n"))
    run.finish()
    job.write("in.csv", "junk\nid\n2\n")
    job.output("bash", "-c", "{ read -r; convoy load - <(printf 'id\\n3\\n') t; } < in.csv")
    assert rows(job) == "(1) (2) (3)"


def test_rejects_from_a_pipe_carry_its_name(job):
    job.sql("CREATE TABLE t (id int)")
    os.mkfifo(job.folder / "feed.csv.gz")
    job.write("in.csv", "id\n2\ny\n")

    def fed(*options, code):
        run = job.start("load", "feed.csv.gz", "in.csv", "t", *options, command="convoy")
        job.write("feed.csv.gz", gzip.compress(b"id\n1\nx\n"))
        assert "/dev/fd" not in run.finish(code).out
        return run

    fed("--print-script", code=0).says("FileName = ['feed.csv.gz', 'in.csv']")
    fed("--dry-run", code=4).says("rejected feed.csv.gz:3:")
    fed("--verbose", code=4).says("feed.csv.gz and 1 more file: 4 rows", "rejected feed.csv.gz:3:")
    assert job.sql("SELECT sourcefile FROM t_et ORDER BY 1") == [("feed.csv.gz",), ("in.csv",)]
    assert job.output("convoy", "rejects", "t", "--from", "feed.csv.gz") == b"id\nx\n"
    assert b"rejected /dev/fd/42:3:" in job.output("bash", "-c", "convoy load /dev/fd/42 t 2>&1 42< <(cat in.csv)", code=4)


def test_several_texts_stand_for_null(job):
    content = 'id,n,v\n1,NA,""\n2,NULL,"NA"\n3,7,NULL\n'
    nulls = ["--null", "NA", "--null", "NULL", "--null", ""]
    loaded = "(1,,) (2,,NA) (3,7,)"
    load(job, content, "--create", *nulls).says("n bigint")
    assert rows(job) == loaded
    job.sql("TRUNCATE t")
    job.write("job.tpt", job.output("convoy", "load", "in.csv", "t", *nulls, "--print-script"))
    job.run()
    assert rows(job) == loaded
    load(job, "id,n,v\n4,4,a\nx,NA,NULL\n", *nulls, code=4)
    job.write("FILE", job.output("convoy", "rejects", "t").replace(b"x", b"5"))
    job.output("sh", "-c", job.convoy("rejects", "t").out.split("fixed:")[1])
    assert rows(job) == loaded + " (4,4,a) (5,,)"


def test_what_is_exported_loads_again(job):
    job.sql('''CREATE TABLE t (id int, "a,b" text, f float8, at timestamptz, tags text[], j json, raw bytea, ok bool);
        INSERT INTO t VALUES (1, E'x,"y"\\r\\nz', 'NaN', '2024-01-02 03:04:05.5+00', '{a,"b c",NULL}', E'{"k":\\n1.50}', '\\x00ff', true),
          (2, '', 1e-300, NULL, '{}', '"s"', '', false), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL)''')
    everything = """SELECT id, "a,b", f, at, tags, j::jsonb, raw, ok FROM {} ORDER BY 1"""
    for name in ["o.csv", "o.tsv.zst", "o.jsonl.gz", "o.csv.zip"]:
        job.sql("DROP TABLE IF EXISTS u; CREATE TABLE u (LIKE t)")
        job.convoy("export", "t", name).says("3 written")
        job.convoy("load", name, "u")
        assert job.texts(everything.format("u")) == job.texts(everything.format("t")), name
    assert job.read("o.csv").startswith(b'id,"a,b",f,at,tags,j,raw,ok\n1,"x,""y""\r\nz",NaN,')
    assert json.loads(gzip.decompress(job.read("o.jsonl.gz")).splitlines()[0])["tags"] == ["a", "b c", None]
    assert job.output("convoy", "export", "SEL TOP 1 id FROM t ORDER BY id DESC;", "-", "--format", "jsonl") == b'{"id":3}\n'
    locking = 'LOCKING ROW FOR ACCESS SEL id, ZEROIFNULL(id) n FROM t WHERE id > 1 ORDER BY 1 DESC'
    assert job.output("convoy", "export", locking, "-", "--format", "jsonl") == b'{"id":3,"n":3}\n{"id":2,"n":2}\n'
    assert job.output("convoy", "export", "SELECT id FROM t WHERE false", "-") == b"id\n"
    assert job.output("convoy", "export", "SELECT 1 / 0", "-", code=12) == b""
    job.convoy("export", "t", "o.csv.xz", code=8)


def test_a_key_that_an_object_lacks_is_not_null(job):
    job.sql(KEYED + "; ALTER TABLE t ADD j jsonb DEFAULT '[]', ADD s serial, ADD short varchar(2) DEFAULT 'x', ADD tags text[]")
    load(job, '{"id": 1, "v": null, "j": "a"}\n{"id": 2, "n": 5, "tags": ["b"]}\n{"id": 3}\n{"id": 3, "v": "c"}\n'
              '{"id": 1, "short": "long"}\n{"id": 2, "n": 1.5}\n', "--mode", "upsert", code=4)
    job.write("more.csv", "id,n,s\n6,,60\n")
    job.write("more.jsonl", '{"id": 4, "s": 40}\n{"id": 5, "n": null}\n')
    job.convoy("load", "more.jsonl", "more.csv", "t")
    assert rows(job) == '(1,,1,"""a""",1,x,) (2,old,5,[],2,x,{b}) (3,c,7,[],3,x,) (4,,7,[],40,x,) (5,,,[],4,x,) (6,,,[],60,x,)'


def test_the_printed_replay_reads_the_rejects_as_the_load_did(job):
    job.sql("CREATE TABLE t (id int, n numeric, day date)")
    load(job, "by\nme\nid\tn\tday\n1\t7,25\t13/02/2024\nx\t1.234\t01/02/2024\n", "--skip", "2", code=4)
    job.write("FILE", job.output("convoy", "rejects", "t").replace(b"x", b"2"))
    job.output("sh", "-c", job.convoy("rejects", "t").out.split("fixed:")[1])
    assert rows(job) == "(1,7.25,2024-02-13) (2,1234,2024-02-01)"


def test_a_report_overwrites_no_input(job):
    job.sql(KEYED)
    job.write("in.json", '{"id": 3}')
    job.write("job.tpt", "a script")
    job.convoy("load", "in.json", "t", "--report", "./in.json", code=8)
    job.command("tdload", "-j", "none", "--report", "job.tpt", code=8)
    assert job.read("in.json") == b'{"id": 3}' and job.read("job.tpt") == b"a script"


def test_a_missing_key_is_noticed_though_as_many_rows_are_deleted_as_were_given(job):
    job.sql("CREATE TABLE t AS SELECT unnest('{1,2,3,4,4,9}'::int[]) AS id")
    job.write("in.csv", "id\n1\n2\n3\n4\n5\n")
    job.convoy("load", "in.csv", "t", "--mode", "delete", "--key", "id", code=4)
    assert job.sql("TABLE t") == [(9,)]
    assert job.value("SELECT count(*) FROM t_uv") == 1
