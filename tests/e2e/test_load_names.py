"""convoy load and the scripts that it prints: a value goes to its column by name."""

import json

import pytest
from conftest import wait_until
from test_load_create import name_held
from test_load_files import load, types_of


@pytest.mark.parametrize("one, other", [("Price $", "Price €"), ("x" * 70 + "a", "x" * 70 + "b"), ("A+", "A-"), ("%", "#"), ("a b", "a-b"), ("ID", "Id")])
def test_names_that_are_alike_keep_their_columns(job, one, other):
    load(job, f"k,{one},{other}\n1,10,20\n", "--create")
    load(job, f"{other},k,{one}\n21,2,11\n")
    load(job, f"k,{other}\n3,22\n")
    assert job.texts("TABLE t") == ["(1,10,20)", "(2,11,21)", "(3,,22)"]


@pytest.mark.parametrize("one, other", [("Price $", "Price €"), ("x" * 70 + "a", "x" * 70 + "b"), ("it's \\ %", "it's \\ $")])
@pytest.mark.parametrize("is_kept", [False, True])
def test_a_column_remembers_the_field_that_its_name_does_not_show(job, one, other, is_kept):
    job.write("in.csv", f"k,{one}\n1,10\n")
    if is_kept:
        keep_script(job, "in.csv", "t", "--create")
        job.run()
    else:
        job.convoy("load", "in.csv", "t", "--create")
    column = list(types_of(job))[1]
    load(job, f"k,{other}\n2,20\n", code=8).says("--rename", "--ignore")
    load(job, f"{other},k,{one}\n21,2,11\n")
    load(job, f"k,{other}\n3,22\n", "--rename", f"{other}={column}")
    load(job, f"k,{column}\n4,13\n")
    assert job.texts("TABLE t") == ["(1,10)", "(2,11)", "(3,22)", "(4,13)"]


def test_a_header_of_nothing_but_rivals_does_not_fill_by_position(job):
    load(job, "Price $,Cost $\n1,10\n", "--create")
    load(job, "Cost €,Price €\n20,2\n", code=8).says('no column "Cost €"', "--rename")
    load(job, "Cost €,Price €\n20,2\n", "--rename", "Cost €=cost", "--rename", "Price €=price")
    assert job.texts("TABLE t") == ["(1,10)", "(2,20)"]


def test_a_rival_is_known_however_it_is_spaced(job):
    load(job, "k,Unit Price $\n1,10\n", "--create")
    load(job, "k,UnitPrice€\n2,20\n", code=8).says("--rename")
    load(job, "k,UnitPrice$\n2,11\n")
    assert job.texts("TABLE t") == ["(1,10)", "(2,11)"]


@pytest.mark.parametrize("change", ["ALTER TABLE t ADD price_euro int", "ALTER TABLE t RENAME price TO price_dollar; ALTER TABLE t ADD price int"])
def test_a_rival_fills_a_column_that_was_added_for_it(job, change):
    load(job, "k,Price $\n1,10\n", "--create")
    job.sql(change)
    load(job, "k,Price €\n2,20\n")
    assert job.texts("TABLE t") == ["(1,10,)", "(2,,20)"]


def test_a_symbol_is_remembered_from_any_of_the_files(job):
    job.write("a.csv", "k,Price\n1,10\n")
    job.write("b.csv", "k,Price $\n2,11\n")
    job.convoy("load", "a.csv", "b.csv", "t", "--create")
    load(job, "k,Price €\n3,20\n", code=8).says("--rename")


def test_rival_fields_in_separate_files_do_not_share_a_column(job):
    job.write("a.csv", "k,Price $\n1,10\n")
    job.write("b.csv", "k,Price €\n2,20\n")
    job.convoy("load", "a.csv", "b.csv", "t", "--create", code=8).says("price_dollar", "price_euro")
    job.sql("CREATE TABLE t (k int, price int)")
    job.convoy("load", "a.csv", "b.csv", "t", code=8).says('both "Price $" in a.csv and "Price €" in b.csv')
    job.convoy("load", "a.csv", "b.csv", "t", "--rename", "Price €=price")
    assert job.texts("TABLE t") == ["(1,10)", "(2,20)"]


