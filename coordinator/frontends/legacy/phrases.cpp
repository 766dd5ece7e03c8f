#include "coordinator/frontends/legacy/phrases.h"

#include <fmt/core.h>

#include "coordinator/sql/parse/statement.h"

namespace convoy::legacy {
namespace {

std::string unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return is_quoted ? replace_all(text.substr(1, text.size() - 2), "\"\"", "\"") : std::string(text);
}

// Such as 10, * and 2M.
int64_t read_size(Statement& statement) {
  if (statement.accept("*")) return 38;
  const auto text = upper(statement.peek());
  const size_t unit =
      text.empty() ? std::string_view::npos : std::string_view("KMG").find(text.back());
  const auto count = unit == std::string_view::npos
                         ? std::nullopt
                         : parse_integer(text.substr(0, text.size() - 1));
  if (!count || *count > 1 << 22) return static_cast<int64_t>(statement.number());
  statement.take();
  return *count << (10 * (unit + 1));
}

std::string read_type_name(Statement& statement) {
  if (statement.accept({"DOUBLE", "PRECISION"}) || statement.accept_any({"FLOAT", "REAL"})) {
    return "FLOAT";
  }
  if (statement.accept_any({"CHAR", "CHARS", "CHARACTER", "CHARACTERS"})) {
    return statement.accept("VARYING") ? "VARCHAR" : "CHAR";
  }
  if (statement.accept_any({"DEC", "DECIMAL", "NUMERIC"})) return "DECIMAL";
  if (statement.accept("INT")) return "INTEGER";
  const auto word = statement.accept_any({"VARCHAR", "BYTE", "VARBYTE", "BYTEINT", "SMALLINT",
                                          "INTEGER", "BIGINT", "NUMBER", "DATE", "ANSIDATE", "TIME",
                                          "TIMESTAMP", "BLOB", "CLOB", "JSON", "XML"});
  if (!word) throw statement.unknown_option("a field's type");
  return *word;
}

// They say how the server compares the field, which its use in the statement decides here.
void skip_type_attributes(Statement& statement) {
  while (true) {
    if (statement.accept({"CHARACTER", "SET"})) {
      statement.name();
    } else if (!statement.accept({"NOT", "CASESPECIFIC"}) && !statement.accept({"NOT", "NULL"})) {
      return;
    }
  }
}

}  // namespace

void set(script::Reference& user, std::string_view attribute, std::string value,
         const Statement& where) {
  script::set(user, attribute, where.located(std::move(value)));
}

std::array<std::string, 3> read_logon_parts(Statement& statement) {
  const auto text = statement.rest();
  std::vector<std::string> parts(1);
  int depth = 0;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted ^= c == '"';
    if (!is_quoted) depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && !is_quoted && depth <= 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  if (parts.size() == 1 && std::ranges::count(text, '/') > 1) {
    throw statement.error("the LOGON must read tdpid/user,password",
                          "with a database and no password, end it with the comma");
  }
  const size_t slash = parts[0].rfind('/', parts[0].find_first_of("\"("));
  parts.insert(parts.begin(), slash == std::string::npos ? "" : parts[0].substr(0, slash));
  parts[1].erase(0, slash + 1);
  // A mistyped password must not go to the server as a name, which its message would show.
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto part = trim(parts[i]);
    const bool may_have_blanks = i > 2 || part.find_first_of("\"(") != std::string_view::npos;
    if (part.find_first_of(may_have_blanks ? "\n" : " \t\n") == std::string_view::npos) continue;
    throw statement.error("the LOGON must read tdpid/user,password",
                          "is a comma or a semicolon missing?");
  }
  parts.resize(3);
  return {unquoted(parts[0]), unquoted(parts[1]), unquoted(parts[2])};
}

script::ColumnType read_type(Statement& statement) {
  if (statement.accept({"LONG", "VARCHAR"})) return {"VARCHAR", {64000}};
  script::ColumnType type{read_type_name(statement)};
  if (statement.is_at({"("})) {
    auto inside = statement.parentheses();
    do {
      type.sizes.push_back(read_size(inside));
    } while (inside.accept(","));
    inside.expect_end();
  } else if (type.name == "CHAR") {
    type.sizes = {1};
  }
  if (statement.accept({"WITH", "TIME", "ZONE"})) type.name += " WITH TIME ZONE";
  skip_type_attributes(statement);
  type.deferred_by_name =
      statement.accept({"AS", "DEFERRED", "BY", "NAME"}) || statement.accept({"AS", "DEFERRED"});
  return type;
}

Field read_defined_field(Statement& statement) {
  Field field{statement.located(statement.name())};
  const bool is_enclosed = statement.is_at({"("});
  std::optional<Statement> enclosed;
  auto& inside = is_enclosed ? enclosed.emplace(statement.parentheses()) : statement;
  field.type = read_type(inside);
  if (!is_enclosed) return field;
  inside.accept(",");
  if (inside.accept("NULLIF")) {
    using Kind = script::Expression::Kind;
    inside.accept("=");
    auto constant = inside.is_at_quote()
                        ? script::Expression{Kind::String, inside.located(inside.string())}
                        : read_expression(inside, {});
    field.null_condition = {
        Kind::Operation, inside.located("="), {{Kind::Column, field.name}, std::move(constant)}};
  }
  if (!inside.is_done()) throw inside.unknown_option("a field");
  return field;
}

void read_module(Statement& statement, script::Reference& user) {
  set(user, "AccessModuleName", statement.path(), statement);
  if (statement.is_at_quote()) set(user, "AccessModuleInitStr", statement.string(), statement);
}

std::string read_command_line(Statement& statement) {
  auto line = statement.rest();
  if (line.ends_with(';') && !line.ends_with("\\;")) line.pop_back();
  return line;
}

