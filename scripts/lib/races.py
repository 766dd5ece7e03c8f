"""What scripts/bench runs: its data, and who races whom."""

import re
from dataclasses import dataclass, field

from lib.rig import ROOT

KEY = ["orderkey", "linenumber"]
TYPES = {
    "orderkey": "bigint", "partkey": "int", "suppkey": "int", "linenumber": "int", "quantity": "numeric(15,2)",
    "price": "numeric(15,2)", "discount": "numeric(15,2)", "tax": "numeric(15,2)", "returnflag": "char(1)",
    "linestatus": "char(1)", "shipdate": "date", "commitdate": "date", "receiptdate": "date",
    "instruction": "char(25)", "shipmode": "char(10)", "remark": "varchar(44)",
}
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in TYPES.items())
VALUES = [name for name in TYPES if name not in KEY]

# Shaped like TPC-H's lineitem.
ROWS = f"""SELECT setseed(0); CREATE TABLE source ({COLUMNS}); INSERT INTO source SELECT n / 4 + 1, random() * 2e5,
    random() * 1e4, n % 4 + 1, (1 + random() * 49)::int, random() * 1e5, random() / 10, random() / 12, chr(65 + n % 3),
    chr(70 + n % 2), day, day + 30, day + 45, (ARRAY['NONE', 'COLLECT COD', 'TAKE BACK RETURN'])[n % 3 + 1],
    (ARRAY['AIR', 'MAIL', 'SHIP', 'TRUCK'])[n % 4 + 1], substr(repeat(md5(n::text), 2), 1, 10 + (random() * 33)::int)
    FROM (SELECT n, date '1992-01-01' + (random() * 2500)::int AS day FROM generate_series(0, {{rows}} - 1) n) numbers"""


def selected(condition: str = "true", **changes: str) -> str:
    """As people's files have them, without padding."""
    values = {name: f"{name}::text" if kind.startswith("char") else name for name, kind in TYPES.items()} | changes
    return f"(SELECT {', '.join(values.values())} FROM source WHERE {condition})"


TEXT = "(DELIMITER '|')"
# With marks that no JSON has, so that a whole document is one value.
WHOLE = "(FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')"
FIRST_HALF = "orderkey <= {rows} / 8"
BAD_DATE = "orderkey % 25 = 0 AND linenumber = 1"
BAD_QUANTITY = "hashint8(orderkey) % 250 = 0 AND linenumber = 1"

# By name: what COPY writes each from, and how.
FILES = {
    "rows.txt": (selected(), TEXT),
    "rows.csv": (selected(), "(FORMAT csv, FORCE_QUOTE (returnflag, linestatus, instruction, shipmode, remark))"),
    "first.txt": (selected(FIRST_HALF), TEXT),
    "second.txt": (selected(f"NOT {FIRST_HALF}"), TEXT),
    "first.bin": (selected(FIRST_HALF), "(FORMAT binary)"),
    "second.bin": (selected(f"NOT {FIRST_HALF}"), "(FORMAT binary)"),
    "tenth.txt": (selected("orderkey <= {rows} / 40"), TEXT),
    "tenth.json": (f"(SELECT replace(json_agg(r)::text, chr(10), '') FROM {selected('orderkey <= {rows} / 40')} r)", WHOLE),
    "inserts.sql": ("(SELECT format('INSERT INTO t (orderkey, remark) VALUES (%s, %L);', orderkey, remark) FROM source LIMIT 2000)", ""),
    "ten.txt": (selected("orderkey * 4 + linenumber <= 14"), TEXT),
    "bad-dates.txt": (selected(shipdate=f"CASE WHEN {BAD_DATE} THEN '1995-02-31' ELSE shipdate::text END"), TEXT),
    "good-dates.txt": (selected(f"NOT ({BAD_DATE})"), TEXT),
    "bad-quantities.txt": (selected(quantity=f"CASE WHEN {BAD_QUANTITY} THEN 0 ELSE quantity END"), TEXT),
    "good-quantities.txt": (selected(f"NOT ({BAD_QUANTITY})"), TEXT),
    "spelt.txt": (selected(shipdate="to_char(shipdate, 'DD/MM/YYYY')", remark="' ' || remark"), TEXT),
    "keyed.txt": (selected(remark="md5(orderkey || '-' || linenumber)"), TEXT),
    "changes.txt": (selected("linenumber = 1", instruction="'CHANGED'"), TEXT),
    "some-changes.txt": (selected("linenumber = 1", instruction="CASE WHEN partkey % 3 = 0 THEN 'CHANGED' ELSE instruction::text END"), TEXT),
}


