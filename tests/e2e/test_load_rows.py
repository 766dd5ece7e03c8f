"""convoy load: no row is dropped, and no column shifts or merges, on a guess."""

import gzip
import json

import pytest
from test_load_files import load, types_of


@pytest.mark.parametrize("content, names, rows", [
    ("Ann,NA,NULL\nBo,5,6\nCy,8,9\n", "column1 column2 column3", ["(Ann,NA,NULL)", "(Bo,5,6)", "(Cy,8,9)"]),
    ("name,score,\nAnn,NA,moved\nBo,5,\nCy,8,late\n", "name score column3", ["(Ann,NA,moved)", "(Bo,5,)", "(Cy,8,late)"]),
    ("# units: ppm, monthly, dry\nyear,month,value\n2020,1,4.5\n", "year month value", ["(2020,1,4.5)"]),
    ("# made by hand\n# year,month\n2020,1\n", "year month", ["(2020,1)"]),
    ("# x y\n1.0 2.5\n2.0 5.0\n", "x y", ["(1.0,2.5)", "(2.0,5.0)"]),
    ("# by hand, in May, twice\n1,2\n# paused, once\n3,4\n", "column1 column2", ["(1,2)", "(3,4)"]),
    ("Pb,<0.5\nCu,3.1\nZn,4.4\n", "column1 column2", ["(Pb,<0.5)", "(Cu,3.1)", "(Zn,4.4)"]),
    ("year mon day temp\n2024 01 02 5.0\n2024 01 03 6.1\n", "year mon day temp", ["(2024,01,02,5.0)", "(2024,01,03,6.1)"]),
    ("Konto:;DE1;\nSaldo:;1,50 EUR;\n\nTag;Text;Ort;Betrag;\n22.01.2024;a;b;-1,50;\n23.01.2024;c;d;2,50;\n", "tag text ort betrag", ["(2024-01-22,a,b,-1.50)", "(2024-01-23,c,d,2.50)"]),
    ("Item,,Sum\nIn,,5\nOut,,1\nEnd,,4\n\nDay,Text,Amount,Rest\n01/15/2024,a,5,5\n01/16/2024,b,-1,4\n", "day text amount rest", ["(2024-01-15,a,5,5)", "(2024-01-16,b,-1,4)"]),
    ("+----+------+\n| id | name |\n+----+------+\n|  1 | Al   |\n|  2 | Bo L |\n+----+------+\n", "id name", ["(1,Al)", '(2,"Bo L")']),
    ("firm,rank,rev\nShell,1,10\nBP,2,20\nTotal,3,55\n", "firm rank rev", ["(Shell,1,10)", "(BP,2,20)", "(Total,3,55)"]),
    ('"name","age"\n"3","Ann",31\n"7","Bo",44\n', "column1 name age", ["(3,Ann,31)", "(7,Bo,44)"]),
    ("Land,2019,2020,2021\nNO,1.5,2.5,3.5\n", "land _2019 _2020 _2021", ["(NO,1.5,2.5,3.5)"]),
    ("Gebiet,2001,2020\nNord,1.5,2.5\nSüd,3.5,4.5\n", "gebiet _2001 _2020", ["(Nord,1.5,2.5)", "(Süd,3.5,4.5)"]),
    ("1998, 9.5\n1999, 7.25\n", "column1 column2", ["(1998,9.5)", "(1999,7.25)"]),
    (",1,2\n1,50,2\n2,3,44\n", "column1 _1 _2", ["(1,50,2)", "(2,3,44)"]),
    ("Kommune,2020-03-03,2020-03-04\nBergen,0,1\n", "kommune _2020_03_03 _2020_03_04", ["(Bergen,0,1)"]),
    ("Fylke,1990,2000,2005\nOslo,1,2,3\n", "fylke _1990 _2000 _2005", ["(Oslo,1,2,3)"]),
    ("Город,Округ\nТверь,Центр\n", "город округ", ["(Тверь,Центр)"]),
    ("/m/01,Tortoise\n/m/02,Hare\n/m/03,Fox\n", "column1 column2", ["(/m/01,Tortoise)", "(/m/02,Hare)", "(/m/03,Fox)"]),
    ("# Name,Type\n# Note\nnvs,data\n# more, here\nphy,app\n", "name type", ["(nvs,data)", "(phy,app)"]),
    ("#,name\n1,a\n", "number name", ["(1,a)"]),
    ("#ff0000,1\n#00ff00,2\n", "column1 column2", ["(#ff0000,1)", "(#00ff00,2)"]),
    ('id,name\n1,a\n"id", "name"\n2,b\n', "id name", ["(1,a)", "(2,b)"]),
    ("item,n\na,1\nb,2\nTotal,7\n", "item n", ["(a,1)", "(b,2)", "(Total,7)"]),
    ('"x" "y"\n"1" 0.5 7\n"2" 1.5 8\n', "column1 x y", ["(1,0.5,7)", "(2,1.5,8)"]),
    ("id^name^qty\n1^a, b^2\n", "id name qty", ['(1,"a, b",2)']),
    ("id~name\n1~a\n2~b\n", "id name", ["(1,a)", "(2,b)"]),
    ("id~|~name\n1~|~a\n2~|~b\n", "id name", ["(1,a)", "(2,b)"]),
    ("id name qty\n1 a 2\n2 b 3\n", "id name qty", ["(1,a,2)", "(2,b,3)"]),
    ("  x     y  \r\n  1  2.50\r\n 10  3.25  \r\n", "x y", ["(1,2.50)", "(10,3.25)"]),
    ("id,name,note\n1,'Smith, A',\n2,'O''Neil',\n", "id name note", ['(1,"Smith, A",)', "(2,O'Neil,)"]),
    ("id,name\n1,'tis\n2,dogs'\n3,a\n", "id name", ["(1,'tis)", "(2,dogs')", "(3,a)"]),
    ("id,name\n1,a\n2,'O''Neil'\n", "id name", ["(1,a)", "(2,O'Neil)"]),
    ('id, "name"\n1,a\n2,b\n', "id name", ["(1,a)", "(2,b)"]),
    ("id,name,qty\n1,a,5\n2,b,7,,\n", "id name qty", ["(1,a,5)", "(2,b,7)"]),
    ('id,v\n1,\\N\n2,"\\N"\n3,C:\\Users\n', "id v", ["(1,)", '(2,"\\\\N")', '(3,"C:\\\\Users")']),
    ("id\tname\n1\tZoë\n".encode("utf-16"), "id name", ["(1,Zoë)"]),
    (b"\xfe\xff" + "id,name\n1,Zoë\n".encode("utf-16-be"), "id name", ["(1,Zoë)"]),
])
def test_files_that_need_no_option(job, content, names, rows):
    load(job, content, "--create")
    assert (" ".join(types_of(job)), job.texts("TABLE t")) == (names, rows)


