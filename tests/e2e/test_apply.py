"""WHERE, derived columns, CASE, UNION ALL and several targets."""

import pytest
from conftest import export, numbered, reader, to_file, to_table

SCHEMAS = """DEFINE SCHEMA s (id VARCHAR(9), n VARCHAR(20), v VARCHAR(9));
             DEFINE SCHEMA derived (whole INTEGER, money DECIMAL(6,2), label VARCHAR(9));"""
ROWS = "1|10|a\n2|9|b \n3||\n4|-2.5|A\n"


@pytest.mark.parametrize("where, kept", [
    ("n > 9", "1"),
    ("n > '9'", ""),
    ("n = 10.0 OR n = -2.50", "14"),
    ("v = 'b'", "2"),
    ("v <> 'a'", "24"),
    ("NOT (v = 'a')", "24"),
    ("v IS NULL OR n * 2 + 1 >= 21", "13"),
    ("NOT (n < 0 AND v = 'A') AND v IS NOT NULL", "12"),
    ("NOT (n > 0 AND id = 1)", "234"),
    ("id || v <= '2b'", "12"),
    ("CASE WHEN n < 0 THEN -n ELSE 0 END = 2.5", "4"),
])
def test_where(job, where, kept):
    job.write("in.txt", ROWS)
    job.script(f"{SCHEMAS} {to_file()} SELECT id FROM {reader()} WHERE {where};")
    assert job.run().totals("Rows Written", "Rows Filtered") == (len(kept), 4 - len(kept))
    assert job.read("out.txt").decode().replace("\n", "") == kept


@pytest.mark.parametrize("item, values", [
    ("n / 3 AS money", "3.33,3.00,,-0.83"),
    ("n * 0.125 + id AS money", "2.25,3.12,,3.69"),
    ("7 / 2 AS whole", "3,3,3,3"),
    ("n / 4 AS undeclared", "2.5,2.25,,-0.625"),
    ("v || '-long' AS label", "a-long,b -long,,A-long"),
    ("CASE WHEN id = 1 THEN 'one' WHEN n < 0 THEN v END AS label", "one,,,A"),
    ("CAST(NULL AS INTEGER) AS whole", ",,,"),
])
def test_derived_columns(job, item, values):
    job.write("in.txt", ROWS)
    job.script(f"{SCHEMAS} {to_file()} SELECT id, {item} FROM {reader()};")
    job.run()
    assert ",".join(line[2:] for line in job.read("out.txt").decode().splitlines()) == values


def test_a_value_that_cannot_be_computed_costs_its_row(job):
    job.sql("CREATE TABLE t (id int, n numeric)")
    job.write("in.txt", "1|2|\n2|0|\n3|x|\n4|0.0001|\n")
    job.script(f"{SCHEMAS} {to_table('INS t (:id, :money)')} SELECT id, 1 / n AS money FROM {reader()};")
    job.run(code=4)
    assert job.texts("TABLE t") == ["(1,0.50)"]
    assert job.sql("SELECT sourceline, sqlstate, errorfieldname FROM t_et ORDER BY 1") == [
        (2, "22012", ""), (3, "22P02", "n"), (4, "22003", "money")]


@pytest.mark.parametrize("select, message", [
    ("v AS label FROM {0} WHERE nn = 1", "the schema has no column nn"),
    ("v || 'x' AS whole FROM {0}", "column whole is declared as INTEGER, but this value is text"),
    ("* FROM {0} WHERE v", "expected a condition"),
    ("* FROM {0} UNION ALL SELECT id FROM {0}", "this side of UNION ALL has 1 columns, and the first has 3"),
])
def test_what_cannot_work_is_refused_before_anything_runs(job, select, message):
    job.script(f"{SCHEMAS} {to_file()} SELECT {select.format(reader())};")
    job.run(code=8).says(message)


