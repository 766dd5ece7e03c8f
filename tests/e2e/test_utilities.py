"""The scripts of FastLoad, MultiLoad, TPump, FastExport and BTEQ."""

import pytest
from conftest import numbered
from lib.rig import PASSWORD


@pytest.fixture
def old(job):
    """Runs a script with a logon that is the only way to the server."""
    logon = f".LOGON 127.0.0.1:{job.server.port}/dw/loader,{PASSWORD};\n"

    def start(utility, script, *arguments):
        job.write("old.txt", logon + script)
        with (job.folder / "old.txt").open() as text:
            return job.start(*arguments, command=utility, stdin=text, environment=job.environment | {"PGPORT": "1", "PGPASSWORD": "", "PGUSER": "nobody"})
    return start


def test_fastload_sets_up_its_table_and_keeps_its_rejects(job, old):
    job.sql("CREATE SCHEMA shop")
    job.write("in.csv", "id,qty\n1,5,surplus\n2,?\n2,?\nx,1\n3\n4,4\n5,5\n")
    script = """DATABASE shop; DROP TABLE t; DROP TABLE e1; DROP TABLE e2;
      CREATE TABLE t (id INTEGER, qty DECIMAL(5,1)) PRIMARY INDEX (id);
      SET RECORD VARTEXT "," NOSTOP; RECORD 2 THRU 7;
      DEFINE id (VARCHAR(9)), qty (VARCHAR(9), NULLIF = '?') FILE = in.csv;
      BEGIN LOADING t ERRORFILES e1, e2; INSERT INTO t VALUES (:id, :qty); END LOADING; LOGOFF;"""
    for arguments, code in [((), 4), (("-u", "RejectExitCode=0"), 0)]:
        run = old("fastload", script, *arguments).finish(code)
        run.says("Total Records Read              =  6", "Total Inserts Applied           =  3", "Total Duplicate Rows            =  1")
        assert job.texts("SELECT * FROM shop.t ORDER BY id") == ["(1,5.0)", "(2,)", "(4,4.0)"]
        assert job.sql("SELECT sourceline FROM shop.e1 ORDER BY 1") == [(5,), (6,)] and PASSWORD not in run.out


def test_fastload_gathers_files_until_end_loading(job, old):
    job.sql("CREATE TABLE t (id int, v text)")
    for number, ending in [(1, ""), (2, "END LOADING;")]:
        job.write("in.txt", f"{number}|a\n")
        assert job.value("SELECT count(*) FROM t") == 0
        old("fastload", f"SET RECORD VARTEXT; DEFINE FILE=in.txt; BEGIN LOADING t; INSERT INTO t.*; {ending} LOGOFF;").finish()
    job.assert_each_once(2)


def test_the_same_script_resumes_and_reads_no_further_than_before(job, old):
    job.sql("CREATE TABLE t (id int, v text)")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, 16_000))
    script = "SESSIONS 1; RECORD THRU 15000; SET RECORD VARTEXT; DEFINE FILE=in.txt; BEGIN LOADING t; INSERT t.*; END LOADING;"
    run = old("fastload", script)
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 3000 <= job.value("SELECT count(*) FROM t") < 15_000
    old("fastload", script).finish().says("Resuming")
    job.assert_each_once(15_000)


@pytest.mark.parametrize("utility, begin, end", [("mload", "IMPORT MLOAD TABLES t, audit", "MLOAD"), ("tpump", "LOAD PACK 20", "LOAD")])
def test_a_record_meets_every_apply_whose_condition_holds(job, old, utility, begin, end):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, qty int); INSERT INTO t VALUES (1, 1), (2, 2); CREATE TABLE audit (tag text)")
    job.write("in.txt", "head\nU-0001 10 and more\nU-0003***\nD-0002  9\nX-0004  1\n")
    job.write("logon.txt", ".SET file TO 'in';\n")
    old(utility, f""".RUN FILE logon.txt; .LOGTABLE log; .BEGIN {begin};
      .LAYOUT l; .FILLER op 1 CHAR(1); .FIELD id 3 CHAR(4); .FIELD qty * CHAR(3) NULLIF qty = '***'; .FIELD tag op || id;
      .DML LABEL up DO INSERT FOR MISSING UPDATE ROWS; UPDATE t SET qty = qty + :qty WHERE id = :id; INSERT INTO t VALUES (:id, :qty);
      .DML LABEL gone; DELETE FROM t WHERE id = :id;
      .DML LABEL note; INSERT INTO audit VALUES (:tag);
      .IMPORT INFILE &file..txt FROM 2 FORMAT TEXT LAYOUT l APPLY up WHERE op = 'U' APPLY gone WHERE op = 'D' APPLY note WHERE qty > 5;
      .END {end}; .LOGOFF;""").finish()
    assert (job.texts("SELECT * FROM t ORDER BY id"), job.texts("SELECT * FROM audit ORDER BY 1")) == (["(1,11)", "(3,)"], ["(D0002)", "(U0001)"])
    assert job.tables() == {"t", "audit"}