@pytest.mark.parametrize("content, answer, names, rows", [
    ('"mpg","cyl"\n"Alpha",21.5,6\n"Beta",22.8,4\n', "--row-names yes", "column1 mpg cyl", ["(Alpha,21.5,6)", "(Beta,22.8,4)"]),
    ("mpg,note\nAlpha,21.5,\nBeta,22.8,\n", "--row-names yes", "column1 mpg note", ["(Alpha,21.5,)", "(Beta,22.8,)"]),
    ("who,n\nAnn,5,x\nBo,6,y\n", "--row-names no", "who n column3", ["(Ann,5,x)", "(Bo,6,y)"]),
    ("id,Pets,\n,Cat,Dog\n1,yes,no\n2,no,no\n", "--header 2", "id pets_cat pets_dog", ["(1,yes,no)", "(2,no,no)"]),
    ("id,q1\nWho,Your age\n1,30\n2,40\n", "--header 2", "id_who q1_your_age", ["(1,30)", "(2,40)"]),
    ("At,Progress\nAt (UTC),Progress\n{a},{b}\n2024-01-02,100\n2024-01-03,50\n", "--header 3", "at_at_utc_a progress_progress_b", ["(2024-01-02,100)", "(2024-01-03,50)"]),
    ("TOA5,St1,123,T1\nStamp,T\n2024-01-02,3.1\n2024-01-03,3.2\n", "--skip 1", "stamp t", ["(2024-01-02,3.1)", "(2024-01-03,3.2)"]),
    (",0\na,1\nb,2\n", "--header yes", "column1 _0", ["(a,1)", "(b,2)"]),
    ("Probe,400,450,500\nA,0.1,0.2,0.3\n", "--header yes", "probe _400 _450 _500", ["(A,0.1,0.2,0.3)"]),
    ("Ann,,\nBo,Rome,away\nCy,Oslo,5\nDi,Bern,6\n", "--header yes", "ann column2 column3", ["(Bo,Rome,away)", "(Cy,Oslo,5)", "(Di,Bern,6)"]),
    ("x y\n100 200\n150 250\n", "--delimiter ' '", "x y", ["(100,200)", "(150,250)"]),
    ("Main Street,Oslo\nElm,Rome\nOak,Bern\n", "--header no", "column1 column2", ['("Main Street",Oslo)', "(Elm,Rome)", "(Oak,Bern)"]),
    ("#one,chat\n#two,fun\nname,other\n", "--skip 2", "name other", []),
    ("Title,Titel\nSave,Speichern\nCity,Stadt\n", "--header no", "column1 column2", ["(Title,Titel)", "(Save,Speichern)", "(City,Stadt)"]),
    ("id,Indonesian\nit,Italian\nja,Japanese\n", "--header no", "column1 column2", ["(id,Indonesian)", "(it,Italian)", "(ja,Japanese)"]),
    ("Time,Q1\nSeconds,Your age?\n510,22-24\n423,40-44\n", "--header 2", "time_seconds q1_your_age", ["(510,22-24)", "(423,40-44)"]),
    ("Price,Close\nTicker,AB\nDate,\n2020-01-02,7.5\n", "--header 3", "price_ticker_date close_ab", ["(2020-01-02,7.5)"]),
    ("town,people\nA,173.329\nB,790\n", "--decimal-mark ,", "town people", ["(A,173329)", "(B,790)"]),
    ("n,m\n5.827,1\n20,2.271\n2.021,3\n24,4\n231,5\n", "--decimal-mark ,", "n m", ["(5827,1)", "(20,2271)", "(2021,3)", "(24,4)", "(231,5)"]),
    ("Bank: A;From: May;To: June;\nRest;;;7,50\nDay;Text;In;Out\n22/02/2024;a;1,50;\n23/02/2024;b;;2,50\n24/02/2024;c;3,50;4,50\n", "--skip 2", "day text in out", ["(2024-02-22,a,1.50,)", "(2024-02-23,b,,2.50)", "(2024-02-24,c,3.50,4.50)"]),
    ("1;gas;heat\n2;96;159\n3;gas;heat\n4;97;155\n5;98;157\n", "--header yes", "_1 gas heat", ["(2,96,159)", "(3,gas,heat)", "(4,97,155)", "(5,98,157)"]),
    ("Ann,Oslo\nBo,Rome\n", "--header no", "column1 column2", ["(Ann,Oslo)", "(Bo,Rome)"]),
    ("Full name\nAnn Lee\nBo Chan\n", "--delimiter none", "full_name", ['("Ann Lee")', '("Bo Chan")']),
    ("name age\nAnn 5\nBo 6\n", "--delimiter ' '", "name age", ["(Ann,5)", "(Bo,6)"]),
    ('id\tv\n1\t"Al" Y\n2\t"Heroes"\n', "--quote none", "id v", ['(1,"""Al"" Y")', '(2,"""Heroes""")']),
    ('id\tv\n1\t"a\n2\tb"\n', "--quote none", "id v", ['(1,"""a")', '(2,"b""")']),
    ("1\ta\\\\b\t\\N\n2\tc\\\nd\t\n\\.\n", "--format text", "column1 column2 column3", ['(1,"a\\\\b",)', '(2,"c\nd","")']),
    ('1,"a\\"b\\n",\\N\n2,"c",5\n', "--format text", "column1 column2 column3", ['(1,"a""b\n",)', "(2,c,5)"]),
])
def test_files_that_are_asked_about(job, content, answer, names, rows):
    out = load(job, content, "--create", code=8).out
    assert answer in out.replace('" "', "' '") and not job.tables()
    load(job, content, "--create", *(word.strip("'") for word in answer.split(" ", 1)))
    assert (" ".join(types_of(job)), job.texts("TABLE t")) == (names, rows)