def test_case_chooses_among_the_inserts_of_a_load(job):
    job.sql("CREATE TABLE t (id int, n int)")
    job.write("in.txt", "1|10|x\n2|x|7\n3|x|x\n")
    job.script(f"""{SCHEMAS} APPLY CASE WHEN id = 1 THEN 'INS t (:id, :n)' WHEN id = 2 THEN 'INS t (:id, :v)' END
        TO OPERATOR ($LOAD) SELECT * FROM {reader()};""")
    assert job.run().totals("Rows Applied", "Rows Filtered") == (2, 1)
    assert job.texts("TABLE t ORDER BY 1") == ["(1,10)", "(2,7)"]


def test_the_first_side_of_a_union_wins_a_key_and_each_keeps_its_own_bad_records(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, pad text)")
    job.write("a.txt", "id|pad\n" + numbered(1, 5000) + "short\n")
    job.write("b.csv", "second,5000\ntoo,many,fields\nsecond,5001\n")
    first = reader("a.txt", "a", "SkipRows = 1, RecordErrorFileName = 'a.bad'")
    second = reader("b.csv", "b", "TextDelimiter = ',', RecordErrorFileName = 'b.bad'")
    job.script(f"""DEFINE SCHEMA a (id VARCHAR(9), pad VARCHAR(2000)); DEFINE SCHEMA b (word VARCHAR(9), key VARCHAR(9));
        {to_table('INS t (:id, :pad)', '$LOAD[2]')} SELECT * FROM {first} UNION ALL SELECT key, word FROM {second}
        UNION ALL {export("VALUES (5001, 'third'), (5002, 'third')")};""")
    job.run(code=4)
    assert job.sql("SELECT id, left(pad, 6) FROM t WHERE id >= 5000 ORDER BY 1") == [(5000, "000000"), (5001, "second"), (5002, "third")]
    assert job.sql("SELECT sourcefile, sourceline FROM t_uv ORDER BY id") == [("b.csv", 1), ("$EXPORT", 1)]
    assert (job.read("a.bad"), job.read("b.bad")) == (b"short\n", b"too,many,fields\n")


def test_parents_are_applied_before_their_children(job):
    job.sql("CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int, parent int REFERENCES parent)")
    job.write("in.txt", "1|2|\n2|1|\n3|9|\n")
    job.script(f"""{SCHEMAS} {to_table('INS child (:id, :n)', '$LOAD[2]')}, {to_table('INS parent (:id)')} SELECT * FROM {reader()};""")
    job.run("-u", "LoadLogTable = 'shared_log'", code=4)
    assert job.texts("TABLE child ORDER BY 1") == ["(1,2)", "(2,1)"]
    assert job.tables() == {"parent", "child", "child_et"}


def test_no_target_changes_if_one_fails(job):
    job.sql("CREATE TABLE a (id int); CREATE TABLE b (id int CHECK (id < 4))")
    job.other_database("CREATE TABLE a (id int)")
    job.write("in.txt", ROWS)
    targets = [to_table("INS a (:id)"), to_table("INS a (:id)", attributes="TdpId = 'dbname=other'"), to_file()]
    job.script(f"{SCHEMAS} {', '.join(targets)}, {to_table('INS b (:id)', '$INSERTER')} SELECT * FROM {reader()};")
    job.run(code=12).says("a is as it was", "out.txt is as it was")
    assert (job.value("SELECT count(*) FROM a"), job.sql("SELECT count(*) FROM a", database="other")) == (0, [(0,)])
    assert not (job.folder / "out.txt").exists()
    job.sql("ALTER TABLE b DROP CONSTRAINT b_id_check")
    job.run()
    assert (job.value("SELECT count(*) FROM a NATURAL JOIN b"), job.sql("SELECT count(*) FROM a", database="other")) == (4, [(4,)])
    assert job.read("out.txt").decode() == ROWS
    assert job.tables() == {"a", "b"} and job.tables("other") == {"a"}