@dataclass(frozen=True)
class Contender:
    name: str
    commands: tuple[str, ...]  # For the shell, all at once.
    script: str = ""  # Of job.tpt.
    before: str = ""  # SQL, after the race's own.
    exit_code: int = 0


@dataclass(frozen=True)
class Race:
    name: str
    contenders: list[Contender]  # The first is the measure of the others.
    before: str = f"CREATE TABLE t ({COLUMNS})"
    result: str = f"SELECT count(*), sum(hashtext(ROW({', '.join(TYPES)})::text)) FROM t"  # Empty if they may differ.
    others: list[tuple[str, str]] = field(default_factory=list)  # Further pairs to compare.


def copy(name: str, *files: str, options: str = TEXT) -> Contender:
    return Contender(name, tuple(f'psql -Xqc "\\copy t FROM {file} {options}"' for file in files))


def reader(file: str, schema: str = "") -> str:
    return f"SELECT * FROM OPERATOR ($FILE_READER{schema} ATTR (FileName = '{file}', Format = 'Delimited'))"


def job(name: str, body: str, options: str = "", before: str = "", exit_code: int = 0) -> Contender:
    return Contender(name, (f"tbuild -f job.tpt {options}",), f"DEFINE JOB bench ({body};);", before, exit_code)


def load(name: str, file: str = "rows.txt", options: str = "", before: str = "", exit_code: int = 0) -> Contender:
    return job(name, f"APPLY $INSERT 't' TO OPERATOR ($LOAD) {reader(file)}", options, before, exit_code)


def upsert(name: str, operator: str, file: str = "changes.txt") -> Contender:
    return job(name, f"""APPLY ('UPDATE t SET {', '.join(f'{column} = :{column}' for column in VALUES)}
        WHERE orderkey = :orderkey AND linenumber = :linenumber;', 'INSERT INTO t VALUES (:{', :'.join(TYPES)});')
        INSERT FOR MISSING UPDATE ROWS TO OPERATOR ({operator}) {reader(file)}""")


def upsert_by_hand(file: str) -> Contender:
    return Contender("temporary table and ON CONFLICT", (
        f"""psql -Xq1 -c "CREATE TEMP TABLE s (LIKE t)" -c "\\copy s FROM {file} {TEXT}" -c "INSERT INTO t TABLE s
        ON CONFLICT ({', '.join(KEY)}) DO UPDATE SET {', '.join(f'{column} = excluded.{column}' for column in VALUES)}" """,))


def ddl(name: str, statement: str, options: str = "", before: str = "") -> Contender:
    quoted = statement.replace("'", "''")
    return job(name, f"APPLY '{quoted}' TO OPERATOR ($DDL)", options, before)


def bteq(name: str, script: str) -> Contender:
    return Contender(name, ("bteq < job.tpt",), script)


def in_both_dialects(statement: str) -> list[Contender]:
    return [ddl("PostgreSQL's dialect", statement, POSTGRES), ddl("Convoy", statement)]


def duckdb(statement: str) -> str:
    return f"""{ROOT}/build/frames/bin/python -c "import duckdb; duckdb.sql(\\"SET enable_progress_bar = false; {statement}\\")" """


TO_PARQUET = duckdb(f"CREATE TABLE t ({COLUMNS}); COPY t FROM 'rows.txt' (DELIMITER '|', HEADER false); COPY t TO 'rows.parquet'")
POSTGRES = "-u \"SQLDialect = 'PostgreSQL'\""
PSQL = copy("psql \\copy", "rows.txt")
CONVOY = load("Convoy")
PGLOADER = Contender("pgloader", (
    f"""pgloader --quiet --root-dir "$PWD/pgloader" --type copy --field {','.join(TYPES)} --with "delimiter '|'" """
    """tenth.txt "postgresql://$PGUSER@$PGHOST:$PGPORT/$PGDATABASE?tablename=t" """,))
HALF_FULL = f"CREATE TABLE t AS SELECT * FROM source WHERE {FIRST_HALF}; ALTER TABLE t ADD PRIMARY KEY ({', '.join(KEY)}); ANALYZE t"
COMPUTED = {"shipdate": ":shipdate (DATE, FORMAT ''DD/MM/YYYY'')", "remark": "TRIM(:remark)"}
# The same in either dialect.
FORMULAS = {"quantity": "quantity * 2 + 1", "price": "ROUND(price * (1 - discount), 2)", "remark": "UPPER(remark)",
            "instruction": "CASE WHEN shipmode LIKE 'A%' THEN 'BY AIR' WHEN quantity > 25 THEN 'BULK' ELSE instruction END",
            "receiptdate": "CAST(receiptdate AS DATE) + 7"}