@pytest.mark.parametrize("content, options, count", [
    ("Pets,\nCat,Dog\nCat,Dog\nCat,\n", ["--header", "2"], 2),
    ("0,1\n0,1\n1,1\n", ["--header", "yes"], 2),
    ("a,b\nA,B\nB,C\n", [], 2),
    ("Ann,,\n\nBo,1,2\nCy,2,3\n", ["--header", "no"], 3),
    ("\n\na\nb\n", ["--format", "text"], 4),
    ("name\tOslo\nElm\tRome\n", ["--format", "text"], 2),
])
def test_a_row_that_may_be_a_record_is_not_skipped(job, content, options, count):
    load(job, content, "--create", *options)
    assert job.value("SELECT count(*) FROM t") == count


def test_header_yes_means_the_first_line(job):
    load(job, "Person,,\nid,name,qty\n1,a,2\n", "--create", "--header", "yes")
    assert list(types_of(job)) == ["person", "column2", "column3"] and job.texts("TABLE t") == ["(id,name,qty)", "(1,a,2)"]


def test_a_row_above_the_header_that_may_be_data_is_not_a_title(job):
    job.sql("CREATE TABLE t (name text, n int)")
    load(job, "Ann,NULL\nname,n\nBo,5\n", code=8).says("--skip 1")
    load(job, "name,n\nBo,5\nn,name\n6,Cy\n", code=8).says("in.csv:3", "names in another order")