def test_a_delete_task(job, old):
    job.sql("CREATE TABLE t AS SELECT generate_series(1, 5) AS id")
    old("mload", ".BEGIN DELETE MLOAD TABLES t; DELETE FROM t WHERE id > 2; .END MLOAD;").finish()
    job.assert_each_once(2)


def test_fexp_writes_what_the_others_read(job, old):
    job.sql("CREATE TABLE t (id int, v varchar(5), d date); INSERT INTO t VALUES (1, 'a', '2024-02-29'), (2, NULL, NULL); CREATE TABLE u (LIKE t)")
    old("fexp", """.BEGIN EXPORT; .EXPORT OUTFILE t.dat; SELECT * FROM t; .END EXPORT;
      .BEGIN EXPORT SESSIONS 2; .EXPORT OUTFILE t.txt MODE RECORD FORMAT TEXT; SEL CAST(id AS CHAR(3)), CAST(v AS CHAR(2)) FROM t ORDER BY id; .END EXPORT;""").finish()
    assert job.read("t.txt") == b"1  a \n2    \n"
    for utility, script in [
        ("fastload", "DEFINE id (INTEGER), v (VARCHAR(5)), d (DATE) FILE=t.dat; BEGIN LOADING u INDICATORS; INSERT u (:id, :v, :d); END LOADING;"),
        ("mload", ".BEGIN MLOAD TABLES u; .LAYOUT l INDICATORS; .TABLE t; .DML LABEL i; INSERT u.*; .IMPORT INFILE t.dat LAYOUT l APPLY i; .END MLOAD;"),
        ("bteq", ".IMPORT INDICDATA FILE=t.dat\n.REPEAT *\nUSING (id INTEGER, v VARCHAR(5), d DATE) INSERT u (:id, :v, :d);"),
    ]:
        job.sql("TRUNCATE u")
        old(utility, script).finish()
        assert job.sql("SELECT * FROM u ORDER BY id") == job.sql("SELECT * FROM t ORDER BY id")


def test_bteq_goes_on_in_its_file_with_each_request(job, old):
    job.sql("CREATE TABLE t (id int, v text)")
    job.write("in.txt", "title\n1,a\n2,b\n3,c\n1,z\n9,none\n")
    using = "USING (id VARCHAR(9), v VARCHAR(9))"
    old("bteq", f""".IMPORT VARTEXT ',' FILE = in.txt, SKIP = 1\n{using} INS t (:id, 'first');\n.REPEAT 2\n{using} INS t (:id, :v);
      .REPEAT *\n{using} UPDATE t SET v = v || :v WHERE id = :id;\n.QUIT""").finish()
    assert job.texts("SELECT * FROM t ORDER BY id") == ["(1,firstz)", "(2,b)", "(3,c)"]


@pytest.mark.parametrize("ending, message", [(".IF &SYSRC > 4 THEN;\n.ROUTE MESSAGES TO FILE x;\n.ENDIF;", "standard input:4: the command ROUTE is not supported"),
                                             (".IF &SYSRC > 4 THEN;", "standard input:3: this IF has no ENDIF"), (".LOGOFF &SYSRCC;", "no system variable &SYSRCC")])
def test_what_is_refused_stops_the_script_before_its_first_statement(job, old, ending, message):
    run = old("mload", f"CREATE TABLE t (id INTEGER);\n{ending}\n").finish(8).says(message, "Highest return code encountered = '8'")
    assert not job.tables() and PASSWORD not in run.out