def test_a_resumed_step_completes_its_table_and_writes_its_file_whole(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    job.gate("NEW.id = 3000")
    text = numbered(1, 20_000)
    job.write("in.txt", "short\n" + text)
    source = reader(attributes="RecordErrorFileName = 'bad.txt'")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), pad VARCHAR(2000)); {to_file()}, {to_table('INS t (:id, :pad)')} SELECT * FROM {source};")
    run = job.start()
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 0 < job.value("SELECT count(*) FROM t") < 20_000 and not (job.folder / "out.txt").exists()
    job.run(code=4)
    job.assert_each_once(20_000)
    assert (job.read("out.txt").decode(), job.read("bad.txt")) == (text, b"short\n")


def test_an_output_that_could_not_be_published_is_published_by_the_next_run(job):
    job.sql("CREATE TABLE t (id int)")
    job.gate()
    job.write("in.txt", ROWS)
    job.script(f"{SCHEMAS} {to_table('INS t (:id)', '$INSERTER')}, {to_file()} SELECT * FROM {reader()};")
    run = job.start()
    job.at_gate()
    (job.folder / "out.txt").mkdir()
    job.open_gate()
    run.finish(12).says("its output files are not all in place")
    run.says("t is complete")
    (job.folder / "out.txt").rmdir()
    assert job.run().totals("Rows Applied", "Rows Written") == (4, 4)
    assert (job.value("SELECT count(*) FROM t"), job.read("out.txt").decode(), job.tables()) == (4, ROWS, {"t"})


def test_two_targets_with_values_that_the_server_computes(job):
    job.sql("CREATE TABLE a (v text); CREATE TABLE b (v text)")
    job.write("in.txt", "1||x\n")
    job.script(f"{SCHEMAS} {to_table('INS a (upper(:v))')}, {to_table('INS b (initcap(:v || :v))')} SELECT * FROM {reader()};")
    job.run()
    assert job.sql("SELECT * FROM a, b") == [("X", "Xx")]


def test_a_stream_of_children_needs_its_parents_in_the_same_transaction(job):
    job.sql("CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent)")
    job.write("in.txt", ROWS)
    child = to_table("INS child (:id)", "$STREAM")
    for operator, attributes, message in [("$LOAD", "", "in an earlier step"), ("$STREAM", "TdpId = 'localhost'", "the same TdpId")]:
        job.script(f"{SCHEMAS} {child}, {to_table('INS parent (:id)', operator, attributes)} SELECT * FROM {reader()};")
        job.run(code=12).says("child has a foreign key to parent", message)
    job.script(f"{SCHEMAS} {child}, {to_table('INS parent (:id)', '$STREAM')} SELECT * FROM {reader()};")
    job.run()
    job.assert_each_once(4, "child")


def test_a_derived_column_has_one_type(job):
    job.write("in.txt", "1|2.5678|\n")
    schemas = f"{SCHEMAS} DEFINE SCHEMA finer (money DECIMAL(9,4));"
    job.script(f"{schemas} {to_file()} SELECT n * 1 AS money FROM {reader()};")
    job.run(code=8).says("the derived column money is declared with two types")
    job.script(f"{schemas} {to_file(operator='$FILE_WRITER(finer)')} SELECT n * 1 AS money FROM {reader()};")
    job.run()
    assert job.read("out.txt") == b"2.5678\n"


def test_dates_and_times_compare_as_such(job):
    query = export("SELECT timestamp '2020-01-01' AS ts, date '2020-01-01' AS d, timestamptz '2020-01-01 00:00+00' AS z, 'Infinity'::float8 AS f")
    job.script(f"{to_file()} {query} WHERE ts = d AND ts <= '2020-01-01' AND d > '2019-12-31 23:59' AND z = '2020-01-01 05:30+05:30' AND f > 0;")
    assert job.run().totals("Rows Written") == (1,)
    job.script(f"{to_file()} {query} WHERE d > '01/02/2019';")
    job.run(code=12).says("the order of day, month and year in '01/02/2019' is not known")


def test_no_file_is_written_twice(job):
    job.write("in.txt", ROWS)
    for targets, attributes in [(to_file("x"), "RecordErrorFileName = './x'"), (f"{to_file('x', operator='$FILE_WRITER[2]')}, {to_file('x-1')}", "")]:
        job.script(f"{SCHEMAS} {targets} SELECT * FROM {reader(attributes=attributes)};")
        job.run(code=12).says("the step would write this file twice")


