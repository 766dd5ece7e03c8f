// Random typed expressions over random rows, computed in two ways that must agree.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "common/convert/copy_rows.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/plan/values/bind_values.h"
#include "coordinator/sql/emit/postgres.h"
#include "tests/support/chance.h"
#include "tests/support/one_row.h"

namespace convoy::test {
namespace {

using Texts = std::vector<std::string>;

// In a form, #t is any text, #i an integer, #n a decimal, #f a float, #d a date, #m a timestamp and
// #b a condition. @ starts the name of a column or field, and [ ] are parentheses that change
// nothing.
struct Forms {
  Texts leaves;
  Texts branches;
  Texts targets;  // The columns of the table `result` that may be given such a value.
};

const std::map<char, Forms> grammar = {
    {'t',
     {{"@v", "@v", "@w", "@c", "@c", "@k", "@digits", "'a'", "'A '", "' b'", "''"},
      {"(#t || #t)",
       "(#t || '|')",
       "TRIM(#t)",
       "TRIM(LEADING FROM #t)",
       "TRIM(TRAILING 'a' FROM #t)",
       "SUBSTR(#t, 2)",
       "SUBSTR(#t, 0, 3)",
       "SUBSTR(#t, 2, 3)",
       "SUBSTRING(#t FROM #i FOR 2)",
       "UPPER(#t)",
       "LOWER(#t)",
       "REVERSE(#t)",
       "LPAD(#t, 3)",
       "COALESCE(#i, #t)",
       "OREPLACE(#t, 'a', 'xy')",
       "COALESCE(#t, #t)",
       "NULLIF(#t, #t)",
       "CASE WHEN #b THEN #t ELSE #t END",
       "CASE WHEN #b THEN #t END",
       "CASE #t WHEN #t THEN #t ELSE NULL END",
       "CAST(#t AS CHAR(3))",
       "CAST(#t AS VARCHAR(3))",
       "(#t (CHAR(5)))",
       "CAST(#i AS VARCHAR(12))",
       "CAST(#n AS VARCHAR(45))",
       "TRIM(#i)",
       "CAST(#d AS CHAR(10))"},
      {"long_text", "long_text", "short_text", "padded_text"}}},
    {'i',
     {{"@i", "@i", "@s", "0", "2", "7", "(-3)"},
      {"(#i + #i)",
       "([#i - #i] - #i)",
       "(#i + [#i * #i])",
       "(#i / @s)",
       "(#i MOD 3)",
       "(- #i)",
       "COALESCE(#i, #i)",
       "NULLIF(#i, #i)",
       "ZEROIFNULL(#i)",
       "CASE WHEN #b THEN #i ELSE #i END",
       "CASE #i WHEN #i THEN #i END",
       "CAST(#n AS INTEGER)",
       "CAST(@digits AS INTEGER)",
       "CAST(#i AS SMALLINT)",
       "CAST(#i AS BYTEINT)",
       "CHARACTER_LENGTH(#t)",
       "(#d - #d)",
       "EXTRACT(DAY FROM #d)",
       "EXTRACT(YEAR FROM #m)",
       "MONTH(#d)",
       "EXTRACT(HOUR FROM #m)",
       "EXTRACT(MINUTE FROM #m)",
       "ABS(#i)",
       "NULLIFZERO(#i)",
       "LENGTH(#t)",
       "(#i MOD @s)",
       "INDEX(#t, #t)",
       "TD_DAY_OF_WEEK(#d)"},
      {"whole", "whole", "tenths", "long_text"}}},
    {'n',
     {{"@m", "@m", "@n", "@n", "0.5", "2.50", "(-0.125)"},
      {"(#n + #n)",
       "(#n - #i)",
       "(#n * #n)",
       "([#i * #n] + #n)",
       "(#n / @m)",
       "(#n / 2)",
       "(@digits + #n)",
       "COALESCE(#n, #n)",
       "COALESCE(#n, #i)",
       "NULLIF(#n, #n)",
       "CASE WHEN #b THEN #n ELSE #n END",
       "CASE WHEN #b THEN #i ELSE #n END",
       "CAST(#n AS DECIMAL(9,1))",
       "CAST(#n AS DECIMAL(3,0))",
       "CAST(#i AS DECIMAL(12,2))",
       "CAST(@digits AS DECIMAL(6,1))",
       "(@digits / #n)",
       "(#n / @digits)",
       "(#n MOD @m)",
       "(- #n)",
       "ABS(#n)",
       "ROUND(#n)",
       "ROUND(#n, 1)",
       "TRUNC(#n, 2)",
       "FLOOR(#n)",
       "CEIL(#n)",
       "(@long * #n)",
       "(@long / #n)",
       "(#n MOD @long)",
       "(@long MOD #n)",
       "(@long - @long)",
       "ROUND(@long, 1)",
       "ABS(@long)",
       "(#n / @long)",
       "CAST(@long AS DECIMAL(30,2))",
       "CASE #n WHEN #i THEN #n END"},
      {"tenths", "millionths", "millionths", "whole", "long_text"}}},
    {'f',
     {{"@f", "@f", "2.5e0", "CAST(@digits AS FLOAT)"},
      {"(#f + #f)", "(#f - #n)", "(#f * #f)", "(#i / #f)", "(- #f)", "ABS(#f)", "CAST(#n AS FLOAT)",
       "COALESCE(#f, #i)", "NULLIF(#f, #f)", "CASE WHEN #b THEN #f ELSE #n END"},
      {"floating", "floating", "millionths"}}},
    {'m',
     {{"@t", "@t", "TIMESTAMP '2024-01-31 23:59:59'"},
      {"(#m + INTERVAL '1' MONTH)", "(#m - INTERVAL '25' HOUR)", "(#m + INTERVAL '61' MINUTE)",
       "ADD_MONTHS(#m, @s)", "CAST(#d AS TIMESTAMP(0))", "CAST(#m AS TIMESTAMP(1))",
       "COALESCE(#m, #m)", "CASE WHEN #b THEN #m END"},
      {"moment", "moment", "calendar"}}},
    {'d',
     {{"@d", "@d", "@e", "DATE '2024-02-29'"},
      {"(#d + @s)", "(#d - 1)", "ADD_MONTHS(#d, 12)", "COALESCE(#d, #d)", "NULLIF(#d, #d)",
       "CASE WHEN #b THEN #d ELSE #d END", "CAST(@iso AS DATE)",
       "(@iso (DATE, FORMAT 'YYYY-MM-DD'))", "CAST(CAST(#d AS INTEGER) AS DATE)",
       "ADD_MONTHS(#d, @s)", "(#d - #i)", "(#d + INTERVAL '3' DAY)", "(#d - INTERVAL '1' YEAR)",
       "CAST(#m AS DATE)"},
      {"calendar", "calendar", "long_text"}}},
    {'b',
     {{"@v = @c", "@w <> 'a'", "@k = 'A '", "@i > 1", "@m = @n", "@v IS NULL"},
      {"#t = #t",
       "#t <> #t",
       "#t < #t",
       "#t (CASESPECIFIC) = #t",
       "#t IN ('a', #t)",
       "#t LIKE 'a%'",
       "#t NOT LIKE '%_a%'",
       "#t LIKE #t",
       "#t LIKE '%!%_' ESCAPE '!'",
       "#t (CASESPECIFIC) LIKE '_a%'",
       "#t BETWEEN 'a' AND #t",
       "#i IN (1, 2, NULL)",
       "#i NOT IN (0, 7)",
       "#f < #n",
       "@long > #n",
       "#f = #f",
       "#m <= #m",
       "#m = #d",
       "#i = #i",
       "#i <= #n",
       "#n > #n",
       "#n BETWEEN #i AND #n",
       "@digits = #i",
       "#d < #d",
       "#d = @iso",
       "#t IS NULL",
       "#n IS NOT NULL",
       "#d IS NULL",
       "(NOT #b)",
       "(#b AND #b)",
       "(#b OR [#b AND #b])"},
      {}}},
};

std::string draw_form(char type, int depth) {
  const auto& forms = grammar.at(type);
  const auto form = one_of(depth == 0 ? forms.leaves : forms.branches);
  std::string text = "[";
  for (size_t i = 0; i < form.size(); ++i) {
    text += form[i] == '#' ? draw_form(form[++i], between(0, depth - 1)) : form.substr(i, 1);
  }
  return text + ']';
}

struct Formula {
  std::string form;
  std::string target;

