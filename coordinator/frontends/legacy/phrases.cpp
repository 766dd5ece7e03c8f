#include "coordinator/frontends/legacy/phrases.h"

#include <fmt/core.h>

#include <map>

#include "common/pg/quote.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::legacy {
namespace {

std::string read_sizes(Statement& statement) {
  if (!statement.is_at({"("})) return "";
  auto inside = statement.parentheses();
  auto text = inside.accept("*") ? "38" : std::to_string(inside.number());
  if (inside.accept(",")) text += "," + std::to_string(inside.number());
  inside.expect_end();
  return '(' + text + ')';
}

std::string read_constant(Statement& statement) {
  if (statement.is_at_quote()) return compose::string_of(statement.string());
  const std::string sign = statement.accept("-") ? "-" : "";
  if (statement.is_done() || !is_digit(statement.peek()[0]) ||
      statement.peek().find_first_not_of("0123456789.") != std::string_view::npos) {
    throw statement.error("a number or text in quotes is expected here");
  }
  return sign + statement.take();
}

// A token of a condition, in a job script's terms.
std::string read_term(Statement& statement) {
  static const std::map<std::string, std::string> comparisons{
      {"EQ", "="}, {"NE", "<>"}, {"LT", "<"}, {"LE", "<="}, {"GT", ">"}, {"GE", ">="}};
  if (const auto word = statement.accept_any({"EQ", "NE", "LT", "LE", "GT", "GE"})) {
    return comparisons.at(*word);
  }
  if (statement.accept({"NOT", "="})) return "<>";
  if (statement.is_at({"AND", "OR", "NOT", "IS", "NULL", "(", ")", "=", "<>", "!=",
                       "^=",  "<",  "<=",  ">",  ">=",   "+", "-", "*", "/",  "||"})) {
    return upper(statement.take());
  }
  if (statement.peek().starts_with('\'') || is_digit(statement.peek()[0])) {
    return read_constant(statement);
  }
  if (statement.is_at({"LIKE", "BETWEEN", "IN", "MOD", "CASE"})) {
    throw statement.unknown_option("a condition");
  }
  statement.accept(":");
  auto name = pg::quote_name(statement.name());
  if (statement.is_at({"("})) throw statement.refusal("a function in a condition");
  return name;
}

}  // namespace

void set(Attributes& attributes, const std::string& name, std::string value) {
  std::erase_if(attributes, [&](const auto& entry) { return entry.first == name; });
  attributes.emplace_back(name, std::move(value));
}

std::string read_type(Statement& statement) {
  if (statement.accept({"LONG", "VARCHAR"})) return "VARCHAR(64000)";
  if (statement.accept({"DOUBLE", "PRECISION"}) || statement.accept_any({"FLOAT", "REAL"})) {
    return "FLOAT";
  }
  if (statement.accept_any({"CHAR", "CHARS", "CHARACTER", "CHARACTERS"})) {
    const std::string type = statement.accept("VARYING") ? "VARCHAR" : "CHAR";
    return type + (statement.is_at({"("}) ? read_sizes(statement) : "(1)");
  }
  if (statement.accept_any({"DEC", "DECIMAL", "NUMERIC"})) return "DECIMAL" + read_sizes(statement);
  if (statement.accept("INT")) return "INTEGER";
  const auto word =
      statement.accept_any({"VARCHAR", "BYTE", "VARBYTE", "BYTEINT", "SMALLINT", "INTEGER",
                            "BIGINT", "NUMBER", "DATE", "ANSIDATE", "TIME", "TIMESTAMP"});
  if (!word) throw statement.unknown_option("a field's type");
  return *word + read_sizes(statement);
}

Condition read_condition(Statement& statement, std::initializer_list<std::string_view> ends) {
  std::vector<std::string> terms;
  int depth = 0;
  while (!statement.is_done() && (depth > 0 || !statement.is_at(ends))) {
    const bool negated = statement.accept({"NOT", "IN"});
    if (!negated && !statement.accept("IN")) {
      terms.push_back(read_term(statement));
      depth += terms.back() == "(" ? 1 : terms.back() == ")" ? -1 : 0;
      if (depth < 0) break;
      continue;
    }
    if (terms.empty() || !terms.back().starts_with('"') ||
        (terms.size() > 1 && !is_one_of(terms.end()[-2], {"AND", "OR", "NOT", "("}))) {
      throw statement.refusal("IN after anything but a field");
    }
    std::vector<std::string> tests;
    auto list = statement.parentheses();
    do {
      tests.push_back(terms.back() + (negated ? " <> " : " = ") + read_constant(list));
    } while (list.accept(","));
    list.expect_end();
    terms.back() = '(' + join(tests, negated ? " AND " : " OR ") + ')';
  }
  if (terms.empty() || depth != 0) throw statement.error("the condition is not whole");
  while (terms.size() == 5 && terms.front() == "(" && terms.back() == ")") {
    terms = {terms[1], terms[2], terms[3]};
  }
  Condition condition{join(terms, " ")};
  if (terms.size() == 3 && terms[0].starts_with('"') && terms[1] == "=" &&
      !terms[2].starts_with('"')) {
    condition.field = lower(terms[0]);
    condition.constant = terms[2];
  }
  return condition;
}

