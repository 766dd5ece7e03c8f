"""convoy load: what it makes of files as people save them."""

import gzip
import zipfile

import pytest

TABLE = "CREATE TABLE t (id int, name text, joined date, amount numeric(9,2))"
ROWS = ["(1,Zoë,2024-03-15,1234.50)", '(2,"Ray, Bob",2024-11-02,-7.25)']
SAVED = {
    "clean": 'id,name,joined,amount\n1,Zoë,2024-03-15,1234.5\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "german": "\ufeffID;Name ;JOINED;Amount\r\n1;Zoë;15.03.2024;1.234,50\r\n2;Ray, Bob;02.11.2024;-7,25\r\n;;;\r\n",
    "french": "id;name;joined;amount\n1;Zoë;15/03/2024;1\u202f234,5\n2;Ray, Bob;02/11/2024;\u22127,25\n",
    "swiss": "id|name|joined|amount\n1|Zoë|2024.03.15|1'234.50\n2|Ray, Bob|2024.11.02|7.25-\n",
    "american": 'amount\tjoined\tname\tid\n"1,234.50"\t3/15/2024\tZoë\t1\n\n(7.25)\t11/2/2024\tRay, Bob\t2\n',
    "titled": 'Members, March\n# by hand\n\nid,name,joined,amount\n1,Zoë,"March 15th, 2024",1.2345E3\n2,"Ray, Bob",2-Nov-2024,-7.25\n',
    "grouped": 'Person,,Fees,\nid,name,joined,amount\n1,Zoë,2024-03-15,1234.5\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "told": "sep=;\nid;name;joined;amount;\n1;Zoë;2024/03/15;1234.5;\n2;Ray, Bob;2024/11/02;-7.25;\n",
    "rows end in a separator": 'id,name,joined,amount\n1,Zoë,2024-03-15,1234.5,\n2,"Ray, Bob",2024-11-02,-7.25,\n',
    "header ends in a separator": 'id,name,joined,amount,\n1,Zoë,2024-03-15,1234.5\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "spaced": 'id, name, joined, amount\r1, Zoë, 2024-03-15, 1234.5\r2,"Ray, Bob", 2024-11-02, -7.25\r',
    "aligned": " id | name     | joined     | amount\n  1 | Zoë      | 2024-03-15 | 1234.5\n  2 | Ray, Bob | 2024-11-02 | -7.25\n",
    "joined files": 'id,name,joined,amount\n1,Zoë,2024-03-15,1234.5\nid,name,joined,amount\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "joined, from Excel": '\ufeffid,name,joined,amount\n1,Zoë,2024-03-15,1234.5\n\ufeffid,name,joined,amount\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "underlined": 'id,name,joined,amount\n--,----,------,------\n1,Zoë,2024-03-15,1234.5\n2,"Ray, Bob",2024-11-02,-7.25\n',
    "all quoted": '"id","name","joined","amount"\n"1","Zoë","2024-03-15","1234.5"\n"","","",""\n"2","Ray, Bob","2024-11-02","-7.25"\n',
    "long preamble": "Account;1\nFrom;2024-01-01\nTo;2024-12-31\nSum;9\n\nid;name;joined;amount\n1;Zoë;15.03.2024;1234,5\n2;Ray, Bob;02.11.2024;-7,25\n",
    "fenced": '```csv\nid,name,joined,amount\n1,Zoë,2024-03-15,1234.5\n2,"Ray, Bob",2024-11-02,-7.25\n```\n',
    "json": '// members\n{"ID": 1, "name": "Zo\\u00eb", "joined": "15 Mar 2024", "amount": 1.2345e3}\r\n \n'
            '{"amount": -7.25, "joined": "2024-11-02", "name": "Ray, Bob", "ID": 2}',
}


def load(job, content, *options, code=0, table="t"):
    job.write("in.csv", content)
    return job.convoy("load", "in.csv", table, *options, code=code)


def types_of(job, table="t"):
    return dict(job.sql(f"""SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
        WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"""))


def test_every_way_of_saving_gives_the_same_rows_and_the_same_table(job):
    for way, content in SAVED.items():
        job.sql(f"DROP TABLE IF EXISTS t, made; {TABLE}")
        load(job, content)
        assert job.texts("TABLE t ORDER BY id") == ROWS, way
        load(job, content, "--create", table="made")
        assert job.texts("SELECT id, name, joined, amount::numeric(9,2) FROM made ORDER BY id") == ROWS, way
        assert types_of(job, "made") == {"id": "bigint", "name": "text", "joined": "date", "amount": "numeric"}, way