  std::string on_columns() const { return written("", "", ""); }
  std::string on_fields() const { return written(":", "", ""); }
  std::string in_parentheses() const { return written("", "(", ")"); }

 private:
  std::string written(const char* mark, const char* open, const char* close) const {
    return replace_all(replace_all(replace_all(form, "@", mark), "[", open), "]", close);
  }
};

Formula draw_formula() {
  const char type = one_of({"t", "t", "t", "i", "n", "n", "d", "f", "m"})[0];
  return {draw_form(type, between(1, 3)), one_of(grammar.at(type).targets)};
}

// The columns of the table `source`, with values as a reader gives them: a CHAR has no padding.
struct Source {
  std::string name;
  std::string type;
  Texts values;
};

const Texts words = {"a", "A", "a ", "A  ", " a", "ab",  "aB ", " b", "b a",
                     "",  " ", "é",  "Éa",  "%a", "a%b", "_",   "ßΣ"};
const Texts dates = {"2024-02-29", "2024-03-01", "1999-12-31", "1899-01-31"};
const std::vector<Source> sources = {
    {"v", "VARCHAR(4)", words},
    {"w", "VARCHAR(6)", words},
    {"c", "CHAR(4)", {"a", "A", " a", "ab", "aB", "b aa", "", "é"}},
    {"k", "CHAR(2)", {"a", "A", " b", "ab", ""}},
    {"digits",
     "VARCHAR(9)",
     {"2", "7", " 7 ", "-3", "2.0", "0.25", "0.35", "1,200", "5-", "", "x"}},
    {"iso", "VARCHAR(12)", {"2024-02-29", "1999-12-31", " 2024-03-01", "2023-02-29", ""}},
    {"i", "INTEGER", {"0", "1", "2", "7", "-3", "128", "40000", "2147483647"}},
    {"s", "SMALLINT", {"0", "1", "2", "-2", "7", "32767"}},
    {"m", "DECIMAL(7,2)", {"0.00", "0.50", "2.50", "-1.50", "0.25", "-0.35", "2.00", "999.50"}},
    {"n", "DECIMAL(9,3)", {"0.500", "2.500", "-0.125", "0.050", "0.150", "7.000", "-0.004"}},
    {"d", "DATE", dates},
    {"e", "DATE", dates},
    {"long",
     "VARCHAR(30)",
     {"9223372036854775807", "-123456789012345678901.125", "1e3", "0.000000000000000000015",
      "10000", "NaN", "Infinity", "-Infinity", "0", "3"}},
    {"f", "FLOAT", {"0", "0.1", "-2.5", "7", "1e300", "1e-300"}},
    {"t",
     "TIMESTAMP(6)",
     {"2024-01-31 23:59:59.96", "1999-12-31 12:00:00.25", "2024-02-29 00:00:00"}},
};

using Record = std::vector<Value>;

std::vector<Record> draw_records() {
  std::vector<Record> records(10);
  for (auto& record : records) {
    for (const auto& source : sources) {
      const int choice = between(0, static_cast<int>(source.values.size()));
      record.push_back(choice == 0 ? Value() : Value(source.values[choice - 1]));
    }
  }
  return records;
}

// The values that the formula uses.
std::string describe(const Record& record, const Formula& formula) {
  std::string text;
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto name = '@' + sources[i].name;
    if (std::ranges::any_of(std::string_view(" ])"), [&](char next) {
          return formula.form.find(name + next) != std::string::npos;
        })) {
      text += fmt::format(" {}={}", sources[i].name, record[i] ? show_value(*record[i]) : "NULL");
    }
  }
  return text;
}

const std::string refused = "a refusal";
const std::string null = "NULL";

// Counts the comparisons, so that a property cannot pass on refusals and NULLs alone.
class Tally {
 public:
  bool agree(const std::string& one, const std::string& other) {
    values_ += one != refused && one != null ? 1 : 0;
    return one == other;
  }
  int values() const { return values_; }