def mload(dml="INS t (:id);", apply="APPLY i", file="in.txt"):
    return f""".BEGIN MLOAD TABLES t; .LAYOUT l; .FIELD id * VARCHAR(9); .DML LABEL i; {dml}
      .IMPORT INFILE {file} FORMAT VARTEXT LAYOUT l {apply}; .END MLOAD;"""


@pytest.mark.parametrize("script, code", [
    ("DROP TABLE absent; CREATE TABLE t (id INTEGER);", 0), ("DELETE FROM absent;", 4), ("DELETE FROM absent; .LOGOFF 2;", 4),
    ("DROP TABLE absent; .LOGOFF &SYSRC;", 3807 % 256), ("DROP TABLE absent; DELETE FROM t; .LOGOFF &SYSRC;", 0),
    (".SYSTEM 'exit 3'; .LOGOFF &SYSRC;", 3), (".SET n TO 2; .SET n TO &n * 3 + 1; .LOGOFF &n;", 7),
    (".IF '&SYSOS' = 'MVS' THEN; .LOGOFF 1; .ELSE; .IF 1 BETWEEN 2 AND 3 THEN; .SET n TO 2; .ELSE; .SET n TO 3; .ENDIF; .ENDIF; .LOGOFF &n;", 3),
    (".SYSTEM 'echo 5 6 > made'; .ACCEPT a, b FROM FILE made; .LOGOFF &a + &b;", 11),
    (mload() + ".LOGOFF &SYSINSCNT * 10 + &SYSETCNT;", 21), ("DELETE FROM absent; .LOGOFF 256;", 4),
    ("DROP TABLE absent; .DISPLAY 'x' TO FILE notes; .LOGOFF &SYSRC;", 3807 % 256), (".DISPLAY 'x' TO FILE absent/notes;", 12),
    ("DROP TABLE absent; DATABASE public; .LOGOFF &SYSRC;", 0), ("DATABASE absent; .LOGOFF &SYSRC;", 12),
    ("BT; DELETE FROM absent; .IF &SYSRC <> 0 THEN; .DISPLAY 'x' TO FILE *; .ENDIF; ET;", 8),
    ("BT; DELETE FROM t; .IF 1 = 1 THEN; .LOGOFF; .ENDIF; ET;", 8),
])
def test_return_codes(job, old, script, code):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\nx\n2\n")
    old("mload", script).finish(code).says(f"Highest return code encountered = '{code}'")


def test_a_resumed_run_takes_the_path_and_the_time_that_it_began_with(job, old):
    job.sql("CREATE TABLE t (id int); CREATE TABLE audit (line text)")
    job.write("in.txt", "1\n2\n")
    script = f"""DELETE FROM absent; .IF &SYSRC <> 0 THEN; INS audit ('&SYSTIME'); .ENDIF; {mload()}
      .IF &SYSINSCNT = 2 THEN; .DISPLAY 'loaded &SYSINSCNT' TO FILE notes; {mload(file="more.txt")} .ENDIF; INS audit ('&SYSTIME');"""
    old("mload", script).finish(12)
    job.sql("CREATE TABLE absent (id int); SELECT pg_sleep(1)")
    job.write("more.txt", "3\n")
    old("mload", script).finish(4).says("Resuming", "UTY0818 Statistics for table t:")
    job.assert_each_once(3)
    assert (job.sql("SELECT count(*), count(DISTINCT line) FROM audit"), job.read("notes")) == ([(2, 1)], b"loaded 2\n")


def test_tables_of_one_name_in_two_databases_stay_apart(job, old):
    job.sql("CREATE SCHEMA other; CREATE TABLE t (id int); CREATE TABLE other.t (id int)")
    job.write("in.txt", "1\n2\n3\n")
    old("mload", """.BEGIN MLOAD TABLES t, other.t; .LAYOUT l; .FIELD id * VARCHAR(9); .DML LABEL a; INS t (:id); .DML LABEL b; INS other.t (:id);
      .IMPORT INFILE in.txt FORMAT VARTEXT LAYOUT l APPLY a WHERE id <> '3' APPLY b WHERE id = '3'; .END MLOAD;
      .LOGOFF &SYSINSCNT1 * 10 + &SYSINSCNT2;""").finish(21)
    assert (job.sql("SELECT id FROM t ORDER BY 1"), job.sql("TABLE other.t")) == ([(1,), (2,)], [(3,)])