def test_the_types_of_a_table_show_row_names(job):
    job.sql("CREATE TABLE t (mpg numeric, cyl int)")
    load(job, '"mpg","cyl"\n"Alpha",21.5,6\n').says("the header has no name for the first field", 'fill: "column1"')
    assert job.texts("TABLE t") == ["(21.5,6)"]


def test_a_row_that_a_separator_may_have_shifted_is_rejected(job):
    job.sql("CREATE TABLE t (id int, name text, note text)")
    for odd, end in [("2,Smith,Al,", ""), ("2,Smith,Al,y", ","), ("2,y,", ",")]:
        content = f"id,name,note\n1,Ann,{end}\n{odd}\n" + f"3,Bo,x{end}\n" * 10
        load(job, content, "--mode", "replace", "--max-errors", "1", code=4).says("in.csv:3")
        assert job.texts("SELECT DISTINCT * FROM t ORDER BY 1") == ["(1,Ann,)", "(3,Bo,x)"]
    load(job, "id,name,note\n1,Ann,\n2,Bo,x,,\n3\n", "--mode", "replace", "--drop-surplus", "--pad-rows")
    assert job.texts("TABLE t") == ["(1,Ann,)", "(2,Bo,x)", "(3,,)"]


def test_a_word_among_numbers_shows_that_a_row_has_shifted(job):
    load(job, "id,name,qty\n1,Ann,5\n2,Smith,Al,\n3,Bo,6\n4,Cy,7\n", "--create", code=4).says("in.csv:3")
    assert job.texts("TABLE t") == ["(1,Ann,5)", "(3,Bo,6)", "(4,Cy,7)"]


@pytest.mark.parametrize("odd", ["New York           7.5      1", "Rome               7.5    1 b", "           New  7.5 x       1"])
def test_a_row_that_is_out_of_line_is_asked_about(job, odd):
    content = "city       pop     area  rank\n" + "Oslo       700     45.5     2\n" * 5 + odd + "\n"
    load(job, content, "--create", code=8).says("in.csv:7", "out of line")
    load(job, content, "--create", "--keep-all-rows")
    assert job.value("SELECT count(*) FROM t") == 6


def test_a_value_that_is_too_wide_for_its_column_only_pushes_the_others(job):
    load(job, "city  pop  area\n" + "Oslo  700  45.5\n" * 5 + "Copenhagen 600 8.5\nUlm 1 2.0\n", "--create")
    assert job.texts("SELECT DISTINCT * FROM t ORDER BY 1") == ["(Copenhagen,600,8.5)", "(Oslo,700,45.5)", "(Ulm,1,2.0)"]


def test_the_comma_in_a_time_is_no_separator(job):
    lines = [f"2024-01-02 10:00:0{n},12{n} INFO {text}" for n, text in enumerate(["up", "took a while", "down"])]
    content = "".join(line + "\n" for line in lines)
    assert "--delimiter ," not in load(job, content, "--create", code=8).says("--delimiter none").out
    load(job, content.replace(" INFO ", "|INFO|"), "--create")
    assert job.texts("SELECT column3 FROM t") == ["(up)", '("took a while")', "(down)"]


