"""The DML of Update and Stream."""

import random
import re
import subprocess
from collections import Counter

import pytest
from conftest import ddl, quote
from lib.rig import wait_until

OPERATORS = ["$UPDATE", "$STREAM"]


def group(*statements, options=""):
    return f"({', '.join(map(quote, statements))}) {options}"


def change(job, dml, lines, fields="id,n", operator="$UPDATE", attributes="", code=0):
    job.write("in.txt", "".join(line + "\n" for line in lines))
    job.script(f"""DEFINE SCHEMA s ({', '.join(field + ' VARCHAR(99)' for field in fields.split(','))});
      APPLY {dml} TO OPERATOR ({operator} ATTR ({attributes}))
      SELECT * FROM OPERATOR ($FILE_READER(s) ATTR (FileName = 'in.txt', Format = 'Delimited'));""")
    return job.run(code=code)


def create(job, *statements):
    job.script(ddl(*statements))
    job.run()


def changed(run):
    return tuple(sum(map(int, re.findall(rf"^\S+: Rows {verb}: +(\d+)$", run.out, re.M)))
                 for verb in ("Inserted", "Updated", "Deleted"))


def errors(job, table, columns="sourceline, sqlstate"):
    return job.sql(f"SELECT {columns} FROM {table} ORDER BY sourceline, smtseq") if table in job.tables() else []


class Model:
    """A table (id, n, u), changed one row at a time."""

    def __init__(self, rules, is_stream):
        self.rules, self.is_stream = rules, is_stream
        self.rows, self.errors, self.changed = [], [], Counter()

    def refusal(self, fresh, others):
        rows = fresh + others
        unique = [i for i, rule in ((0, "key"), (2, "second key")) if rule in self.rules]
        if "check" in self.rules and any(n > 9 for _, n, _ in fresh):
            return "23514"
        if any(len({row[i] for row in rows}) < len(rows) for i in unique) or "set" in self.rules and len(set(rows)) < len(rows):
            return "23505"
        return "23503" if "foreign key" in self.rules and any(u % 10 == 7 for _, _, u in fresh) else None

    def replace(self, line, verb, fresh, others, count):
        if refusal := self.refusal(fresh, others):
            return self.errors.append((line, refusal))
        self.rows = fresh + others
        self.changed[verb] += count
        if count > 1 and self.is_stream:
            self.errors.append((line, "21000"))

    def apply(self, line, op, key, n, u):
        found = [row for row in self.rows if row[0] == key]
        others = [row for row in self.rows if row[0] != key]
        if n == "x" and op != "D":
            self.errors.append((line, "22P02"))
        elif op == "I" or op == "M" and not found:
            self.replace(line, "I", [(key, n, u)], self.rows, 1)
        elif not found:
            self.errors.append((line, "02000"))
        elif op == "D":
            self.replace(line, "D", [], others, len(found))
        else:
            self.replace(line, "U", [(key, old + n, u) for _, old, _ in found], others, len(found))


AUDIT = """; CREATE TABLE audit (id int); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN INSERT INTO audit VALUES (new.id); RETURN NULL; END $$;
  CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note()"""