def test_an_import_may_have_many_conditions(job, old):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "".join(f"{n}\n" for n in range(1, 31)))
    conditions = [f"id IN ({n}, {n + 10})" for n in range(1, 10)] + ["id > 18", "id BETWEEN 9 AND 10"]
    old("mload", mload(apply=" ".join(f"APPLY i WHERE {each}" for each in conditions))).finish()
    assert job.sql("SELECT count(*), count(DISTINCT id), sum(id) FROM t") == [(32, 30, 465 + 9 + 19)]


def test_fexp_runs_its_query_for_each_record_of_an_import(job, old):
    job.sql("CREATE TABLE t AS SELECT * FROM (VALUES (1, 'a'), (2, 'it''s'), (3, 'c')) AS v (id, name)")
    job.write("in.txt", "c\nIT'S\n")
    old("fexp", """.BEGIN EXPORT; .LAYOUT l; .FIELD wanted * VARCHAR(9); .IMPORT INFILE in.txt FORMAT VARTEXT LAYOUT l;
      .EXPORT OUTFILE o MODE RECORD FORMAT TEXT; SEL CAST(id AS CHAR(1)) FROM t WHERE name = :wanted; .END EXPORT;""").finish().says("2 total records written")
    assert job.read("o") == b"3\n2\n"


def test_fexp_writes_a_script_that_loads_its_file(job, old):
    job.sql("CREATE TABLE t (id int, v varchar(5), c char(2), d date, n numeric(7, 2), at timestamp(0))")
    job.sql("INSERT INTO t VALUES (1, 'é', 'x', '2024-02-29', 1.5, '2024-01-02 03:04:05'), (2, NULL, NULL, NULL, NULL, NULL)")
    old("fexp", ".BEGIN EXPORT; .EXPORT OUTFILE t.dat MLSCRIPT back.ml; SELECT * FROM t; .END EXPORT;").finish()
    old("mload", job.read("back.ml").decode()).finish()
    assert job.sql("SELECT * FROM table1 ORDER BY 1") == job.sql("SELECT * FROM t ORDER BY 1")


def test_a_mistake_is_shown_in_the_users_own_script(job, old):
    run = old("mload", "\n" + mload("INS t (:misspelt);")).finish(8).says("standard input:3:", "misspelt")
    assert "OPERATOR" not in run.out


def test_convert_prints_a_script_without_the_logon(job):
    job.sql("CREATE TABLE t AS SELECT 7 AS id")
    job.write("old.fx", f".LOGON far/loader,{PASSWORD};\r\n.BEGIN EXPORT;\r\n.EXPORT OUTFILE o MODE RECORD FORMAT UNFORMAT;\r\nSEL id FROM t;\r\n.END EXPORT;\r\n")
    job.write("job.tpt", job.output("convoy", "convert", "old.fx"))
    job.run("-u", f"TargetTdpId='127.0.0.1:{job.server.port}'", environment=job.environment | {"PGPORT": "1"})
    assert job.read("o") == b"\7\0\0\0" and PASSWORD.encode() not in job.read("job.tpt")
    job.write("old.fx", ".IF ERRORCODE = 0 THEN .QUIT\n")
    assert job.output("convoy", "convert", "old.fx", code=8) == b""


def test_another_script_does_not_resume_one_that_has_failed(job, old):
    job.sql("CREATE TABLE t (id int)")
    old("mload", "DELETE FROM t;" + mload(file="missing")).finish(12)
    job.sql("INSERT INTO t VALUES (9)")
    old("mload", "DELETE FROM t;\nINSERT INTO t VALUES (1);\n").finish()
    job.assert_each_once(1)


