"""Teradata's functions on the fields of a load."""

from conftest import load


def test_functions_of_fields(job):
    job.sql("CREATE TABLE t (last date, part text, place int, word text, weekday int, padded text, later date, took interval)")
    job.load("2024-02-10|a,b|2\n2024-02-31|c|1\n", code=4, fields="d,s,n",
             insert="""INS t (LAST_DAY(:d), STRTOK(:s, ',', :n), INSTR(:s, 'b', 1, 1), DECODE(:s, 'a,b', 'both', 'one'),
               TD_DAY_OF_WEEK(:d), :n (INTEGER, FORMAT '999') (CHAR(3)), :d (DATE) + INTERVAL '1' MONTH,
               (:d - DATE '2024-02-01') DAY(4))""")
    assert job.texts("TABLE t") == ['(2024-02-29,b,3,both,7,002,2024-03-10,"9 days")']


def test_a_postfix_cast_of_fields(job):
    job.sql("CREATE TABLE t (total int, day date, later date, joined text)")
    job.load("1.5|2.5|2024|0229|1\n", fields="a,b,y,md,n",
             insert="""INS t (:a + :b (INTEGER), :y || :md (DATE, FORMAT 'YYYYMMDD'),
               (:y || :md (DATE, FORMAT 'YYYYMMDD')) + (:n (INTEGER)), :y (INTEGER) || :md (INTEGER))""")
    assert job.texts("TABLE t") == [f'(4,2024-02-29,2024-03-01,"{2024:11}{229:11}")']