def test_without_a_header_fields_go_by_position(job):
    job.sql(TABLE)
    for content in ['1,Zoë,20240315,1234.5\n2,"Ray, Bob",20241102,-7.25', "Members\n\n1;Zoë;15032024;1234,5;\n2;Ray, Bob;02112024;-7,25;\n"]:
        load(job, content, "--mode", "replace").says("no header")
        assert job.texts("TABLE t ORDER BY id") == ROWS
    load(job, "1,a\n", code=8).says("2 fields in a row", "--columns")
    load(job, "x,3,name\n", "--columns", "-,id,name", "--mode", "replace")
    assert job.texts("TABLE t") == ["(3,name,,)"]


@pytest.mark.parametrize("content, option, value, row", [
    ("id,joined\n1,03/04/2024\n", "--date-format", "MM/DD/YYYY", "(1,,2024-03-04,)"),
    ("id,joined\n1,15/04/24\n", "--date-format", "DD/MM/YY", "(1,,2024-04-15,)"),
    ("id,joined\n1,45366\n", "--date-format", "serial", "(1,,2024-03-15,)"),
    ('id,amount\n1,"1,234"\n', "--decimal-mark", ".", "(1,,,1234.00)"),
    ("id;amount\n1;1.234\n", "--decimal-mark", ",", "(1,,,1234.00)"),
    ("id,name\n1.000,a\n", "--decimal-mark", ",", "(1000,a,,)"),
    ("nr,who,day,sum\n1,a,2024-01-02,3\n", "--header", "yes", "(1,a,2024-01-02,3.00)"),
    ("7,x\nid,name\n1,a\n", "--skip", "1", "(1,a,,)"),
    (b"id,name\n1,Zo\xeb\n", "--encoding", "windows-1252", "(1,Zoë,,)"),
    ("id,name\n1,Zoë\n".encode("utf-16-le"), "--encoding", "UTF-16LE", "(1,Zoë,,)"),
])
def test_what_a_file_leaves_open_is_asked(job, content, option, value, row):
    job.sql(TABLE)
    load(job, content, code=8).says(f"{option} {value}")
    assert job.tables() == {"t"} and not job.sql("TABLE t")
    load(job, content, option, value)
    assert job.texts("TABLE t") == [row]


def test_each_column_is_decided_by_all_of_its_own_values(job):
    job.sql("CREATE TABLE t (a date, b date, n numeric)")
    early, late = "01/02/2024\t01/02/2024\t1.500\n" * 300_000, "13/02/2024\t02/13/2024\t7,5\n" * 30_000
    load(job, "a\tb\tn\n" + early + late).says("column a: read as DD/MM/YYYY", "column b: read as MM/DD/YYYY")
    assert job.texts("SELECT DISTINCT * FROM t ORDER BY 1") == ["(2024-02-01,2024-01-02,1500)", "(2024-02-13,2024-02-13,7.5)"]
    load(job, "a,b\n13.02.2024,01/02/2024\n", code=8).says("column b", "--date-format b=DD/MM/YYYY")
    load(job, "a\n13/02/2024\n02/13/2024\n01/02/2024\n", code=8).says("in.csv:2", "in.csv:3")
    load(job, "n;a\n" + "1,5;\n" * 30 + "1.5;\n", code=4).says('in.csv:32: field n: "1.5" is not written like')
    load(job, b"a,n\n" + b"2024-01-01,1\n" * 400_000 + b"2024-01-01,\xff\n", code=8).says("in.csv:400002", "--encoding")