def test_a_vardate_is_text_in_its_formatout_and_still_a_date(job):
    job.sql("CREATE TABLE t (d date, v text, part text)")
    job.write("in.txt", "1/2/24\n")
    job.script(f"""DEFINE SCHEMA s (a VARDATE(10) FORMATIN('MM/DD/YY') FORMATOUT('DD.MM.YYYY'));
        {to_table('INS t (:a, :a, SUBSTR(:a, 4))')}, {to_file()} SELECT * FROM {reader()} WHERE a = '02.01.2024';""")
    job.run()
    assert (job.texts("TABLE t"), job.read("out.txt")) == (["(2024-01-02,02.01.2024,01.2024)"], b"02.01.2024\n")


def test_joining_pads_a_char_to_its_widest_source_and_never_cuts_it(job):
    job.sql("CREATE TABLE t (v text)")
    job.write("a.txt", "ABCDE X  \nA     Y  \n")
    job.write("b.txt", "E        Z  \n")
    sides = [f"SELECT a, b, a || b AS c FROM OPERATOR ($FILE_READER({name}) ATTR (FileName = '{name}.txt', Format = 'Text'))" for name in "ab"]
    job.write("job.tpt", f"""USING CHARACTER SET UTF8 DEFINE JOB j (
      DEFINE SCHEMA a ADJUST UNICODE (a CHAR(2), b CHAR(1)); DEFINE SCHEMA b ADJUST UNICODE (a CHAR(3), b CHAR(1));
      APPLY 'INS t (:a || :b || :c)' TO OPERATOR ($LOAD) {' UNION ALL '.join(sides)};);""")
    job.run()
    assert job.value("SELECT string_agg(v, ';' ORDER BY v COLLATE \"C\") FROM t") == "A  YA Y;ABCDEXABCDEX;E  ZE  Z"


@pytest.mark.parametrize("first, second, joined", [
    ("a", "'ZZZZ' AS a", "AB  .;ZZZZ."), ("CAST(NULL AS CHAR(4)) AS a", "a", "AB  ."),
    ("CASE WHEN a = 'AB' THEN a ELSE 'none' END AS a", "a", "AB  .;AB  ."),
    ("a", "'Z' AS a", None), ("CASE WHEN a = 'AB' THEN a ELSE 'Z' END AS a", "'Z' AS a", "AB  .;Z."),
])
def test_joining_needs_one_width_for_all_rows(job, first, second, joined):
    job.sql("CREATE TABLE t (v text)")
    job.write("in.txt", "AB  \n")
    sides = [f"SELECT {item} FROM OPERATOR ($FILE_READER(s) ATTR (FileName = 'in.txt', Format = 'Text'))" for item in (first, second)]
    job.write("job.tpt", f"""DEFINE JOB j (DEFINE SCHEMA s (a CHAR(4));
      APPLY 'INS t (:a || ''.'')' TO OPERATOR ($LOAD) {' UNION ALL '.join(sides)};);""")
    if joined:
        job.run()
    else:
        job.run(code=12).says("its width differs from row to row")
    assert job.value("SELECT string_agg(v, ';' ORDER BY v) FROM t") == joined


def test_a_querys_char_keeps_its_padding_in_workers_and_on_the_server(job):
    job.sql("CREATE TABLE s AS SELECT 'AB'::char(4) AS a; CREATE TABLE t (u text, v text, w text, x text)")
    job.write("job.tpt", """DEFINE JOB j (APPLY 'INS t (:a || ''.'', LOWER(:a) || ''.'', NULLIF(:a, ''AB''), :a)' TO OPERATOR ($LOAD)
      SELECT * FROM OPERATOR ($EXPORT ATTR (SelectStmt = 'SELECT a FROM s')););""")
    job.run()
    assert job.sql("TABLE t") == [("AB  .", "ab  .", None, "AB  ")]