def test_fixed_width_text_keeps_its_padding(job, old):
    job.sql("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'ann')")
    old("fexp", """.BEGIN EXPORT; .EXPORT OUTFILE o MODE RECORD FORMAT TEXT;
      SELECT DISTINCT '>', CAST(CAST(id AS CHAR(3)) || CAST(v AS CHAR(5)) || 'X' AS CHAR(10)), '|', CAST(id AS CHAR(2)) FROM t; .END EXPORT;""").finish()
    assert job.read("o") == b">1  ann  X |1 \n"


@pytest.mark.parametrize("value, joined", [
    (":a || :b", "AB  CD  "), (":c", "AB  CD  "), ("TRIM(:a) || :b", "ABCD  "), ("UPPER(:a) || :b || '.'", "AB  CD  ."),
    ("CAST(:a AS CHAR(5)) || '.'", "AB   ."), ("SUBSTR(:a, 2, 2) || :b", "B CD  "), ("(:a || :b) || '.'", "AB  CD  ."),
    ("COALESCE(NULLIF(:a, 'AB'), :b) || '.'", "CD  ."), (":a || INITCAP(:b)", "AB  Cd  "),
    (":c || '.'", "AB  CD  ."), (":d || '.'", "AB  ."), ("CAST(CHARS(:a) + 1 AS CHAR(3)) || '.'", "5  ."),
    ("CASE WHEN :a = 'AB' THEN :a ELSE :b END || '.'", "AB  ."), ("CASE WHEN 1 = 1 THEN (:a) || INITCAP(:b) END", "AB  Cd  "),
    ("COALESCE(SUBSTR(LOWER(:a), 1, 3), 'x') || '.'", "ab ."), ("(SELECT 'found' WHERE 'AB' = :a) || '.'", "found."),
    ("NULLIF(UPPER(:a), 'zz') || '.'", "AB  ."), ("COALESCE(NULLIF(UPPER(:a), 'AB') || '.', 'null')", "null"),
    ("NULLIF(SUBSTR(:a, 1, 3), 'zz') || '.'", "AB ."), ("TRIM(LEADING FROM UPPER(:a)) || '.'", "AB  ."),
    ("OTRANSLATE(:a, 'A', 'x') || '.'", "xB  ."), ("LEFT(:a, 3) || '.'", "AB ."), ("RIGHT(:a, 3) || '.'", "B  ."),
    ("OREPLACE(:a, ' ', '0')", "AB00"), ("OREPLACE(:a, 'A', 'x')", "xB  "), ("INDEX(:a, ' ')", "3"), ("CHARS(TRIM(:a))", "2"),
    ("COALESCE(NULLIF(:a, 'AB  '), 'null')", "null"), ("COALESCE(NULLIF(UPPER(:a), 'AB '), 'null')", "null"),
    ("CASE WHEN SUBSTR(:a, 3, 2) = '  ' AND 'AB ' = :a AND :b IN ('x', 'CD ') AND NOT :b <> 'CD  ' THEN 'y' END", "y"),
    ("POSITION(' ' IN :a)", "3"), ("POSITION(' ' IN (:a))", "3"), ("CASE WHEN 'AB ' IN (:a) THEN 'y' END", "y"),
    ("CASE WHEN 'AB ' IN (:b, :a) THEN 'y' END", "y"), ("CASE WHEN :a BETWEEN 'AB ' AND 'AB  ' THEN 'y' END", "y"),
    ("(:a (UPPERCASE)) || '.'", "AB  ."), ("CASE :a WHEN 'AB  ' THEN 'y' END", "y"), ("CASE WHEN SUBSTR(:a || :b, 3, 2) = '  ' THEN 'y' END", "y"),
])
def test_a_char_field_has_its_padding_where_that_counts(job, old, value, joined):
    job.sql("CREATE TABLE t (v text)")
    job.write("in.txt", "AB  CD  AB  \n")
    old("mload", f""".BEGIN MLOAD TABLES t; .LAYOUT l; .FIELD a * CHAR(4); .FIELD b * CHAR(4); .FIELD c a || b;
      .FIELD d * CHAR(4) NULLIF d = 'x'; .DML LABEL i;
      INSERT INTO t VALUES ({value}); .IMPORT INFILE in.txt FORMAT TEXT LAYOUT l APPLY i; .END MLOAD;""").finish()
    assert job.value("SELECT v FROM t") == joined