void read_vartext(Statement& statement, Input& input) {
  auto& attributes = input.reader;
  input.format = "Delimited";
  statement.accept("DELIMITER");
  if (statement.is_at_quote()) {
    const auto delimiter = statement.string();
    set(attributes, statement.accept_any({"X", "XB", "XC"}) ? "TextDelimiterHex" : "TextDelimiter",
        delimiter, statement);
  }
  while (true) {
    if (statement.accept("NOSTOP")) {
      set(attributes, "RejectMalformed", "Yes", statement);
    } else if (statement.accept("EFILE")) {
      set(attributes, "RecordErrorFileName", statement.path(), statement);
    } else if (statement.accept("QUOTE")) {
      set(attributes, "QuotedData", statement.accept_any({"NO", "OPTIONAL", "YES"}).value_or("YES"),
          statement);
      if (statement.is_at_quote()) set(attributes, "OpenQuoteMark", statement.string(), statement);
      if (statement.is_at_quote()) set(attributes, "CloseQuoteMark", statement.string(), statement);
    } else if (statement.accept("TRIM")) {
      set(attributes, "TrimColumns",
          statement.accept_any({"NONE", "LEADING", "TRAILING", "BOTH"}).value_or("BOTH"),
          statement);
      if (statement.is_at_quote()) set(attributes, "TrimChar", statement.string(), statement);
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
  script::unset(input.reader, "SkipRows");
  script::unset(input.reader, "MaxRecords");
  if (first > 1) set(input.reader, "SkipRows", std::to_string(first - 1), statement);
  if (last) set(input.reader, "MaxRecords", std::to_string(*last - first + 1), statement);
}

bool accept_session_option(Statement& statement, script::Reference& attributes) {
  if (statement.accept("SESSIONS")) {
    if (!statement.accept("*")) {
      set(attributes, "MaxSessions", std::to_string(statement.number()), statement);
    }
    // The fewest is a matter of Teradata's own parallelism.
    if (!statement.accept("*")) statement.accept_number();
    return true;
  }
  if (statement.accept("DATAENCRYPTION")) {
    set(attributes, "DataEncryption", statement.accept_any({"ON", "OFF"}) == "OFF" ? "No" : "Yes",
        statement);
    return true;
  }
  const auto word = statement.accept_any({"TENACITY", "SLEEP"});
  if (word) {
    set(attributes, word == "SLEEP" ? "TenacitySleep" : "TenacityHours",
        std::to_string(statement.number()), statement);
  }
  return word.has_value();
}

bool is_at_dml(Statement& statement) {
  return !statement.has_dot() && statement.is_at({"INS", "INSERT", "UPD", "UPDATE", "DEL", "DELETE",
                                                  "MERGE", "EXEC", "EXECUTE"});
}

bool is_at_query(Statement& statement) {
  auto rest = statement;
  const bool locks = rest.accept_any({"LOCK", "LOCKING"}).has_value();
  while (locks && !rest.is_done() &&
         !rest.is_at({"SEL", "SELECT", "WITH", "INS", "INSERT", "UPD", "UPDATE", "DEL", "DELETE",
                      "MERGE", "CREATE"})) {
    rest.take();
  }
  return rest.is_at({"SEL", "SELECT", "WITH", "("});
}

bool is_at_sql(Statement& statement) {
  return is_at_query(statement) || is_at_dml(statement) ||
         statement.is_at({"CREATE",    "CT",       "CV",       "CM",      "CD",      "DROP",
                          "ALTER",     "REPLACE",  "RENAME",   "MODIFY",  "COLLECT", "COMMENT",
                          "GRANT",     "REVOKE",   "GIVE",     "RELEASE", "CALL",    "LOCK",
                          "LOCKING",   "TRUNCATE", "ANALYZE",  "VACUUM",  "DO",      "REFRESH",
                          "COMMIT",    "ABORT",    "ROLLBACK", "BT",      "ET",      "BEGIN",
                          "END",       "DATABASE", "SET",      "USING",   "HELP",    "SHOW",
                          "DIAGNOSTIC"});
}

std::optional<std::string> accept_query_band(Statement& statement) {
  auto rest = statement;
  if (!rest.accept({"SET", "QUERY_BAND", "="}) || (!rest.is_at_quote() && !rest.is_at({"NONE"}))) {
    return std::nullopt;
  }
  auto band = rest.accept("NONE") ? "" : rest.string();
  rest.accept("UPDATE");
  rest.accept({"FOR", "SESSION"});
  rest.accept("VOLATILE");
  if (!rest.is_done()) return std::nullopt;
  statement = rest;
  return band;
}

script::Text with_semicolon(script::Text sql) {
  sql.append({";", sql.location(sql.value.size())});
  return sql;
}

script::Statement read_dml(Statement& statement, script::Text* wildcard_table) {
  if (auto rest = statement; rest.accept_any({"INS", "INSERT"})) {
    rest.accept("INTO");
    const auto table = rest.located(rest.table());
    if (rest.accept({".", "*"})) {
      rest.expect_end();
      if (wildcard_table != nullptr) *wildcard_table = table;
      return {table, true};
    }
  }
  return {with_semicolon(statement.rest_as_text())};
}

script::Text read_sql(Statement& statement) {
  if (!is_at_sql(statement)) {
    throw statement.error("this is no command or statement that Convoy takes here",
                          "docs/utilities.md lists them");
  }
  auto text = statement.rest_as_text();
  try {
    sql::parse_statements(text.value, {});
  } catch (const sql::Error& error) {
    throw statement.error_at(error.byte_offset, error.what(), error.hint, error.kind);
  }
  return text;
}

}  // namespace convoy::legacy