def test_several_files_each_have_their_own_layout(job):
    job.sql(TABLE)
    job.write("d1[x].csv.gz", gzip.compress(b"id,joined\n1,13/02/2024\n"))
    job.write("d2.csv", "id,joined\n2,02/14/2024\n")
    job.write("d3.csv", "")
    with zipfile.ZipFile(job.folder / "d4.zip", "w") as compressed:
        compressed.writestr("x", "Joined;extra;ID\n2024-05-06;x;3\n")
    job.convoy("load", "d*", "t", "--ignore", "extra").says('no such column to fill: "extra"', "left to their defaults: name, amount")
    assert job.texts("SELECT id, joined FROM t") == ["(1,2024-02-13)", "(2,2024-02-14)", "(3,2024-05-06)"]
    job.write("e.csv", "id,joined\n4,02/03/2024\n")
    job.convoy("load", "d1[x].csv.gz", "e.csv", "t", code=8).says("e.csv:2", "Another file has DD/MM/YYYY", "load it separately")
    job.write("e.csv", "id\n4\n")
    job.convoy("load", "d1[x].csv.gz", "e.csv", "t", code=8).says("load them separately")
    job.convoy("load", "d*", "./d2.csv", "t", code=8).says("named twice")
    assert job.value("SELECT count(*) FROM t") == 3


def test_names_match_whatever_their_case_and_spacing(job):
    job.sql('''CREATE TABLE "Odd ""T'" ("Zip Code" text, "größe" int, first_name text, "select" int DEFAULT 7, price int,
               twice int GENERATED ALWAYS AS (price * 2) STORED)''')
    table = '"Odd ""T\'"'
    load(job, "zip_code,GRO\u0308SSE,FirstName,Price %,Price,twice\n00501,2,O'Neil,9,4,0\n", "--ignore", "Price %", table=table).says('"Price %", "twice"')
    assert job.texts(f"TABLE {table}") == ["(00501,2,O'Neil,7,4,8)"]
    load(job, "price,PRICE\n1,2\n", table=table, code=8).says("may mean the column price")


def test_new_columns_hold_every_value_exactly(job):
    columns = {
        "Zip Code": ("text", "00501", "12345"), "big": ("numeric", "9223372036854775808", "1"),
        "n": ("bigint", "-9223372036854775808", ""), "fine": ("numeric", "0.12345678901234567890123", "1.5E-3"),
        "phone": ("text", "+4712345678", "12"), "code": ("text", "12E3", "77"), "ip": ("text", "192.168.100.200", "172.100.100.101"),
        "at": ("timestamp without time zone", "2024-01-02 03:04:05.123456", "2024-01-02"),
        "nanos": ("text", "2024-01-02 03:04:05.123456789", ""), "some zones": ("text", "2024-01-02T03:04:05Z", "2024-01-02T03:04:05"),
        "zoned": ("timestamp with time zone", "2024-01-02T03:04:05Z", "2024-01-02 03:04:05+05:30"),
        "no day": ("text", "2024-02-28", "2024-02-30"), "ok": ("boolean", "TRUE", "false"), "sex": ("text", "f", "f"),
        "mixed": ("text", "1.5", '"1,5"'), "xmin": ("time without time zone", "10:00:00", ""), "2024": ("text", "", ""),
        "N": ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", ""), "x" * 70: ("text", "1.2.10", "1.2.11"),
    }
    rows = [columns, *([entry[i] for entry in columns.values()] for i in (1, 2))]
    load(job, "".join(",".join(row) + "\n" for row in rows), "--create", "--header", "yes").says('no_day: text, because of "2024-02-30"')
    made = types_of(job)
    assert list(made.values()) == [entry[0] for entry in columns.values()]
    assert [list(made)[i] for i in (0, 15, 16, 17, 18)] == ["zip_code", "xmin_2", "_2024", "n_1a0389", "x" * 63]
    assert job.texts("SELECT zip_code, big, fine FROM t LIMIT 1") == ["(00501,9223372036854775808,0.12345678901234567890123)"]


def test_options_of_a_new_table_and_a_failed_load_leaves_none(job):
    load(job, "id,day\n1,45366\n1,45367\n", "--create", "--key", "id", "--max-errors", "0", code=12).says("dropped again", "--date-format day=serial")
    load(job, "id\n1\n", "--create", "--type", "id=int); DROP TABLE x; --", code=8)
    assert not job.tables()
    load(job, "id,day,v\n1,45366,n/a\n2,45367,1.5\n", "--create", "--type", "day=date", "--type", "id=varchar(3)",
         "--date-format", "serial", "--null", "n/a")
    assert types_of(job) == {"id": "character varying(3)", "day": "date", "v": "numeric"}
    assert job.texts("TABLE t") == ["(1,2024-03-15,)", "(2,2024-03-16,1.5)"]


