// The set-wise ways of applying DML against the pipeline, which runs one row after another.
// tests/e2e/test_changes.py holds all of them against a reference of its own.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "coordinator/plan/changes/bind_changes.h"
#include "coordinator/plan/changes/method.h"
#include "coordinator/run/transfer/change_tables.h"
#include "worker/changes/applier.h"

namespace convoy::test {
namespace {

using plan::OperatorType;
using Feed = std::vector<std::vector<std::string>>;  // The branch, id, n and u. Empty is NULL.

const std::string insert = "INS t (id, n, u) VALUES (:id, :n, :u)";
const std::string add = "UPD t SET n = n + :n, u = :u WHERE id = :id";
const std::string remove = "DEL FROM t WHERE id = :id";
const std::vector<std::string> usual = {insert, add, remove, add + " ELSE " + insert,
                                        "UPD t SET n = :n WHERE t.id = :id AND n > 2; " + insert};
const std::string is_set = ", CONSTRAINT convoy_set CHECK (true)";

std::string trigger(const std::string& when, const std::string& body) {
  return fmt::format(
      "; CREATE TABLE audit (id int); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ "
      "BEGIN {}; RETURN COALESCE(new, old); END $$; CREATE TRIGGER g {} INSERT OR UPDATE OR DELETE "
      "ON t FOR EACH ROW EXECUTE FUNCTION f()",
      body, when);
}

class Bench {
 public:
  // Each of `statements` is a branch.
  Bench(const std::string& tables, const std::vector<std::string>& statements,
        OperatorType type = OperatorType::Update) {
    session_.run(
        "DROP SCHEMA IF EXISTS changes CASCADE; CREATE SCHEMA changes; SET search_path = changes; "
        "CREATE TABLE parent "
        "AS SELECT generate_series(0, 5) AS id; ALTER TABLE parent ADD PRIMARY KEY (id); "
        "CREATE TABLE t " +
        tables);
    script::Clause clause;
    for (const auto& text : statements) {
      clause.branches.push_back({.groups = {{.statements = {{script::Text(text, {})}}}}});
    }
    const auto dml =
        plan::compile_dml(clause, {.type = type, .attributes = plan::Attributes(type)}, {}, {});
    plan_.kind = type == OperatorType::Stream ? TargetKind::Stream : TargetKind::Changes;
    plan_.branch = {Operation::Field};
    plan_.tables.work = "pg_temp.work";
    const plan::Fields fields(plan::Columns{{{"branch"}}, {{"id"}}, {{"n"}}, {{"u"}}});
    run::name_change_tables(session_, dml, plan::bind_changes(session_, dml, fields, true, plan_),
                            plan_);
    session_.run(fmt::format("CREATE TEMP TABLE work ({})", pg::work_definition(plan_.slots)));
    const auto& target = plan_.changes.targets[0];
    create(target.rejects, target.reject_columns);
    auto columns = target.violation_columns;
    for (const auto& column : target.columns) columns.push_back(column.name);
    if (!target.violations.empty()) create(target.violations, columns);
  }

  Bench(const Bench&) = delete;
  ~Bench() { session_.run("ROLLBACK; DROP SCHEMA changes CASCADE"); }

  Method method() const { return plan_.changes.targets[0].method; }

  void run(const std::string& sql) { session_.run(sql); }
  const ChangePlan& changes() const { return plan_.changes; }

  // The table, the counts and the error tables afterwards.
  std::string apply(const Feed& stored, const Feed& feed, Method method) {
    auto plan = plan_;
    plan.changes.targets[0].method = method;
    session_.run("DEALLOCATE ALL");
    session_.begin();
    for (const auto& row : stored) {
      session_.run(
          fmt::format("DO $$ BEGIN INSERT INTO t (id, n, u) VALUES ({}, {}, {}); EXCEPTION WHEN "
                      "OTHERS THEN END $$",
                      literal(row[1]), literal(row[2]), literal(row[3])));
    }
    stage(feed);
    const auto counts = Applier(session_, plan).apply({}, {{0, "in.txt"}}).counts;
    used_pipeline = !session_.run("SELECT FROM pg_prepared_statements").empty();
    auto result = fmt::format("{} {} {} {} {} {} {} {};", counts.staged, counts.applied,
                              counts.rejected, counts.violations, counts.duplicates,
                              counts.filtered, counts.also_rejected, counts.also_violations);
    for (const auto& [inserted, updated, deleted] : counts.tallies) {
      result += fmt::format(" {} {} {};", inserted, updated, deleted);
    }
    result += list("ROW(id, n, u)", "t");
    for (const auto& table : plan.changes.error_tables) {
      result += list("ROW(sourceline, smtseq, sqlstate)", table);
    }
    session_.run("ROLLBACK");
    return result;
  }