def test_columns_that_only_order_tells_apart_are_not_filled(job):
    job.sql("CREATE TABLE t (price int, price_2 int)")
    load(job, "Price €,Price $\n1,2\n", code=8).says("may mean the column price", "--rename")
    load(job, "Price €,Price $\n1,2\n", "--rename", "Price $=price", "--rename", "Price €=price_2")
    assert job.texts("TABLE t") == ["(2,1)"]


def test_a_renamed_field_is_refused(job):
    job.sql("CREATE TABLE t (id int, qty int)")
    for content in ["id,quantity\n1,5\n", '{"id": 1, "quantity": 5}\n']:
        job.sql("TRUNCATE t")
        load(job, content, code=8).says("--rename quantity=qty", "--ignore quantity")
        load(job, content, "--rename", "quantity=qty")
        load(job, content, "--ignore", "quantity")
        assert job.texts("TABLE t") == ["(1,5)", "(1,)"]
    load(job, "id,qty,extra\n1,5,x\n", "--report", "r.json")
    assert json.loads(job.read("r.json"))["inputs"][0]["left_out"] == ["extra"]
    load(job, "a,b,c\n1,2,3\n", "--create", "--rename", "a=Key", "--ignore", "b", table="u")
    assert list(types_of(job, "u")) == ["key", "c"] and job.texts("TABLE u") == ["(1,3)"]
    load(job, "a,b\n1,2\n", "--create", "--ignore", "d", table="v", code=8).says('no field "d"')


def test_a_renamed_key_is_refused_in_any_file(job):
    job.sql("CREATE TABLE t (id int, qty int)")
    job.write("a.json", '[{"id": 1, "qty": 1}]')
    job.write("b.json", '[{"id": 2, "quantity": 2}]')
    job.convoy("load", "*.json", "t", code=8).says('b.json: t has no column "quantity"')


def test_a_symbol_makes_another_field(job):
    job.sql("CREATE TABLE t (id int, price int, pct int)")
    load(job, "id,Price\n1,5\n", "--rename", "Price %=pct")
    load(job, "id,Price\n2,6\n", "--ignore", "Price %")
    assert job.texts("TABLE t") == ["(1,5,)", "(2,6,)"]
    job.write("in.csv", "id,Price,Price %\n3,7,1\n")
    keep_script(job, "in.csv", "t", "--ignore", "Price %")
    job.write("in.csv", "id,Price %\n3,1\n")
    job.run(code=12).says('the header lacks "Price"')


def test_a_generated_column_does_not_take_a_field_with_a_symbol(job):
    job.sql("CREATE TABLE t (id int, price_percent int, price int GENERATED ALWAYS AS (id) STORED)")
    load(job, "id,Price %\n1,5\n")
    assert job.texts("TABLE t") == ["(1,5,1)"]


def keep_script(job, *arguments):
    job.write("job.tpt", job.output("convoy", "load", *arguments, "--print-script"))


def test_a_kept_script_finds_later_files_and_their_fields(job):
    job.sql("CREATE TABLE t (id int, qty int, price numeric)")
    job.write("d1.csv", "id,qty,price,note\n1,5,100,x\n")
    job.write("d2.csv", 'price,id,qty\n"1,200.5",2,6\n')
    keep_script(job, "d[0-9].csv", "t")
    job.write("d3.csv", '"Qty", Note ,ID,PRICE\n7,y,3,9\n')
    job.write("d4.csv", "")
    job.run()
    assert job.texts("TABLE t ORDER BY id") == ["(1,5,100)", "(2,6,1200.5)", "(3,7,9)"]
    for content, problem in [("id,quantity,price\n4,1,1\n", 'lacks "qty", and has the unknown "quantity"'), ("id,qty\n4,1\n", 'lacks "price"'),
                             ("4,1,1\n", 'lacks "id"'), ("id,qty,price,tax\n4,1,1,1\n", 'has the unknown "tax"')]:
        job.write("d4.csv", content)
        job.run(code=12).says("d4.csv:1: the header " + problem)
    assert job.value("SELECT count(*) FROM t") == 3
    job.write("d4.csv", "id;qty;price\n4;1;1\n")
    job.convoy("load", "d?.csv", "t", "--print-script", code=8).says("d4.csv is not written as d1.csv is")