FORMULA_LIST = ", ".join(FORMULAS.get(name, name) for name in TYPES)
FORMULA_VALUES = re.sub(rf"\b({'|'.join(TYPES)})\b", r":\1", FORMULA_LIST).replace("'", "''")
EXPORT = "SELECT * FROM OPERATOR ($EXPORT ATTR (SelectStmt = 'SELECT * FROM source'))"
WITH_EXTRAS = f"CREATE TABLE t ({COLUMNS}, origin char(3), loaded timestamp)"

# Ten sales for each customer. No two names differ only in case, so both dialects give one result.
SALES = """CREATE TABLE IF NOT EXISTS customers AS SELECT ('Name ' || left(md5(n::text), 16))::varchar(30) AS customer, n % 50 AS region
    FROM generate_series(0, {rows} / 10) n;
    CREATE TABLE IF NOT EXISTS sales AS SELECT ('Name ' || left(md5((n % ({rows} / 10 + 1))::text), 16))::varchar(30) AS customer, n % 100 AS amount
    FROM generate_series(1, {rows}) n;
    ANALYZE customers, sales; CREATE TABLE t (groups bigint, total bigint)"""
SET_TABLE = "CREATE TABLE t AS TABLE source; ALTER TABLE t ADD CONSTRAINT convoy_set CHECK (true); ANALYZE t"
NEW_ROW = "0, 1, 1, 1, 1, 1, 0, 0, 'A', 'F', DATE '1995-01-01', DATE '1995-01-31', DATE '1995-02-15', 'NONE', 'AIR', 'new'"