 private:
  int values_ = 0;
};

class SqlProperty : public testing::Test {
 protected:
  SqlProperty() {
    Texts columns;
    for (const auto& source : sources) columns.push_back(source.name + ' ' + source.type);
    session_.run(fmt::format(
        "CREATE TEMP TABLE source ({}); CREATE TEMP TABLE result (long_text varchar(500), "
        "short_text varchar(4), padded_text char(6), whole integer, tenths numeric(9,1), "
        "millionths numeric(24,6), calendar date, floating float8, moment timestamp(0))",
        join(columns)));
    result_ = catalog::require_table(session_, {"", "result"});
    for (const auto& column : catalog::require_table(session_, {"", "source"}).columns) {
      auto type = Type::of(column.type);
      if (type.is(Type::Kind::Varchar)) type = Type::varchar();
      type.equality = Equality::IgnoresCase;
      fields_.push_back({column.name, std::move(type)});
    }
  }

  std::string compile(const std::string& text) {
    const auto statement = sql::parse_statements(text, {}).at(0);
    if (!statement.syntax) throw std::runtime_error(text + " is taken for PostgreSQL's SQL");
    return sql::compile(*statement.syntax, {&catalog_, statement.settings}).commands.at(0).sql;
  }

  // The formula on fields, as its target stores it.
  sql::Bound bind_to_fields(const Formula& formula) {
    const auto text =
        fmt::format("INSERT INTO result ({}) VALUES ({})", formula.target, formula.on_fields());
    const auto statement = sql::parse_statements(text, {}, sql::Purpose::Apply).at(0);
    return sql::bind_changes(*statement.syntax, {&catalog_, statement.settings, fields_})
        .at(0)
        .values.at(0)
        .value;
  }