def test_a_kept_script_knows_later_nulls_headers_and_totals(job):
    job.sql("CREATE TABLE t (item text, n text)")
    job.write("a.csv", "item,n\nA,3\nB,4\nTotal,7\n")
    keep_script(job, "*.csv", "t")
    job.write("a.csv", 'n,item\n5,\\N\n"n","item"\n6,D\n11,Total\n')
    job.run(code=4)
    assert job.texts("TABLE t") == ["(,5)", "(D,6)"] and job.texts("SELECT sourceline FROM t_et") == ["(5)"]


def test_a_kept_script_guesses_no_order_and_takes_no_renamed_key(job):
    job.sql("CREATE TABLE t (id int, day date)")
    job.write("a.json", '[{"id": 1, "day": "15 Mar 2020"}]')
    keep_script(job, "*.json", "t")
    job.write("b.json", '[{"day": "03/04/2020", "id": 2}, {"id": 3, "date": "2020-01-01"}, {"id": 4}]')
    job.run(code=4)
    assert job.texts("TABLE t ORDER BY id") == ["(1,2020-03-15)", "(4,)"]
    assert job.texts("SELECT sourceline FROM t_et ORDER BY 1") == ["(1)", "(2)"]


def test_a_kept_script_takes_only_what_its_first_file_has_shown(job):
    job.sql("CREATE TABLE t (id int, a date, b date, n numeric)")
    job.write("in.csv", "# export\n1,05/05/2024,28-May-15,5 €\n")
    keep_script(job, "in.csv", "t")
    job.write("in.csv", "1,05/05/2024,28-May-15,5 €\n2,03/04/2024,,\n3,,03/04/15,\n4,,,1.250 €\n5,25/04/2024,,2.50 €\n")
    job.run(code=4)
    assert job.texts("TABLE t") == ["(1,2024-05-05,2015-05-28,5)", "(5,2024-04-25,,2.50)"]


def test_a_farm_sets_aside_a_file_that_does_not_fit(job):
    job.sql("CREATE TABLE t (id int, qty int)")
    (job.folder / "in").mkdir()
    job.write("in/1.csv", "id,qty\n1,5\n")
    keep_script(job, "in/*.csv", "t")
    job.write("job.tpt", job.read("job.tpt").decode().replace("FileName =", "ArchiveDirectoryPath = 'done', VigilElapsedTime = 9, VigilWaitTime = 1, FileName ="))
    job.write("in/2.csv", "qty,id\n6,2\n")
    job.write("in/3.csv", "id,amount\n3,7\n")
    run = job.start("-z", "1")
    wait_until(lambda: len(list(job.folder.glob("done/*"))) == 2 and (job.folder / "in/set-aside/3.csv").exists())
    job.command("twbcmd", run.id, "JOB", "TERMINATE")
    run.finish(12).says("in/3.csv is set aside", 'the header lacks "qty"')
    assert job.texts("TABLE t ORDER BY id") == ["(1,5)", "(2,6)"]


def test_a_file_that_is_replaced_after_sniffing_goes_by_its_own_header(job):
    job.sql("CREATE TABLE t (id int, qty int)")
    job.write("in.csv", "id,qty\n1,5\n")
    with name_held(job, "late"):
        run = job.start("load", "in.csv", "t", "-j", "late", command="convoy")
        assert run.id
        job.write("in.csv", "qty,id\n6,2\n")
    run.finish()
    assert job.texts("TABLE t") == ["(2,6)"]