TABLES = {
    "key, check": "(id int PRIMARY KEY, n int CHECK (n <= 9), u int)",
    "check": "(id int, n int CHECK (n <= 9), u int)",
    "set": "(id int, n int, u int, CONSTRAINT convoy_set CHECK (true))",
    "key, second key": "(id int PRIMARY KEY, n int, u int UNIQUE)",
    "key, foreign key": "(id int PRIMARY KEY, n int, u int REFERENCES parent)",
    "key, check, trigger": "(id int PRIMARY KEY, n int CHECK (n <= 9), u int)" + AUDIT,
    "check, trigger": "(id int, n int CHECK (n <= 9), u int)" + AUDIT,
    "key, check, rule": "(id int PRIMARY KEY, n int CHECK (n <= 9), u int); CREATE RULE r AS ON UPDATE TO t DO ALSO DELETE FROM parent WHERE false",
}


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("rules", TABLES)
def test_a_random_feed_gives_what_row_by_row_gives(job, rules, operator):
    chance = random.Random(rules + operator)
    job.sql("CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT g FROM generate_series(0, 999) g WHERE g % 10 <> 7")
    job.sql("CREATE TABLE t " + TABLES[rules])
    model = Model(rules.split(", "), operator == "$STREAM")
    insert, update = "INS t (:id, :n, :u);", "UPD t SET n = n + :n, u = :u WHERE id = :id;"
    dml = f"""CASE WHEN op = 'I' THEN {group(insert)} WHEN op = 'U' THEN {group(update)}
      WHEN op = 'D' THEN {group('DEL t WHERE id = :id;')}
      ELSE {group(update, insert, options='INSERT FOR MISSING UPDATE ROWS')} END"""
    for size, instances in ((200, 1), (6000 if rules == "key, check" else 600, chance.randint(2, 4))):
        feed = [(chance.choice("IUDMM"), chance.randint(1, chance.choice([3, 30, size // 10])),
                 "x" if chance.random() < .02 else chance.randint(0, 4), chance.randint(0, chance.choice([2, 999])))
                for _ in range(size)]
        model.errors, model.changed = [], Counter()
        for line, row in enumerate(feed, 1):
            model.apply(line, *row)
        job.sql("DROP TABLE IF EXISTS t_et, t_uv")
        run = change(job, dml, ["|".join(map(str, row)) for row in feed], "op,id,n,u", f"{operator}[{instances}]", code=4)
        assert sorted(job.sql("SELECT * FROM t")) == sorted(model.rows)
        assert changed(run) == tuple(model.changed[verb] for verb in "IUD")
        second = [] if model.is_stream else [error for error in model.errors if error[1] in ("23505", "02000")]
        assert errors(job, "t_uv") == second
        assert errors(job, "t_et") == sorted(set(model.errors) - set(second))


def test_error_tables_say_which_statement_refused_what(job):
    job.sql("CREATE TABLE a (id int PRIMARY KEY, n int NOT NULL, smtseq int); CREATE TABLE b (id int PRIMARY KEY, d date)")
    dml = group("INS a (id, n) VALUES (:id, :n)", "UPD b SET d = :d WHERE id = :id") + ", " + group("DEL a WHERE id = 9")
    change(job, dml + " IGNORE MISSING ROWS", ["1|1|", "1|2|", "2||", "3|3|never"], "id,n,d", code=4,
           attributes="TargetTable = ['b', 'a'], ErrorTable1 = ['bad_b'], ErrorTable2 = [NULL, 'odd_a']")
    assert job.texts("SELECT id, n FROM a") == ["(1,1)"]
    assert errors(job, "a_et", "sourceseq, dmlseq, smtseq, errorcode, errorfield, encode(hostdata, 'escape')") == [(3, 1, 1, 3604, "n", "2||")]
    assert errors(job, "bad_b", "sourceline, smtseq, errorfield, sourcefile ~ 'in.txt'") == [(4, 2, "d", True)]
    assert errors(job, "odd_a", "id, n, smtseq, smtseq_, dbcerrorcode") == [(1, 2, None, 1, 2801)]
    assert errors(job, "b_uv", "id, dbcerrorcode") == [(1, 2798), (1, 2798), (2, 2798)]


def test_each_operator_adds_to_the_error_tables_of_the_others(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, n int)")
    for operator in ("$UPDATE", "$LOAD", "$STREAM"):
        job.sql("TRUNCATE t")
        change(job, group("INS t (:id, :n)"), ["1|1", "1|2", "x|3"], operator=operator, code=4)
    assert (job.value("SELECT count(*) FROM t_et"), job.value("SELECT count(*) FROM t_uv")) == (4, 2)
    change(job, group("INS t (:id, :n)"), ["5|5"], operator="$STREAM", attributes="AppendErrorTable = 'No'",
           code=12).says("has rows of an earlier job")


@pytest.mark.parametrize("operator", OPERATORS)
def test_ignoring_duplicates_does_not_hide_violations(job, operator):
    create(job, "CREATE SET TABLE t (id INTEGER, n INTEGER) UNIQUE PRIMARY INDEX (id)")
    change(job, group("INS t (:id, :n)", options="IGNORE DUPLICATE INSERT ROWS"), ["1|1", "1|1", "1|2", "|5", "|5"],
           operator=operator, code=4)
    assert job.texts("SELECT * FROM t ORDER BY id") == ["(1,1)", "(,5)"]
    assert errors(job, "t_et") + errors(job, "t_uv") == [(3, "23505")]


def test_a_key_is_read_as_its_column_and_never_bent(job):
    create(job, "CREATE TABLE t (code VARCHAR(3) UPPERCASE, price DECIMAL(4,2), day DATE FORMAT 'DD/MM/YYYY', n INTEGER)",
           "INSERT INTO t VALUES ('ABC', 1.01, DATE '2024-02-01', 0)")
    change(job, group("UPDATE t SET n = n + :n WHERE code = :code AND t.price = :price AND day IN (:day)"),
           ["abc|1.01|01/02/2024|1", "ABCD|1.01|01/02/2024|10", "ABC|1.005|01/02/2024|10", "ABC|101|01/02/2024|10",
            "ABC|1.010|2024-02-01|2.0", "ABC|1.01|01/02/2024|0.5"], "code,price,day,n", code=4)
    assert job.value("SELECT n FROM t") == 3
    assert errors(job, "t_et") == [(2, "22001"), (4, "22003"), (6, "22P02")]
    assert errors(job, "t_uv") == [(3, "02000")]


@pytest.mark.parametrize("statement, table, counts", [
    ("UPDATE t SET n = n + :n WHERE id = :id ELSE INSERT INTO t (:id, :n)", "(1,15) (2,7) (3,0)", (1, 3, 0)),
    ("MERGE INTO t x USING VALUES (:id, :n) AS s (k, n) ON x.id = k WHEN MATCHED THEN UPDATE SET n = x.n + s.n "
     "WHEN NOT MATCHED THEN INSERT (s.k, n)", "(1,15) (2,7) (3,0)", (1, 3, 0)),
    ("MERGE t USING (SEL :id AS id, :n n) s ON t.id = s.id WHEN NOT MATCHED THEN INS (id, n) VALUES (s.id, s.n)",
     "(1,10) (2,3) (3,0)", (1, 0, 0)),
    ("MERGE INTO t USING other o ON t.id = o.id AND o.id <= :id WHEN MATCHED THEN UPDATE SET n = t.n + :n",
     "(1,22) (3,0)", (0, 4, 0)),
    ("EXEC bump(:id, :n)", "(1,15) (2,7) (3,0)", (1, 3, 0)),
    ("UPDATE v SET n = n + :n WHERE id = :id ELSE INSERT INTO v (:id, :n)", "(1,15) (2,7) (3,0)", (1, 3, 0)),
    ("INSERT INTO t VALUES (:id, :n) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n", "(1,15) (2,7) (3,0)", (4, 0, 0)),
    ("INSERT INTO t SELECT max(id) + 1, :n FROM t", "(1,10) (3,0) (4,1) (5,3) (6,4) (7,4)", (4, 0, 0)),
    ("UPDATE t FROM other o SET n = t.n + o.id * :n WHERE t.id = o.id AND o.id <= :id", "(1,22) (3,0)", (0, 4, 0)),
    ("UPDATE t SET id = id + :n WHERE id = (SELECT max(id) FROM t)", "(1,10) (15,0)", (0, 4, 0)),
    ("UPDATE t SET n = DEFAULT WHERE id = 3; INS t (:id + :n * 10, DEFAULT); DEL t WHERE id > :n * 10",
     "(1,10) (3,8)", (4, 4, 4)),
])
def test_forms_of_statement(job, statement, table, counts):
    if statement.startswith("MERGE INTO t USING other") and job.value("SELECT current_setting('server_version_num')::int") < 150000:
        pytest.skip("this MERGE is the server's own, which PostgreSQL 14 lacks")
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 8); INSERT INTO t VALUES (1, 10), (3, 0);
      CREATE VIEW v AS TABLE t; CREATE TABLE other AS SELECT 1 AS id""")
    if statement.startswith("EXEC"):
        create(job, "CREATE MACRO bump (k INTEGER, d INTEGER) AS (UPDATE t SET n = n + :d WHERE id = :k ELSE INSERT INTO t (:k, :d););")
    run = change(job, group(statement), ["1|1", "2|3", "2|4", "1|4"], operator="$STREAM")
    assert " ".join(job.texts("SELECT * FROM t ORDER BY id")) == table
    assert changed(run) == counts


@pytest.mark.parametrize("value, result", [
    ("(SELECT max(m) FROM o)", 100),
    ("(SELECT max(o.m + s.m) FROM o) + m", 104),
    ("(SELECT max(s.m) FROM o s)", 100),
    ("EXTRACT(YEAR FROM d) + s.year", 2022),
    ("EXTRACT(DAY FROM d + INTERVAL '1' DAY) + s.day", 4),
])
def test_a_merge_puts_its_row_only_where_it_is_meant(job, value, result):
    job.sql("""CREATE TABLE t (id int, n int, d date); INSERT INTO t VALUES (1, 0, '2020-01-01');
      CREATE TABLE o AS SELECT 100 AS m""")
    change(job, group(f"""MERGE INTO t USING VALUES (:id, :n, :n, :n) s (id, m, "year", "day") ON t.id = s.id
      WHEN MATCHED THEN UPDATE SET n = {value}"""), ["1|2"], operator="$STREAM")
    assert job.value("SELECT n FROM t") == result


@pytest.mark.parametrize("last", ["INSERT INTO t (:k, :v)", "UPDATE t SET n = :v WHERE id = :k ELSE INSERT INTO t (:k, :v)",
                                  "UPDATE v SET n = :v WHERE id = :k ELSE INSERT INTO v (:k, :v)"])
def test_the_statements_of_a_macro_succeed_or_fail_together(job, last):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n < 5)); CREATE VIEW v AS TABLE t; CREATE TABLE log (id int)")
    create(job, f"CREATE MACRO put (k INTEGER, v INTEGER) AS (DELETE FROM t WHERE id = :k; {last};);")
    run = change(job, group("EXEC put(:id, :n)", "INS log (:id)", options="IGNORE MISSING ROWS"),
                 ["1|1", "1|9", "2|2", "2|3", "3|7"], operator="$STREAM", code=4)
    assert job.texts("SELECT * FROM t ORDER BY id") == ["(1,1)", "(2,3)"]
    assert errors(job, "t_et", "sourceline, smtseq, sqlstate") == [(2, 1, "23514"), (5, 1, "23514")]
    assert changed(run) == (8, 0, 1)


def test_a_duplicate_undoes_its_macro(job):
    create(job, "CREATE SET TABLE t (id INTEGER)", "CREATE MULTISET TABLE log (n INTEGER)",
           "CREATE MACRO put (k INTEGER, v INTEGER) AS (INSERT INTO log (:v); INSERT INTO t (:k); INSERT INTO log (:v););")
    run = change(job, group("EXEC put(:id, :n)"), ["1|1", "1|2", "2|3"], operator="$STREAM", code=4)
    assert job.sql("SELECT n FROM log ORDER BY n") == [(1,), (1,), (3,), (3,)]
    assert errors(job, "log_et") == [(2, "23505")] and changed(run) == (6, 0, 0)


def test_an_upsert_finds_the_key_that_a_trigger_gave(job):
    job.sql("""CREATE TABLE t (id text, n int); CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS
      $$ BEGIN SELECT new.n, lower(new.id) INTO new.n, new.id; RETURN new; END $$;
      CREATE TRIGGER tidy BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION tidy()""")
    change(job, group("UPD t SET n = n + :n WHERE id = :id ELSE INS t (:id, :n)"), ["A|1", "a|2", "b|3", "c|4"])
    assert job.texts("SELECT * FROM t ORDER BY id") == ["(a,3)", "(b,3)", "(c,4)"]


def test_a_column_with_a_reserved_name_is_refused(job):
    job.sql("CREATE TABLE t (id int, convoy_at int)")
    change(job, group("INS t (:id, :n)"), ["1|1"], code=12).says("column convoy_at of t", "rename it")


def test_a_row_that_a_trigger_sets_aside_is_not_missing(job):
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT g, 0 FROM generate_series(1, 9) g;
      CREATE TRIGGER idle BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    run = change(job, group("UPD t SET n = :n WHERE id = :id ELSE INS t (:id, :n)"), [f"{i}|{i % 2}" for i in range(1, 12)])
    assert changed(run) == (2, 5, 0)


def test_new_rows_are_numbered_in_input_order(job):
    job.sql("CREATE TABLE t (number int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id int UNIQUE, n int)")
    change(job, group("UPD t SET n = :n WHERE id = :id ELSE INS t (id, n) VALUES (:id, :n)"), ["9|1", "5|1", "9|2", "7|1", "1|1"])
    assert job.texts("SELECT * FROM t ORDER BY 1") == ["(1,9,2)", "(2,5,1)", "(3,7,1)", "(4,1,1)"]


def test_parents_and_children_keep_their_order(job):
    job.sql("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int REFERENCES a)")
    change(job, group("INS a (:id)", "INS b (:n)"), ["1|2", "2|1", "3|3", "4|5", "5|2"], code=4)
    assert job.texts("SELECT * FROM b ORDER BY id") == ["(1)", "(2)", "(3)"]


def test_a_delete_task_takes_the_first_row(job):
    job.sql("CREATE TABLE t AS SELECT generate_series(1, 9) AS id")
    run = change(job, group("DELETE FROM t WHERE id BETWEEN :id AND :n"), ["2|8", "1|9"], attributes="DeleteTask = 'Y'")
    assert changed(run) == (0, 0, 7) and job.tables() == {"t"}


def test_the_error_limit_leaves_the_table_as_it_was(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))")
    change(job, group("INS t (:id, :n)"), [f"{i}|{i % 3}" for i in range(1, 50)], attributes="ErrorLimit = 2",
           code=12).says("in.txt:3:")
    assert job.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("dml, attributes, message", [
    (group("SELECT 1"), "", "cannot be applied to each row"),
    (group("UPD t SET n = :m WHERE id = :id"), "", "no field m"),
    (group("UPD t SET n = n + WHERE id = :id"), "", "SQL syntax"),
    (group("INS t (:id, :n)", options="INSERT FOR MISSING UPDATE ROWS"), "", "one UPDATE, then one INSERT"),
    (group("EXEC m(:id)"), "", "takes no EXEC"),
    (group(*(f"DEL t{i} WHERE id = :id" for i in range(6))), "", "at most 5 tables"),
    (group("DEL t WHERE id = :id"), "ErrorTable1 = ['a', 'b']", "more tables than there are targets"),
    (group("INS t (:id, :n)"), "DeleteTask = 'Y'", "exactly one DELETE"),
])
def test_wrong_dml_is_refused_before_anything_runs(job, dml, attributes, message):
    change(job, dml, ["1|1"], attributes=attributes, code=8).says("job.tpt:", message)


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_hot_key_is_written_once_whatever_its_names_and_types(job, operator):
    job.sql("""CREATE DOMAIN small AS int NOT NULL CHECK (VALUE < 150);
      CREATE TABLE "Odd T" ("Key" char(4) COLLATE "C" PRIMARY KEY, gone int, "a""b" small, found text, v1 numeric(6,2),
        place jsonb, "date" date, tags int[]); ALTER TABLE "Odd T" DROP gone""")
    update = """UPDATE "odd t" SET "a""b" = "a""b" + :n, found = SUBSTR(found || :n, 1, 3), v1 = public."odd t".v1 + :n / 4,
      place = :j, "date" = "date" + :n, tags = tags || CAST(:n AS INTEGER) WHERE key = :id"""
    insert = """INSERT INTO "odd t" VALUES (:id, :n, 'x', 0, :j, DATE '2024-01-01', '{}')"""
    change(job, group(update, insert, options="INSERT FOR MISSING UPDATE ROWS"),
           [f"k{' ' * (i % 2)}|1|[{i}]" for i in range(1, 152)], "id,n,j", operator, code=4)
    assert job.texts('SELECT ctid, "a""b", found, v1, place, "date", cardinality(tags) FROM "Odd T"') == [
        '("(0,1)",149,x11,37.00,[149],2024-05-28,148)']
    assert job.sql('SELECT sourceline, sqlstate FROM "odd t_et" ORDER BY 1') == [(150, "23514"), (151, "23514")]


@pytest.mark.parametrize("operator", ["$LOAD", *OPERATORS])
def test_typed_fields_are_not_read_by_formats(job, operator):
    create(job, """CREATE TABLE t (a DECIMAL(4,2) FORMAT '99V99', b DECIMAL(4,2) FORMAT '99V99', c DECIMAL(4,2), d DATE FORMAT 'YYDDD',
      e VARCHAR(9), f DATE, g INTEGER FORMAT '9V9', h VARCHAR(9), j DATE, k DATE)""")
    insert = """INS t (:p, COALESCE(:p, 0), :p (DECIMAL(4,2), FORMAT '99V99'), :day, CAST(CAST(:day AS FORMAT 'DD.MM.YY') AS CHAR(8)),
      CAST(:moment AS DATE), :i / 2, :p, :day + :p, TRUNC(:moment) + 1)"""
    job.script(f"""APPLY {quote(insert)} TO OPERATOR ({operator}) SELECT * FROM OPERATOR ($EXPORT ATTR (SelectStmt =
      {quote("SELECT CAST(4 AS DECIMAL(4,0)) AS p, DATE '2024-02-29' AS day, TIMESTAMP '2024-01-02 03:04:05' AS moment, 7 AS i")}));""")
    job.run()
    assert job.texts("SELECT * FROM t") == ["(4.00,4.00,4.00,2024-02-29,29.02.24,2024-01-02,3,4,2024-03-04,2024-01-03)"]


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_fold_loses_no_update_of_another_session(job, operator):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)")
    other = subprocess.Popen(["psql", "-qX"], env=job.environment, stdin=subprocess.PIPE, text=True)
    other.stdin.write("""BEGIN; UPDATE t SET n = 100; DO $$ BEGIN
      WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype = 'transactionid') LOOP PERFORM pg_sleep(.02); END LOOP;
      END $$; COMMIT;""")
    other.stdin.close()
    wait_until(lambda: job.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    change(job, group("UPD t SET n = n + :n WHERE id = :id"), ["1|1"] * 9, operator=operator)
    assert other.wait(10) == 0 and job.value("SELECT n FROM t") == 109


def test_a_statement_needs_only_its_own_privileges(job):
    job.sql("""CREATE TABLE t (k int GENERATED ALWAYS AS IDENTITY, id int PRIMARY KEY);
      REVOKE SELECT, UPDATE, DELETE ON t FROM CURRENT_USER""")
    lines = [str(i % 7) for i in range(20)]
    assert changed(change(job, group("INS t (id) VALUES (:id)"), lines, "id", code=4)) == (7, 0, 0)
    job.sql("GRANT SELECT, DELETE ON t TO CURRENT_USER")
    assert changed(change(job, group("DEL t WHERE id = :id"), lines, "id", code=4)) == (0, 0, 7)
    change(job, group("UPD t SET id = 1 WHERE id = :id"), lines, "id", code=12).says("GRANT UPDATE")


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("more", [[], ["7|1|{}", "7|2|{}"]])
def test_an_upsert_writes_only_rows_whose_bytes_change(job, operator, more):
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, n numeric, j json);
      INSERT INTO t VALUES (1, 1.0, '{}'), (2, 1.0, '{}'), (3, 1.0, '{}'), (4, NULL, NULL), (5, 1.0, NULL), (7, 2, '{}')""")
    made_by = job.value("SELECT min(xmin::text) FROM t")
    dml = group("UPDATE t SET n = :n, j = :j WHERE id = :id", "INSERT INTO t VALUES (:id, :n, :j)", options="INSERT FOR MISSING UPDATE ROWS")
    run = change(job, dml, ["1|1.0|{}", "2|1.00|{}", "3|1.0|{ }", "4||", "5||", "6|6|{}", *more], "id,n,j", operator)
    assert re.search(r"Rows Inserted: +1\n", run.out) and re.search(rf"Rows Updated: +{5 + len(more)}\n", run.out)
    assert job.value("SELECT string_agg(concat(n, j), ';' ORDER BY id) FROM t") == "1.0{};1.00{};1.0{ };;;6{};2{}"
    assert job.value(f"SELECT string_agg(id::text, ',' ORDER BY id) FROM t WHERE xmin::text = '{made_by}' AND id < 7") == "1,4"