  // Makes it the only row of `source`.
  void store(const Record& record) {
    Texts values;
    for (const auto& value : record) values.push_back(value ? fmt::format("'{}'", *value) : null);
    session_.run(fmt::format("DELETE FROM source; INSERT INTO source VALUES ({})", join(values)));
  }

  // Any error but a refusal of the row's values fails the property.
  std::string by_server(const std::string& query) {
    try {
      const auto rows = session_.run(query);
      return rows.front().is_null(0) ? null : '\'' + rows.front().text(0) + '\'';
    } catch (const pg::Error& error) {
      if (!error.refuses_row()) throw std::runtime_error(query + ": " + error.what());
      return refused;
    }
  }

  // A worker fills the slots, and then `start`, such as "SELECT convoy_v1", reads them.
  std::string by_slots(const std::vector<Slot>& slots, const Record& record,
                       const std::string& start, const std::string& end = "") {
    if (slots.empty()) return by_server(start + end);
    TargetPlan plan;
    plan.slots = slots;
    plan.conversions = sql::Settings().conversions();
    plan.letter_cases = cases_;
    OneRow one(plan, record);
    Buffer row;
    auto format = one.encoder.first_format();
    auto outcome = one.encode(format, row);
    if (outcome == RowEncoder::Outcome::NeedsText) {
      format = CopyFormat::Text;
      outcome = one.encode(format, row);
    }
    if (outcome == RowEncoder::Outcome::Rejected) return refused;
    const auto& table = work_table(slots);
    try {
      session_.copy_in(fmt::format("DELETE FROM {0}; COPY {0} FROM STDIN (FORMAT {1})", table,
                                   format == CopyFormat::Text ? "text" : "binary"),
                       CopyRows(row.view(), format, 1).stream(0, 1));
    } catch (const pg::Error& error) {
      if (!error.refuses_row()) throw;
      return refused;
    }
    return by_server(start + " FROM " + table + end);
  }

  // The two functions give a query for a formula.
  using Wording = std::function<std::string(const Formula&)>;
  void expect_same_results(const Wording& one, const Wording& other) {
    for_all([&]() -> std::string {
      const auto formula = draw_formula();
      const auto first = compile(one(formula));
      const auto second = compile(other(formula));
      for (const auto& record : draw_records()) {
        store(record);
        const auto expected = by_server(first);
        if (const auto found = by_server(second); !tally_.agree(expected, found)) {
          return fmt::format("{} gives {}, but {} gives {}, for{}", one(formula), expected,
                             other(formula), found, describe(record, formula));
        }
      }
      return "";
    });
    EXPECT_GT(tally_.values(), 1200);
  }

  pg::Connection session_{Logon{.settings = {{"TimeZone", "UTC"}, {"DateStyle", "ISO, YMD"}}}};
  catalog::Table result_;
  Tally tally_;
  LetterCases cases_;
  catalog::Letters letters_{session_, cases_};