@pytest.mark.parametrize("content, rows", [
    ("name,city\nAnn,Oslo\n", {"name": "Ann", "city": "Oslo"}),
    ("Ann,Oslo\nBo,Oslo\n", {"column1": "Ann", "column2": "Oslo"}),
    ("1,a\n2,b\n", {"column1": 1, "column2": "a"}),
    ("country,2019,2020\nNO,1,2\n", {"country": "NO", "_2019": 1, "_2020": 2}),
    (",v\n0,5\n1,6\n", {"column1": 0, "v": 5}),
    ("id,name,,\n1,Ann,a,b\n2,Bo,c,d\n", {"id": 1, "name": "Ann", "column3": "a", "column4": "b"}),
    ("who,n,n\nAnn,absent,n/a\nBo,6,1\nCy,7,2\n", {"who": "Ann", "n": "absent", "n_2": "n/a"}),
    (",n\nAnn,absent\nBo,6\nCy,7\n", {"column1": "Ann", "n": "absent"}),
    (",0,1\n0,1.5,2.5\n1,4.5,5.5\n", {"column1": 0, "_0": 1.5, "_1": 2.5}),
    ("Report\n\namount\n5\n6\n", {"amount": 5}),
    ("id,a,b,c\n1, x, y, z\n2, p, q, r\n", {"id": 1, "a": " x", "b": " y", "c": " z"}),
    ('a,b\n"",""\nx,y\n', {"a": "", "b": ""}),
    ("amount\n1,5\n2,25\n", {"amount": 1.5}),
    ("name\nAnn\nRay, Bob\nCy\n", {"name": "Ann"}),
    ("a;1,5\nb;2,5\n", {"column1": "a", "column2": 1.5}),
    ('id,v\n1,"a \\"b\\" c"\n', {"id": 1, "v": 'a "b" c'}),
    ("id,v\n1,  a \n2, b\n", {"id": 1, "v": "  a "}),
])
def test_the_first_row_of_a_new_table(job, content, rows):
    load(job, content, "--create")
    assert job.value("SELECT to_jsonb(t) FROM t LIMIT 1") == rows


def test_a_damaged_record_costs_itself_alone(job):
    job.sql("CREATE TABLE t (id int, v text)")
    for rest in ["", '6,"x,y"\n']:
        job.sql("DROP TABLE IF EXISTS t_et")
        load(job, 'id,v\n1,"open\n2,b\n3\n4,5" pipe\n5,e\n' + rest, "--mode", "replace", "--max-errors", "2", code=4)
        assert job.sql("SELECT sourceline, convert_from(dataparcel, 'UTF8') FROM t_et ORDER BY 1") == [(2, '1,"open'), (4, "3")]
        assert job.value("SELECT string_agg(v, '/' ORDER BY id) FROM t") == 'b/5" pipe/e' + ("/x,y" if rest else "")
    load(job, 'id,v\n1,"two\n2,lines"\n3,"open\n4,d\n', code=12).says("in.csv:4", "never closed")


def test_totals_and_units_are_kept_as_rejects(job):
    content = "item,kg\n,(kg)\na,1\nb,2\n,\nTotal,3\n"
    load(job, content, "--create", code=4).says("1 blank row")
    assert job.texts("TABLE t") == ["(a,1)", "(b,2)"] and job.texts("SELECT sourceline FROM t_et") == ["(2)", "(6)"]
    load(job, content, "--create", "--keep-all-rows", table="u")
    assert job.value("SELECT count(*) FROM u") == 5


def test_json_values_keep_their_digits_and_their_nesting(job):
    job.sql("CREATE TABLE t (n numeric, s text, j jsonb, tags text[], grid int[], b bool)")
    good = r'{"n": 123456789012345678901234567890.10, "s": {"a": [1, 2.50]}, "j": "x", "tags": ["a,\"b", null], "grid": [[1], [2]], "b": true}'
    bad = ['{"n": 1,}', '{"n": 1} {"n": 2}', '{"n": 1, "n": 2}', r'{"s": "a\u0000"}', '{"s": [1 2]}', "[1]", '{"n": 1x}', r'{"s": "\ud800"}']
    load(job, "\n".join([good, *bad, '{"s": "", "j": null, "other": 1}']), "--max-errors", "8", code=4).says('"other"')
    assert job.sql("SELECT n::text, s, j, tags, grid, b FROM t") == [
        ("123456789012345678901234567890.10", '{"a": [1, 2.50]}', "x", ['a,"b', None], [[1], [2]], True), (None, "", None, None, None, None)]
    assert [row[0] for row in job.sql("SELECT convert_from(dataparcel, 'UTF8') FROM t_et ORDER BY sourceline")] == bad
    load(job, '{"a": 1, "z": "007"}\n{"a": [1], "z": "8", "late": 1.5}\n', "--create", table="u")
    assert types_of(job, "u") == {"a": "jsonb", "z": "text", "late": "numeric"}