@pytest.mark.parametrize("statement, joined", [
    ("UPDATE t SET v = COALESCE(:a, c) || '.' WHERE id = 1", "AB  ."), ("UPDATE t SET v = COALESCE(c, :a) || '.' WHERE id = 1", "x   ."),
    ("UPDATE t SET v = CASE WHEN id = 1 THEN :a ELSE c END || '.' WHERE id = 1", "AB  ."),
    ("UPDATE t SET v = OREPLACE(c, 'x', 'y') || LTRIM(c) || :a WHERE id = 1", "y   x   AB  "),
    ("MERGE INTO t USING VALUES (1, :a, :ab) AS s (i, a, b) ON t.id = s.i WHEN MATCHED THEN UPDATE SET v = s.a || s.b || '.'", "AB  CD  ."),
    ("MERGE INTO t USING (SELECT id, :a, :ab FROM t) AS s (i, a, b) ON t.id = s.i WHEN MATCHED THEN UPDATE SET v = s.a || s.b || '.'", "AB  CD  ."),
    # Only PostgreSQL has WHEN MATCHED AND, and there || drops the padding.
    ("MERGE INTO t USING VALUES (1, :a, :ab) AS s (i, a, b) ON t.id = s.i WHEN MATCHED AND t.id > 0 THEN UPDATE SET v = s.a || s.b || '.'", "ABCD."),
    ("UPDATE t SET v = :ab || '.' WHERE id = 1", "CD  ."),
])
def test_padding_holds_beside_a_tables_own_char(job, old, statement, joined):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, c char(4), v text); INSERT INTO t VALUES (1, 'x')")
    job.write("in.txt", "AB  CD  \n")
    drop = "" if "(" in statement or "CASE" in statement else "DROP TRAILING BLANKS"
    old("tpump", f""".BEGIN LOAD SESSIONS 1; .LAYOUT l; .FIELD a * CHAR(4) {drop}; .FIELD ab * CHAR(4);
      .DML LABEL i; {statement}; .IMPORT INFILE in.txt FORMAT TEXT LAYOUT l APPLY i; .END LOAD;""").finish()
    assert job.value("SELECT v FROM t") == joined


def test_maxerror_ends_bteq_at_a_rejected_row(job, old):
    job.sql("CREATE TABLE t AS SELECT 1 AS id")
    job.write("in.txt", "x\n")
    old("bteq", ".SET MAXERROR 1\n.IMPORT VARTEXT FILE=in.txt\nUSING (id VARCHAR(9)) INS t (:id);\nDELETE FROM t;\n").finish(8)
    job.assert_each_once(1)


def test_teradatas_meanings_hold_in_every_kind_of_statement(job, old):
    value = "CAST(1.7 AS INTEGER)"
    old("bteq", f"""CREATE MULTISET TABLE t AS (SELECT {value} AS id) WITH DATA;
      MERGE INTO t USING VALUES (9) AS s (k) ON t.id = s.k WHEN NOT MATCHED THEN INSERT VALUES ({value});
      REPLACE MACRO m AS (INSERT INTO t VALUES ({value}); INSERT INTO t SELECT {value};);
      EXEC m;
      CREATE VIEW v AS SELECT {value} AS id;
      REPLACE VIEW w (del, update) AS SELECT {value}, 2;
      CREATE RECURSIVE VIEW r (id) AS SELECT {value};
      CREATE TABLE u (id, delete) AS (SELECT {value}, 2) WITH DATA;
      CREATE MACRO n AS (CREATE TABLE k (a int PRIMARY KEY, b int REFERENCES k (a) ON DELETE CASCADE););
      INSERT INTO t SELECT * FROM v UNION ALL SELECT del FROM w UNION ALL SELECT id FROM r UNION ALL SELECT id FROM u;""").finish()
    assert job.value("SELECT string_agg(id::text, '') FROM t") == "1" * 8
    assert job.sql('SELECT "update", "delete" FROM w, u') == [(2, 2)]
    old("bteq", f"CREATE OR REPLACE VIEW v AS SELECT {value} AS id;").finish().says('Teradata has no "CREATE OR REPLACE" there')
    assert job.value("TABLE v") == 2