Field read_defined_field(Statement& statement) {
  Field field{statement.name()};
  const bool is_enclosed = statement.is_at({"("});
  std::optional<Statement> enclosed;
  auto& inside = is_enclosed ? enclosed.emplace(statement.parentheses()) : statement;
  field.type = read_type(inside);
  if (!is_enclosed) return field;
  inside.accept(",");
  if (inside.accept("NULLIF")) {
    inside.accept("=");
    field.null_condition = pg::quote_name(field.name) + " = " + read_constant(inside);
  }
  if (!inside.is_done()) throw inside.unknown_option("a field");
  return field;
}

void read_vartext(Statement& statement, Input& input) {
  auto& attributes = input.attributes;
  input.format = "Delimited";
  statement.accept("DELIMITER");
  if (statement.is_at_quote()) {
    const auto delimiter = statement.string();
    set(attributes, statement.accept_any({"X", "XB", "XC"}) ? "TextDelimiterHex" : "TextDelimiter",
        delimiter);
  }
  while (true) {
    if (statement.accept("NOSTOP")) {
      set(attributes, "RejectMalformed", "Yes");
    } else if (statement.accept("EFILE")) {
      set(attributes, "RecordErrorFileName", statement.path());
    } else if (statement.accept("QUOTE")) {
      set(attributes, "QuotedData",
          statement.accept_any({"NO", "OPTIONAL", "YES"}).value_or("YES"));
      if (statement.is_at_quote()) set(attributes, "OpenQuoteMark", statement.string());
      if (statement.is_at_quote()) set(attributes, "CloseQuoteMark", statement.string());
    } else if (statement.accept("TRIM")) {
      set(attributes, "TrimColumns",
          statement.accept_any({"NONE", "LEADING", "TRAILING", "BOTH"}).value_or("BOTH"));
      if (statement.is_at_quote()) set(attributes, "TrimChar", statement.string());
    } else if (!statement.accept("DISPLAY_ERRORS") && !statement.accept({"DISPLAY", "ERRORS"})) {
      return;
    }
  }
}

std::string read_format(Statement& statement) {
  if (statement.accept_any({"FASTLOAD", "FORMATTED"})) return "Formatted";
  if (statement.accept_any({"UNFORMAT", "UNFORMATTED"})) return "Unformatted";
  if (statement.accept("BINARY")) return "Binary";
  if (statement.accept("TEXT")) return "Text";
  throw statement.unknown_option("a record format");
}

void set_records(uint64_t first, std::optional<uint64_t> last, const Statement& statement,
                 Input& input) {
  if (first < 1 || last.value_or(first) < first) {
    throw statement.error("this leaves no record to read");
  }
  set(input.attributes, "SkipRows", std::to_string(first - 1));
  std::erase_if(input.attributes, [](const auto& entry) { return entry.first == "MaxRecords"; });
  if (last) set(input.attributes, "MaxRecords", std::to_string(*last - first + 1));
}

bool accept_session_option(Statement& statement, Attributes& attributes) {
  if (statement.accept("SESSIONS")) {
    if (!statement.accept("*")) set(attributes, "MaxSessions", std::to_string(statement.number()));
    // The fewest is a matter of Teradata's own parallelism.
    if (!statement.accept("*")) statement.accept_number();
    return true;
  }
  if (statement.accept("DATAENCRYPTION")) {
    set(attributes, "DataEncryption", statement.accept_any({"ON", "OFF"}) == "OFF" ? "No" : "Yes");
    return true;
  }
  const auto word = statement.accept_any({"TENACITY", "SLEEP"});
  if (word) {
    set(attributes, word == "SLEEP" ? "TenacitySleep" : "TenacityHours",
        std::to_string(statement.number()));
  }
  return word.has_value();
}

bool is_at_dml(Statement& statement) {
  return !statement.has_dot() && statement.is_at({"INS", "INSERT", "UPD", "UPDATE", "DEL", "DELETE",
                                                  "MERGE", "EXEC", "EXECUTE"});
}

std::string read_dml(Statement& statement, std::string* wildcard_table) {
  if (auto rest = statement; rest.accept_any({"INS", "INSERT"})) {
    rest.accept("INTO");
    const auto table = rest.table();
    if (rest.accept({".", "*"})) {
      rest.expect_end();
      if (wildcard_table != nullptr) *wildcard_table = table;
      return "$INSERT " + compose::string_of(table);
    }
  }
  const auto text = statement.rest();
  try {
    sql::tokenize(text);
  } catch (const sql::Error& error) {
    throw statement.error_at(error.byte_offset, error.what(), error.hint, error.kind);
  }
  return compose::string_of(text + ';');
}

}  // namespace convoy::legacy