def test_data_is_not_taken_for_a_header_nor_a_header_for_data(job):
    job.sql("CREATE TABLE t (genre text, country text); CREATE TABLE u (name text, n int, price numeric, note text)")
    load(job, "Country,USA\nPop,Sweden\n", code=8).says("names only one column")
    load(job, "Kind,Mail\na,a@b.c\nb,d@e.f\n", code=8).says("--header yes")
    load(job, "Report,May\nKind,Land\n", "--skip", "2", "--header", "no")
    assert not job.sql("TABLE t")
    load(job, "Jazz,Chile\nPop,Sweden\n").says("if the first row is a header")
    load(job, "Ann,5,,\n,,,\nBo,1,2.5,x\n", table="u")
    assert job.texts("TABLE u") == ["(Ann,5,,)", "(Bo,1,2.5,x)"]
    load(job, "Ann,NULL,NULL\nBo,3,20240102\nCy,4,20240103\n", "--create", "--null", "NULL", "--date-format", "column3=YYYYMMDD", table="2024-v")
    assert job.texts('TABLE "2024-v"') == ["(Ann,,)", "(Bo,3,2024-01-02)", "(Cy,4,2024-01-03)"]


@pytest.mark.parametrize("top", ["Bergen,2024", "Bergen,2020,2019", "Bergen,2024-01-31", "Store,1,2,3,4", "0,1,2"])
def test_a_header_of_values_is_asked_about(job, top):
    width = top.count(",")
    rows = [("7" if top[0] == "0" else "Oslo") + ",5" * width, ("9" if top[0] == "0" else "Rome") + ",8" * width]
    content = "\n".join([top, *rows, ""])
    job.sql(f"CREATE TABLE t (name text{''.join(f', c{i} numeric' for i in range(width))})")
    load(job, content, code=8).says("may be a header or data", "--skip 1", "--header no")
    load(job, content, "--create", table="u", code=8).says("may be a header or data", "--header yes")
    load(job, content, "--skip", "1")
    load(job, content, "--create", "--header", "yes", table="u")
    assert job.texts("TABLE t") == job.texts("TABLE u") == [f"({row})" for row in rows]


def test_years_and_counts_are_data_where_the_rows_below_are_alike(job):
    for rows in [["Ann,2019,2020", "Bo,2001,2015"], ["2001,Ann", "17,Bo"], ["1,2,3", "2,5,9"], ["0,1,2", "3,4,5"], ["Ann,2024-01-31", "Bo,2024-02-29"]]:
        job.sql("DROP TABLE IF EXISTS t")
        load(job, "\n".join(rows), "--create")
        load(job, "\n".join(rows))
        assert job.texts("TABLE t") == [f"({row})" for row in rows * 2]
    load(job, "Shirts,Sold,\nSize,2019,2020\nS,5,6\n", "--create", table="u")
    load(job, "Size,36,38\nM,1,2\n", table="u", code=8).says("may be a header or data")
    load(job, "Kind,2017,2018\nM,1,2\n", table="u", code=8).says("may be a header or data")
    assert job.texts("TABLE u") == ["(S,5,6)"]


def test_files_of_one_load_are_read_alike(job):
    job.sql("CREATE TABLE t (id int, n numeric)")
    for first, second, arguments, code in [("n,id\n5,1\n", "6,2\n", ["t"], 8), ("a,a,b\n1,2,3\n", "b,a,a\n3,4,5\n", ["u", "--create"], 8),
                                           ('Title\n\nid,n\n1,"7,25"\n', "id,n\n2,1.234\n", ["t"], 0)]:
        job.write("a.csv", first)
        job.write("b.csv", second)
        job.convoy("load", "a.csv", "b.csv", *arguments, code=code)
    assert job.texts("TABLE t") == ["(1,7.25)", "(2,1.234)"]