RACES = [
    Race("Plain load", [
        PSQL, copy("two psql on halves", "first.txt", "second.txt"), CONVOY,
        load("Convoy -z 1", options="-z 1"), Contender("convoy load", ("convoy load rows.csv t",)),
        copy("the limit", "first.bin", "second.bin", options="(FORMAT binary)"),
    ], others=[("Convoy", "two psql on halves"), ("Convoy", "the limit")]),
    Race("Plain load of a tenth", [copy("psql \\copy", "tenth.txt"), PGLOADER, load("Convoy", "tenth.txt")]),
    Race("A JSON array", [
        Contender("psql and json_populate_recordset", (
            f"""psql -Xq1 -c "CREATE TEMP TABLE s (d json)" -c "\\copy s FROM tenth.json {WHOLE}" """
            '-c "INSERT INTO t SELECT r.* FROM s, json_populate_recordset(NULL::t, d) r"',)),
        Contender("convoy load", ("convoy load tenth.json t",))]),
    Race("Parquet load", [
        Contender("DuckDB | psql", (duckdb("COPY (FROM 'rows.parquet') TO '/dev/stdout' (FORMAT csv, HEADER false)")
                                    + '| psql -Xqc "COPY t FROM STDIN (FORMAT csv)"',)),
        Contender("Convoy", ("convoy load rows.parquet t",)), Contender("convoy load of CSV", ("convoy load rows.csv t",)),
        job("a script", "APPLY $INSERT 't' TO OPERATOR ($LOAD) " + reader("rows.parquet").replace("Delimited", "Parquet")),
        load("a script of text"),
    ], others=[("Convoy", "convoy load of CSV"), ("a script", "a script of text")]),
    Race("Parquet export", [
        Contender("convoy export of CSV", ("convoy export source out.csv",)), Contender("Convoy", ("convoy export source out.parquet",)),
    ], result=""),
    Race("Two indexes", [PSQL, CONVOY],
         f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY ({', '.join(KEY)})); CREATE INDEX ON t (partkey)"),
    Race("1% bad rows", [copy("psql on the clean rows", "good-dates.txt"), load("Convoy", "bad-dates.txt", exit_code=4)]),
    Race("Upsert", [upsert_by_hand("changes.txt"), upsert("Convoy", "$UPDATE"), upsert("Convoy's Stream", "$STREAM")], HALF_FULL),
    Race("Upsert, a third changed", [upsert_by_hand("some-changes.txt"), upsert("Convoy", "$UPDATE", "some-changes.txt")], HALF_FULL),
    Race("Export", [
        Contender("psql \\copy", (f'psql -Xqc "\\copy source TO out.txt {TEXT}"',)),
        job("Convoy", f"APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = 'out.txt', Format = 'Delimited')) {EXPORT}"),
    ], result="out.txt"),
    Race("Table to table", [
        Contender("psql | psql", ('psql -Xqc "COPY source TO STDOUT" | psql -Xqc "COPY t FROM STDIN"',)),
        job("Convoy", f"APPLY $INSERT 't' TO OPERATOR ($LOAD) {EXPORT}"),
    ]),
    Race("Primary index", [
        load("a plain table"), load("Convoy", before="ALTER TABLE t ADD CONSTRAINT convoy_primary_index CHECK (true)"),
    ]),
    Race("Constants, TRIM and FORMAT", [
        job("plain fields and defaults", f"""DEFINE SCHEMA s FROM TABLE 'source';
            APPLY 'INS t ({', '.join(TYPES)}) VALUES (:{', :'.join(TYPES)})' TO OPERATOR ($LOAD) {reader('rows.txt', '(s)')}""",
            before="ALTER TABLE t ALTER origin SET DEFAULT 'web', ALTER loaded SET DEFAULT '2024-01-01'"),
        job("Convoy", f"""DEFINE SCHEMA s FROM TABLE 'source';
            APPLY 'INS t ({', '.join(COMPUTED.get(name, f':{name}') for name in TYPES)}, ''web'', CURRENT_TIMESTAMP)'
            TO OPERATOR ($LOAD) {reader('spelt.txt', '(s)')}"""),
    ], WITH_EXTRAS),
    Race("Arithmetic, CASE and UPPER", [
        Contender("temporary table and INSERT", (f"""psql -Xq1 -c "CREATE TEMP TABLE s (LIKE t)" -c "\\copy s FROM rows.txt {TEXT}" """
                                                 f'-c "INSERT INTO t SELECT {FORMULA_LIST} FROM s"',)),
        job("Convoy", f"""DEFINE SCHEMA s FROM TABLE 'source';
            APPLY 'INS t ({FORMULA_VALUES})' TO OPERATOR ($LOAD) {reader('rows.txt', '(s)')}"""),
    ]),
    Race("0.1% refused by a CHECK", [
        load("a clean load", "good-quantities.txt"), load("Convoy", "bad-quantities.txt", exit_code=4),
    ], f"CREATE TABLE t ({COLUMNS}, CHECK (quantity > 0))"),
    Race("Case-blind join", in_both_dialects(
        "INSERT INTO t SELECT COUNT(*), SUM(amount + region) FROM sales JOIN customers ON sales.customer = customers.customer"),
        SALES, "TABLE t"),
    Race("Case-blind GROUP BY", in_both_dialects(
        "INSERT INTO t SELECT COUNT(*), MAX(total) FROM (SELECT customer, SUM(amount) AS total FROM sales GROUP BY customer) AS totals"),
        SALES, "TABLE t"),
    Race("Case-blind key", [
        load("a plain key", "keyed.txt", before="CREATE UNIQUE INDEX ON t (remark)"),
        load("Convoy", "keyed.txt", before='CREATE UNIQUE INDEX ON t ((upper(rtrim(remark)) COLLATE "C"))'),
    ], f"CREATE TABLE t ({COLUMNS}); ALTER TABLE t ALTER remark SET NOT NULL"),
    Race("One INSERT into a SET table", [
        ddl("one scan", f"INSERT INTO t SELECT {NEW_ROW} WHERE NOT EXISTS (SELECT 1 FROM t WHERE orderkey = 0)", POSTGRES,
            "ALTER TABLE t DROP CONSTRAINT convoy_set"),
        ddl("Convoy", f"INSERT INTO t VALUES ({NEW_ROW})"),
        ddl("Convoy with an index", f"INSERT INTO t VALUES ({NEW_ROW})", before="CREATE INDEX ON t (orderkey)"),
        ddl("no scan", f"INSERT INTO t VALUES ({NEW_ROW})", before="ALTER TABLE t DROP CONSTRAINT convoy_set"),
    ], SET_TABLE, others=[("Convoy with an index", "no scan")]),
    Race("BTEQ, 2,000 INSERTs", [Contender("psql", ("psql -Xqf inserts.sql",)), Contender("Convoy", ("bteq < inserts.sql",))]),
    Race("BTEQ import", [PSQL, bteq("Convoy", f""".IMPORT VARTEXT '|' FILE = rows.txt\n.REPEAT *
        USING ({', '.join(f'{name} VARCHAR(50)' for name in TYPES)}) INSERT INTO t VALUES (:{', :'.join(TYPES)});\n""")]),
    Race("BTEQ report", [
        Contender("psql, aligned", ('psql -Xq -v FETCH_COUNT=10000 -o out.txt -c "TABLE source"',)),
        bteq("Convoy", ".SET WIDTH 400\n.EXPORT REPORT FILE = out.txt\nSELECT * FROM source;\n"),
    ], result=""),
    Race("Fewer rows", [CONVOY, load("a tenth of them", "tenth.txt"), load("ten rows", "ten.txt")], result=""),
]