def test_a_comma_after_a_time_may_be_a_separator_where_the_file_shows_it(job):
    load(job, "1,10:00:01,200|300,3\n2,10:00:02,404|100,4\n", "--create", code=8).says("two separators fit every row")
    load(job, "Report\ntime,status,path\n" + "10:00:01,200 OK,/a\n" * 5, "--create")
    assert list(types_of(job)) == ["time", "status", "path"]


def test_two_blanks_between_all_fields_do_not_align_them(job):
    load(job, "x  y  z\n" + "1  2  3\n" * 5 + "1000  5  6\n", "--create", "--delimiter", "blanks")
    assert job.value("SELECT sum(x) FROM t") == 1005


def test_any_number_of_comments_is_skipped(job):
    load(job, "a,b\n" + "".join(f"{n},1\n# paused, {n}\n" for n in range(300)), "--create")
    assert job.value("SELECT count(*) FROM t") == job.value("SELECT sum(b) FROM t") == 300


def test_what_copy_writes_loads_back(job):
    job.sql(r"""CREATE TABLE s (id int, v text, n numeric); CREATE TABLE t (LIKE s);
        INSERT INTO s SELECT n, (ARRAY[E'a\tb\r\nc\\', '', NULL, '"q', '\N', ' x '])[n % 6 + 1], nullif(n % 3, 0) FROM generate_series(1, 400000) n""")
    load(job, job.output("psql", "-Xc", "COPY s TO STDOUT"), "--format", "text")
    assert job.value("SELECT count(*) FROM t") == 400_000 and not job.sql("TABLE s EXCEPT TABLE t")


def test_text_that_looks_like_null_survives_an_export(job):
    job.sql(r"CREATE TABLE s (id int, v text); CREATE TABLE t (LIKE s); INSERT INTO s VALUES (1, '\N'), (2, 'a \N C:\temp'), (3, NULL)")
    job.convoy("export", "s", "out.csv")
    job.convoy("load", "out.csv", "t")
    assert job.sql("TABLE t") == job.sql("TABLE s")


def test_a_late_null_is_found(job):
    load(job, "id,n\n" + "1,2\n" * 400_000 + "2,\\N\n", "--create")
    assert job.texts("SELECT DISTINCT * FROM t ORDER BY 1") == ["(1,2)", "(2,)"] and types_of(job)["n"] == "bigint"


def test_rejects_of_a_file_with_a_mark_come_back_as_they_were(job):
    job.sql("CREATE TABLE t (id int, v text)")
    load(job, "id,v\n1,ë\nx,ø\n".encode("utf-16"), code=4)
    assert job.output("convoy", "rejects", "t").decode("utf-16-le") == "id,v\nx,ø\n"
    job.write("plain.csv", "id,v\n2,å\n")
    job.convoy("load", "in.csv", "plain.csv", "t", code=4)
    assert job.texts("TABLE t ORDER BY 1") == ["(1,ë)", "(1,ë)", "(2,å)"]


def test_the_report_counts_every_line(job):
    job.sql("CREATE TABLE t (id int, day date, note text)")
    content = "Title\n# c\n\nid,day\n--,---\n1,13/02/2020\n\n,\nid,day\n2,14/02/2020\n\n"
    load(job, content, "--report", "r.json")
    report = json.loads(job.read("r.json"))
    [found] = report["inputs"]
    assert found["skipped_lines"] == {"titles": 3, "header": 1, "repeated_headers": 1, "blank": 4}
    assert found["rows"] + sum(found["skipped_lines"].values()) == content.count("\n")
    assert (found["delimiter"], found["header_line"], found["not_in_input"]) == (",", 4, ["note"])
    assert found["fields"][1] == {"name": "day", "column": "day", "type": "date", "read_as": "DD/MM/YYYY"}
    assert 'skipped as a title: line 1, "Title"' in report["decisions"]


@pytest.mark.parametrize("start, kind", [(b"Obj\1\x04", "Avro"), (b"SQLite format 3\0", "an SQLite database"), (b"<?xml version", "XML"),
                                         (gzip.compress(gzip.compress(b"a\n", mtime=0), mtime=0), "compressed twice")])
def test_other_kinds_of_file_are_named(job, start, kind):
    load(job, start + b"\0" * 600, "--create", code=8).says("the file is " + kind)