 private:
  const std::string& work_table(const std::vector<Slot>& slots) {
    Texts columns;
    for (const auto& slot : slots) {
      columns.push_back(pg::slot_column(columns.size()) + ' ' + slot.type.name);
    }
    auto& name = work_tables_[join(columns)];
    if (name.empty()) {
      name = fmt::format("work_{}", work_tables_.size());
      session_.run(fmt::format("CREATE TEMP TABLE {} ({})", name, join(columns)));
    }
    return name;
  }

  catalog::LiveCatalog catalog_{session_, {}};
  std::vector<sql::Field> fields_;
  std::map<std::string, std::string> work_tables_;  // By their columns.
};

std::string plain_query(const Formula& formula) {
  return "SEL " + formula.on_columns() + " FROM source";
}

TEST_F(SqlProperty, ParenthesesChangeNothing) {
  expect_same_results(plain_query, [](const Formula& formula) {
    return "SEL " + formula.in_parentheses() + " FROM source";
  });
}

TEST_F(SqlProperty, SelEqualsSelect) {
  expect_same_results(plain_query, [](const Formula& formula) {
    return "SELECT " + formula.on_columns() + " FROM source";
  });
}

// Inner parts come first, so that a failure names the smallest one.
void collect_worker_parts(const sql::Bound& tree, std::vector<const sql::Bound*>& parts) {
  if (!tree.has_fields || tree.is(sql::Bound::Kind::Field)) return;
  for (const auto& operand : tree.operands) collect_worker_parts(operand, parts);
  if (sql::to_worker(tree)) parts.push_back(&tree);
}

sql::Bound with_columns_for_fields(sql::Bound tree) {
  if (tree.is(sql::Bound::Kind::Field)) plan::replace_with(tree, sources.at(tree.index).name);
  for (auto& operand : tree.operands) operand = with_columns_for_fields(std::move(operand));
  return tree;
}

TEST_F(SqlProperty, AWorkerGivesTheServersResult) {
  for_all([&]() -> std::string {
    const auto formula = draw_formula();
    const auto tree = bind_to_fields(formula);
    std::vector<const sql::Bound*> parts;
    collect_worker_parts(tree, parts);
    for (const auto& record : draw_records()) {
      store(record);
      for (const auto* part : parts) {
        const auto [text, type] = sql::to_worker(*part).value();
        if (!letters_.provide_for(text)) return "the server's letters are not known";
        // As text, a CHAR has no padding, which a worker may leave out.
        const auto expected =
            by_server(fmt::format("SELECT CAST({} AS text) FROM source",
                                  sql::to_postgres(with_columns_for_fields(*part))));
        const auto found = by_slots({{"value", text, type}}, record,
                                    fmt::format("SELECT CAST({} AS text)", pg::slot_column(0)));
        if (!tally_.agree(expected, found)) {
          return fmt::format(
              "in {} for {}, the server gives {} and a worker {} for the part {}, for{}",
              formula.on_fields(), formula.target, expected, found, sql::to_postgres(*part),
              describe(record, formula));
        }
      }
    }
    return "";
  });
  EXPECT_GT(tally_.values(), 1800);
}

TEST_F(SqlProperty, AFieldEqualsAColumn) {
  int on_workers = 0;
  int divided = 0;
  for_all([&]() -> std::string {
    const auto formula = draw_formula();
    const auto insert = fmt::format("INSERT INTO result ({}) ", formula.target);
    const auto returning = " RETURNING " + formula.target;
    const auto on_columns = compile(insert + plain_query(formula)) + returning;

    std::vector<Slot> slots;
    plan::ValueBinder binder(slots, letters_, plan::ValueBinder::Use::Load);
    const auto tree = bind_to_fields(formula);
    const auto& column =
        *std::ranges::find(result_.columns, formula.target, &catalog::Column::name);
    const auto slot = binder.by_worker(column, tree);
    const auto on_slots = insert + "SELECT " + (slot ? *slot : binder.by_server(tree));
    if (tree.has_fields) ++(slot ? on_workers : divided);

    for (const auto& record : draw_records()) {
      store(record);
      const auto expected = by_server(on_columns);
      const auto found = by_slots(slots, record, on_slots, returning);
      if (!tally_.agree(expected, found)) {
        return fmt::format("{} for {} gives {} on columns and {} on fields, for{}",
                           formula.on_fields(), formula.target, expected, found,
                           describe(record, formula));
      }
    }
    return "";
  });
  EXPECT_GT(tally_.values(), 1200);
  EXPECT_GT(on_workers, 30);
  EXPECT_GT(divided, 30);
}

int64_t power_of_ten(int exponent) { return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1); }