  bool used_pipeline = false;

 private:
  static std::string literal(const std::string& text) {
    return text.empty() ? "NULL" : pg::quote_literal(text);
  }

  void create(const std::string& table, const std::vector<std::string>& columns) {
    session_.run(fmt::format("CREATE TABLE {} ({} text)", table, join(columns, " text, ")));
  }

  std::string list(const std::string& value, const std::string& table) {
    return "\n" +
           session_
               .run(fmt::format("SELECT string_agg({0}::text, '' ORDER BY {0}::text) FROM {1}",
                                value, table))
               .front()
               .text(0);
  }

  // Backwards, since rows arrive in any order.
  void stage(const Feed& feed) {
    std::vector<std::string> rows;
    for (size_t line = feed.size(); line > 0; --line) {
      std::string values;
      for (const auto& slot : plan_.slots) {
        const auto* value = &slot.value;
        while (!value->operands.empty()) value = value->operands.data();
        values += ", " + literal(feed[line - 1].at(value->index));
      }
      rows.push_back(fmt::format("({}, NULL, NULL, NULL, NULL, NULL{})", line, values));
    }
    session_.run("INSERT INTO work VALUES " + join(rows));
  }

  pg::Connection session_{Logon{.settings = {{"client_min_messages", "error"}}}};
  TargetPlan plan_;
};

Feed draw_feed(std::mt19937& random, size_t rows, size_t branches, unsigned keys, unsigned values) {
  const auto number = [&](int first, unsigned count) {
    return random() % 25 == 0 ? "" : std::to_string(first + static_cast<int>(random() % count));
  };
  Feed feed;
  while (feed.size() < rows) {
    feed.push_back(
        {std::to_string(random() % branches), number(1, keys), number(-1, 6), number(0, values)});
  }
  return feed;
}

// Numbers become texts, of which 1 to 4 differ only in case and trailing blanks, and so on.
Feed with_texts(Feed feed) {
  for (auto& row : feed) {
    for (auto* value : {&row[1], &row[3]}) {
      if (value->empty()) continue;
      const int number = std::stoi(*value) + 3;
      *value =
          fmt::format("{}{}{}", number % 2 == 0 ? "k" : "K", number / 4, number % 4 < 2 ? "" : " ");
    }
  }
  return feed;
}

// The two indexes that a script's key has.
std::string text_key(const std::vector<std::string>& parts, const std::string& has_null) {
  return fmt::format(
      "; CREATE UNIQUE INDEX ON t (({})); CREATE UNIQUE INDEX ON t ((ARRAY[{}])) WHERE {}",
      join(parts, "), ("), join(parts, "]), (ARRAY["), has_null);
}

const std::string blind_id = R"(upper(rtrim(id)) COLLATE "C")";
const std::string blind_u = R"(upper(rtrim(u)) COLLATE "C")";
const std::string texts = "(id varchar(9), n int CHECK (n >= 0), u varchar(9)";
const std::string overwrite = "UPD t SET n = :n, u = :u WHERE id = :id ELSE " + insert;

struct Case {
  std::string name;
  std::string tables;
  Method method;
  std::vector<std::string> statements = usual;
  bool needs_pipeline = false;  // For keys that contest a value, and for NULL keys.
  size_t idle_branches = 0;     // The last ones.
};

const std::vector<Case> cases = {
    {"Key", "(id int PRIMARY KEY, n int NOT NULL CHECK (n BETWEEN 0 AND 6), u text)", Method::Fold},
    {"NullableKey", "(id int UNIQUE, n int CHECK (n >= 0), u text, s serial)", Method::Fold},
    {"NoKey",
     "(id int, n int CHECK (n < 7), u int, twice int GENERATED ALWAYS AS (n * 2) STORED CHECK "
     "(twice <> 6))",
     Method::Fold},
    {"Set", "(id int, n int, u int" + is_set + "); CREATE INDEX ON t (id)", Method::Fold, usual,
     true},
    {"SetOfInserts", "(id int, n int CHECK (n >= 0), u int" + is_set + ")", Method::Fold, {insert}},
    {"InsertsAlone", "(id int, n int CHECK (n >= 0), u int)", Method::Fold, {insert}},
    {"WiderKey", "(id int, n int, u int, UNIQUE (id, u))", Method::Fold},
    {"SecondKey", "(id int PRIMARY KEY, n int, u int UNIQUE)", Method::Fold, usual, true},
    {"ScaledKey", "(id numeric(5) PRIMARY KEY, n int, u int)", Method::Fold, usual, true},
    {"ForeignKey", "(id int PRIMARY KEY, n int REFERENCES parent, u int)", Method::Fold},
    {"Partitions",
     "(id int UNIQUE, n int, u int) PARTITION BY RANGE (id); CREATE TABLE a PARTITION OF t FOR "
     "VALUES FROM (1) TO (3); "
     "CREATE TABLE b PARTITION OF t FOR VALUES FROM (4) TO (99)",
     Method::Fold},
    {"Audit",
     "(id int PRIMARY KEY, n int CHECK (n >= 0), u int UNIQUE)" +
         trigger("AFTER", "INSERT INTO audit VALUES (new.id)"),
     Method::Rounds},
    {"Filter",
     "(id int, n int, u int" + is_set + ")" +
         trigger("BEFORE",
                 "IF new.n = 3 THEN RETURN NULL; END IF; IF new.n = 4 THEN RAISE 'no'; END IF"),
     Method::Rounds},
    {"PartialKey", "(id int, n int, u int); CREATE UNIQUE INDEX ON t (id) WHERE n > 1",
     Method::Rounds},
    {"SetsItsKey",
     "(id numeric(5, 1), n int, u int)",
     Method::Fold,
     {"UPD t SET id = :id, n = :n WHERE id = :ID ELSE " + insert},
     true},
    {"IdleBranch",
     "(id int, n int, u int, UNIQUE (id, u))",
     Method::Fold,
     {"UPD t SET n = n + :n WHERE id = :id AND u = :u", insert, remove},
     false,
     1},
    {"Children", "(id int PRIMARY KEY, n int, u int); CREATE TABLE child (id int REFERENCES t)",
     Method::Rounds},
    {"TextKey", texts + ")" + text_key({blind_id}, "id IS NULL"), Method::Fold, usual, true},
    {"TextKeyOfSet",
     texts + is_set + ")" + text_key({blind_id}, "id IS NULL"),
     Method::Fold,
     {overwrite},
     true},
    {"TextPrimaryKey",
     texts + ", PRIMARY KEY (id)); CREATE UNIQUE INDEX ON t ((" + blind_id + "))",
     Method::Fold,
     {overwrite, remove, "UPD t SET id = :id, n = :n WHERE id = :id"}},
    {"TextWithoutKey", "(id varchar(9), n int, u varchar(9)" + is_set + ")", Method::Fold, usual,
     true},
    {"TextInserts", texts + is_set + ")", Method::Fold, {insert}},
    {"TextWiderKey", texts + ")" + text_key({blind_id, blind_u}, "id IS NULL OR u IS NULL"),
     Method::Fold, usual, true},
    {"TextSecondKey",
     texts + ")" + text_key({blind_id}, "id IS NULL") + text_key({blind_u}, "u IS NULL"),
     Method::Fold, usual, true},
    {"TextCaseSpecific",
     R"((id char(5) COLLATE "POSIX", n int, u text))" +
         text_key({R"(rtrim(id) COLLATE "C")"}, "id IS NULL"),
     Method::Fold, usual, true},
    {"TextPlainBesideKey",
     texts + ", UNIQUE (u))" + text_key({blind_id, blind_u}, "id IS NULL OR u IS NULL"),
     Method::Rounds},
    {"TextIdleBranch",
     texts + ")" + text_key({blind_id, blind_u}, "id IS NULL OR u IS NULL"),
     Method::Fold,
     {"UPD t SET n = n + :n WHERE id = :id AND u = :u", insert, remove},
     true,
     1},
    {"TextAudit",
     texts + ")" + text_key({blind_id}, "id IS NULL") +
         trigger("AFTER", "INSERT INTO audit VALUES (new.n)"),
     Method::Rounds},
    {"CollidingNulls", "(id int, n int, u int)" + text_key({"id"}, "id IS NULL"), Method::Fold,
     usual, true},
    {"SecondKeyWithCollidingNulls",
     "(id int PRIMARY KEY, n int, u int)" + text_key({"u"}, "u IS NULL"), Method::Fold, usual,
     true},
    {"Timestamps",
     "(id int PRIMARY KEY, n int, u int, made timestamptz, changed timestamp, CHECK (n <> 3 OR "
     "changed IS NULL));"
     "CREATE FUNCTION made() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.made := now(); RETURN "
     "NEW; END';"
     "CREATE FUNCTION changed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.changed = now() "
     "AT TIME ZONE 'UTC'; RETURN new; END; $$;"
     "CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION made();"
     "CREATE TRIGGER b BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION changed()",
     Method::Fold},
};

class SetWise : public testing::TestWithParam<size_t> {};

TEST_P(SetWise, GivesWhatRowByRowGives) {
  const auto& tried = cases[GetParam()];
  Bench bench(tried.tables, tried.statements,
              GetParam() % 3 == 0 ? OperatorType::Stream : OperatorType::Update);
  ASSERT_EQ(bench.method(), tried.method);
  for (unsigned seed = 0; seed < 9; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed + 100 * GetParam());
    const unsigned keys = std::array{2, 10, 200}.at(seed % 3);
    const unsigned values = std::array{2, 12, 500}.at(seed / 3 % 3);
    auto stored = draw_feed(random, 10, 1, keys, values);
    auto feed = draw_feed(random, 4 + random() % 80, tried.statements.size() - tried.idle_branches,
                          keys, values);
    if (tried.name.starts_with("Text")) {
      stored = with_texts(stored);
      feed = with_texts(feed);
    }
    const auto expected = bench.apply(stored, feed, Method::RowByRow);
    ASSERT_EQ(bench.apply(stored, feed, tried.method), expected);
    ASSERT_FALSE(bench.used_pipeline && tried.method == Method::Fold && !tried.needs_pipeline);
  }
}

INSTANTIATE_TEST_SUITE_P(Changes, SetWise, testing::Range(size_t{0}, cases.size()),
                         [](const auto& tried) { return cases[tried.param].name; });

TEST(Changes, KeepInputOrderWhereKeysBearOnEachOther) {
  const std::string plain = "(id int PRIMARY KEY, n int, u int)";
  for (const auto& [tables, statement] : std::vector<std::pair<std::string, std::string>>{
           {plain, "UPD t SET id = :n WHERE id = :id"},
           {plain, "UPD t SET n = 0 WHERE id <= :id"},
           {plain, "DEL FROM t WHERE id = :id OR n = :n"},
           {plain, "DEL FROM t WHERE id = n + :id"},
           {plain, "UPD t SET n = (SELECT max(n) + 1 FROM t) WHERE id = :id"},
           {plain + "; CREATE VIEW v AS TABLE t",
            "UPD t SET n = (SELECT count(*) FROM v) WHERE id = :id"},
           {plain + "; CREATE FUNCTION top() RETURNS int RETURN (SELECT max(n) FROM t)",
            "INS t (:id, top(), :u)"},
           {plain + "; CREATE UNIQUE INDEX ON t (abs(u))", insert},
           {plain + "; CREATE UNIQUE INDEX ON t (n)", add},
           {plain + "; CREATE RULE r AS ON INSERT TO t DO ALSO NOTIFY x", insert},
           {plain + "; ALTER TABLE t ADD FOREIGN KEY (u) REFERENCES t", insert},
           {plain + trigger("BEFORE", "new.id := new.n"), insert},
           {plain + trigger("AFTER", "PERFORM FROM t"), insert},
           {plain + trigger("AFTER", "UPDATE audit SET id = id + 1"), insert}}) {
    EXPECT_EQ(Bench(tables, {statement}).method(), Method::RowByRow) << tables << statement;
  }
  for (const auto* statement :
       {"UPD t SET id = :id, n = :n WHERE (:id = changes.t.id AND n BETWEEN 1 AND :n)",
        "UPD t x SET n = (SELECT id FROM parent WHERE id = :n) WHERE x.id = :id"}) {
    EXPECT_EQ(Bench(plain, {statement}).method(), Method::Fold) << statement;
  }
}

const std::string keyed = "(id int PRIMARY KEY, n int, u int)";

std::string function(const std::string& name, const std::string& body) {
  return fmt::format("; CREATE FUNCTION {} RETURNS int LANGUAGE plpgsql AS $$ BEGIN {}; END $$",
                     name, body);
}

TEST(Changes, SeeEveryWayInWhichATriggerSetsTheKey) {
  for (const auto* body :
       {"/* c */ new.id := 1", "SELECT 1, 2 INTO new.n, new.id", "NEW.\"id\" = 1",
        "new = jsonb_populate_record(new, '{}')", "DECLARE other record; BEGIN RETURN other; END",
        "DECLARE r ALIAS FOR new; BEGIN r.id := 1; END", "f.new.id := 1",
        "FOR new.id IN SELECT 1 LOOP END LOOP", "GET DIAGNOSTICS new.id = ROW_COUNT",
        "CALL p(new.id)", "/* /* */ ' */ new.id := 1; /* ' */ NULL"}) {
    EXPECT_EQ(Bench(keyed + trigger("BEFORE", body), {add}).method(), Method::RowByRow) << body;
  }
  EXPECT_EQ(Bench(keyed + "; CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION "
                          "tsvector_update_trigger(u, 'pg_catalog.simple', n)",
                  {add})
                .method(),
            Method::RowByRow);
}

TEST(Changes, KeepInputOrderWhereSideEffectsMeet) {
  const auto logs = keyed + trigger("AFTER", "INSERT INTO audit (id) VALUES (new.n)");
  const auto cascades = keyed + "; CREATE TABLE c (a int REFERENCES t ON DELETE CASCADE, b int)";
  const auto reading = [](const std::string& value) { return "INS t (:id, " + value + ", :u)"; };
  for (const auto& [tables, statements] :
       std::vector<std::pair<std::string, std::vector<std::string>>>{
           {logs + "; ALTER TABLE audit ADD UNIQUE (id)", {add}},
           {logs + "; ALTER TABLE audit ADD k serial UNIQUE; CREATE TABLE x (k int REFERENCES "
                   "audit (k))",
            {insert, "INS x (:id)"}},
           {logs + "; CREATE TABLE x (k int)",
            {insert, "INS x VALUES ((SELECT count(*) FROM audit))"}},
           {logs, {insert, "DEL audit WHERE id = :id"}},
           {cascades + "; ALTER TABLE c ADD FOREIGN KEY (b) REFERENCES parent",
            {remove, "DEL parent WHERE id = :id"}},
           {cascades + "; ALTER TABLE c ADD FOREIGN KEY (b) REFERENCES t", {remove}},
           {cascades, {remove, reading("(SELECT count(*) FROM c)")}},
           {cascades + "; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE "
                       "t SET n = 0; RETURN old; END $$; "
                       "CREATE TRIGGER g AFTER DELETE ON c FOR EACH ROW EXECUTE FUNCTION f()",
            {remove}},
           {keyed + "; CREATE VIEW \"V\" AS TABLE t", {reading("(SELECT count(*) FROM \"V\")")}},
           {keyed + "; CREATE VIEW \"v#1\" AS TABLE t; CREATE VIEW v$2 AS TABLE \"v#1\"" +
                function("top()", "RETURN (SELECT max(n) FROM v$2)"),
            {reading("top()")}},
           {keyed + "; CREATE TABLE p (LIKE t) PARTITION BY RANGE (id); ALTER TABLE p ATTACH "
                    "PARTITION t DEFAULT",
            {reading("(SELECT count(*) FROM p)")}},
           {keyed + trigger("AFTER", "/* don't */ UPDATE audit SET id = 1; /* that's all */ NULL"),
            {add}},
           {keyed + trigger("AFTER", "EXECUTE 'TABLE t'"), {add}},
           {keyed + trigger("AFTER", "PERFORM query_to_xml('TABLE t', true, true, '')"), {add}},
           {keyed + function("top()", "RETURN (SELECT max(n) FROM t)") +
                "; CREATE DOMAIN d AS int CHECK (VALUE > top()); CREATE DOMAIN e AS d; ALTER TABLE "
                "t ALTER n TYPE e",
            {insert}},
           {keyed + function("noted()", "INSERT INTO parent VALUES (9); RETURN 1"),
            {reading("noted()")}}}) {
    EXPECT_EQ(Bench(tables, statements).method(), Method::RowByRow) << tables;
  }
}

TEST(Changes, StaySetWiseBesideHarmlessSideEffects) {
  for (const auto& extra : std::vector<std::string>{
           trigger("BEFORE",
                   "/* it's */ new.u := new.id + 1; IF new.id = 3 THEN RAISE 'no update'; END IF"),
           trigger("BEFORE",
                   "WHILE EXISTS (SELECT FROM audit) LOOP PERFORM pg_sleep(.05); END LOOP"),
           trigger("BEFORE", "SELECT max(id) INTO new.u FROM parent WHERE id < new.id"),
           trigger("AFTER", "INSERT INTO audit (id) SELECT id FROM parent WHERE id = new.id") +
               "; ALTER TABLE audit ADD k serial PRIMARY KEY",
           "; CREATE TABLE c (id int PRIMARY KEY, a int REFERENCES t ON DELETE CASCADE)" +
               std::string("; CREATE TABLE d (id int REFERENCES c)")}) {
    EXPECT_EQ(Bench(keyed + extra, usual).method(), Method::Rounds) << extra;
  }
  for (const std::string type : {"numeric(10)", "numeric(18, 2)", "timestamp(0)", "char(9)"}) {
    const Bench bench(
        "(id " + type + ", t int CHECK (t > 0))",
        {"UPD t SET id = TRIM(:id), t = :n WHERE id = TRIM(:id) ELSE INS t (TRIM(:id), :n)"});
    EXPECT_EQ(plan::describe_methods(bench.changes()),
              std::vector<std::string>{"t is changed by folding"})
        << type;
  }
}

TEST(Changes, DoNotFoldAKeyWithManyRowsAndManyChanges) {
  Feed stored;
  for (int u = 0; u < 120; ++u) stored.push_back({"0", "1", "0", std::to_string(u)});
  auto feed = stored;
  for (auto& row : feed) row[2] = row[3];
  Bench bench("(id int, n int, u int, PRIMARY KEY (id, u))",
              {"UPD t SET n = :n WHERE id = :id AND u = :u", remove});
  // With no DELETE among the rows, the key is the whole primary key.
  for (const bool deletes : {false, true}) {
    if (deletes) feed.push_back({"1", "2", "", ""});
    const auto expected = bench.apply(stored, feed, Method::RowByRow);
    EXPECT_EQ(bench.apply(stored, feed, Method::Fold), expected);
    EXPECT_EQ(bench.used_pipeline, deletes);
  }
}

TEST(Changes, KeepTheFastMethodsOnATextKey) {
  for (const auto& tables : {texts + is_set + ")", texts + ", UNIQUE (id))"}) {
    Bench bench(tables + text_key({blind_id}, "id IS NULL"), {overwrite});
    EXPECT_NE(bench.changes().changes[0].on_conflict, "");
    EXPECT_NE(bench.changes().divider, "");
    const Feed stored{{"0", "a", "1", ""}, {"0", "", "1", ""}};
    Feed feed{{"0", "A ", "2", ""}, {"0", "b", "2", ""}, {"0", "c", "2", ""}, {"0", "d", "2", ""}};
    const auto expected = bench.apply(stored, feed, Method::RowByRow);
    EXPECT_EQ(bench.apply(stored, feed, Method::Fold), expected);
    EXPECT_FALSE(bench.used_pipeline);
    // The only NULL of the input meets the stored one, as its twin and as a violation.
    for (const auto* n : {"1", "2"}) {
      feed.back() = {"0", "", n, ""};
      EXPECT_EQ(bench.apply(stored, feed, Method::Fold),
                bench.apply(stored, feed, Method::RowByRow));
    }
  }
}

TEST(Changes, FailIfRowsSeemAppliedThatChangedNothing) {
  Bench bench(keyed, {insert});
  // The plan knows nothing of this trigger.
  bench.run(trigger("BEFORE", "RETURN NULL"));
  const Feed feed{{"0", "1", "", ""}, {"0", "2", "", ""}, {"0", "3", "", ""}, {"0", "4", "", ""}};
  EXPECT_THROW(bench.apply({}, feed, Method::Fold), Failure);
}

}  // namespace
}  // namespace convoy::test