// 1.25 is 125 units at a scale of 2.
std::string decimal_text(int64_t units, int scale) {
  auto text = fmt::format("{:0{}}", std::abs(units), scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return (units < 0 ? "-" : "") + text;
}

int64_t divide_half_to_even(int64_t dividend, int64_t divisor) {
  const int64_t quotient = dividend / divisor;
  const int64_t excess = 2 * std::abs(dividend % divisor) - std::abs(divisor);
  if (excess < 0 || (excess == 0 && quotient % 2 == 0)) return quotient;
  return quotient + ((dividend < 0) == (divisor < 0) ? 1 : -1);
}

class SqlRounding : public SqlProperty {
 protected:
  // `form` has @ for the column a, and `numbers` is a select list that gives its columns. The
  // result must be `dividend` / `divisor` units at `scale`.
  std::string check(const std::string& form, const std::string& numbers, int64_t dividend,
                    int64_t divisor, int scale) {
    const auto expected = '\'' + decimal_text(divide_half_to_even(dividend, divisor), scale) + '\'';
    halves_ += 2 * std::abs(dividend % divisor) == std::abs(divisor) ? 1 : 0;
    // An operand that is too long to repeat gets the formula that uses it once.
    for (const bool is_long : {false, true}) {
      const auto operand = is_long ? "COALESCE(" + join(Texts(40, "a")) + ")" : "a";
      const auto query = compile(
          fmt::format("SEL {} FROM (SEL {}) AS x", replace_all(form, "@", operand), numbers));
      if (query.find(is_long ? "regexp_replace(" : "trunc(") == std::string::npos) {
        return query + " lacks the formula that is to be tested";
      }
      if (const auto found = by_server(query); !tally_.agree(expected, found)) {
        return fmt::format("{} of {} gives {}, not {}, by the {} formula", form, numbers, found,
                           expected, is_long ? "long" : "short");
      }
    }
    return "";
  }

  void TearDown() override {
    EXPECT_GE(tally_.values(), 600);
    EXPECT_GT(halves_, 30);
  }

 private:
  int halves_ = 0;
};

std::string decimal_column(const char* name, int64_t units, int scale) {
  return fmt::format("CAST({} AS DECIMAL(18,{})) AS {}", decimal_text(units, scale), scale, name);
}

int64_t draw_sign() { return between(0, 1) == 0 ? 1 : -1; }
int64_t draw_size() { return between(0, between(0, 1) == 0 ? 12 : 99'999); }
// From a half, or else a near miss.
int64_t draw_miss() { return between(0, 1) == 0 ? 0 : between(-2, 2); }

TEST_F(SqlRounding, ACastRoundsHalvesToEven) {
  for_all([&] {
    const int scale = between(0, 4);
    const int dropped = between(1, 8);
    const int64_t unit = power_of_ten(dropped);
    int64_t units = draw_size() * unit;
    units += between(0, 3) == 0 ? between(0, static_cast<int>(unit)) : unit / 2 + draw_miss();
    units *= draw_sign();
    return check(fmt::format("CAST(@ AS DECIMAL(12,{}))", scale),
                 decimal_column("a", units, scale + dropped), units, unit, scale);
  });
}

TEST_F(SqlRounding, AQuotientRoundsHalvesToEven) {
  for_all([&] {
    const int left_scale = between(0, 3);
    const int right_scale = between(0, 3);
    const int scale = std::max(left_scale, right_scale);
    const int64_t shift = power_of_ten(scale + right_scale - left_scale);
    int64_t right = draw_size() + 1;
    int64_t left = draw_size();
    if (between(0, 2) > 0) {
      left = (2 * left + 1) * right + draw_miss();
      right *= 2 * shift;
    }
    left *= draw_sign();
    right *= draw_sign();
    return check(
        "@ / b",
        decimal_column("a", left, left_scale) + ", " + decimal_column("b", right, right_scale),
        left * shift, right, scale);
  });
}

}  // namespace
}  // namespace convoy::test
