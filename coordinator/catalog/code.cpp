#include "coordinator/catalog/code.h"

#include <algorithm>

#include "coordinator/sql/parse/token.h"

namespace convoy::catalog {
namespace {

using sql::Cursor;
using sql::Span;
using sql::Token;

// Nothing where the server may divide the text otherwise: it nests comments, and has escapes in
// names.
std::optional<sql::Tokens> tokens_of(const std::string& source) {
  for (size_t at = source.find("/*"); at != std::string::npos;) {
    const size_t next = source.find("/*", at + 2);
    if (next < source.find("*/", at + 2)) return std::nullopt;
    at = next;
  }
  if (lower(source).find("u&\"") != std::string::npos) return std::nullopt;
  try {
    return sql::tokenize(source);
  } catch (const sql::Error&) {
    return std::nullopt;
  }
}

// A blank token beyond either end.
const Token& node_at(Span tokens, size_t i) {
  static const Token none;
  return i < tokens.size() ? tokens[i] : none;
}

Code::Insert take_insert(Cursor& cursor) {
  Code::Insert insert{lower(cursor.dotted_name("a table").back().text)};
  const auto& list = cursor.peek().children;
  if (!list.empty() && cursor.peek(1).is_any({"VALUES", "SELECT"})) {
    for (const auto& token : cursor.take()[0].children) insert.columns.insert(lower(token.text));
  }
  return insert;
}

void add_code(Span tokens, Code& code) {
  for (Cursor cursor(tokens); !cursor.done();) {
    if (cursor.accept({"INSERT", "INTO"})) {
      code.inserts.push_back(take_insert(cursor));
      continue;
    }
    const bool is_member = cursor.peek(1).is_name() && cursor.accept({"."});
    const auto& token = cursor.take()[0];
    if (token.is_name() || token.kind == Token::Kind::Field) code.names.insert(lower(token.text));
    code.has_query |= token.is_any({"FROM", "TABLE"});
    code.does_more |=
        !is_member && token.is_any({"UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "EXECUTE",
                                    "DO", "CREATE", "ALTER", "DROP", "REFRESH", "IMPORT", "GRANT",
                                    "REVOKE", "SET", "RESET", "DISCARD", "FETCH", "MOVE"});
    add_code(token.children, code);
  }
}

bool is_row(const Token& token) { return token.is_name() && is_one_of(token.text, {"new", "old"}); }

bool returns_own_row(Cursor value) {
  if (value.accept({"COALESCE"})) {
    const auto& rows = value.peek().children;
    return value.peek(1).is(";") && std::all_of(rows.begin(), rows.end(), [](const Token& token) {
             return is_row(token) || token.is(",");
           });
  }
  return (is_row(value.peek()) || value.peek().is("NULL")) && value.peek(1).is(";");
}

// A variable is set at the start of a statement, or in the list after one of a few words. False if
// anything but single columns of the row may be.
bool add_columns_set(Span tokens, Names& columns) {
  bool in_targets = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    const auto& before = node_at(tokens, i - 1);
    if (token.is(";") || (token.is_any({"FROM", "IN"}) && !before.is("."))) in_targets = false;
    in_targets |= token.is_any({"INTO", "FOR", "FOREACH", "DIAGNOSTICS"}) && !before.is("INSERT");
    if (token.is_any({"CALL", "ALIAS"}) || !add_columns_set(token.children, columns) ||
        (token.is("RETURN") && !returns_own_row(Cursor(tokens.subspan(i + 1))))) {
      return false;
    }
    if (!is_row(token)) continue;
    if (before.is(".")) return false;
    const bool is_first =
        before.is(";") || before.is_any({"DECLARE", "BEGIN", "THEN", "ELSE", "LOOP"});
    if (!in_targets && !is_first) continue;
    if (!node_at(tokens, i + 1).is(".")) return false;
    columns.insert(lower(node_at(tokens, i + 2).text));
  }
  return true;
}

bool reads_only_clock(Span tokens) {
  return std::ranges::all_of(tokens, [](const Token& token) {
    if (token.is_parentheses()) return reads_only_clock(token.children);
    return token.kind == Token::Kind::Number || token.string_value() || token.is(",") ||
           token.is("::") ||
           token.is_any({"now", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE",
                         "transaction_timestamp", "statement_timestamp", "clock_timestamp",
                         "timezone", "AT", "TIME", "ZONE", "text"});
  });
}

}  // namespace

Code read_code(const std::string& source) {
  const auto tokens = tokens_of(source);
  Code code{.does_more = !tokens};
  try {
    if (tokens) add_code(*tokens, code);
  } catch (const sql::Error&) {
    code.does_more = true;
  }
  return code;
}

std::optional<Names> columns_set_by(const std::string& source) {
  const auto tokens = tokens_of(source);
  Names columns;
  if (!tokens || !add_columns_set(*tokens, columns)) return std::nullopt;
  return columns;
}

std::vector<Timestamping> timestamps_set_by(const std::string& source) {
  const auto tokens = tokens_of(source).value_or(sql::Tokens());
  Cursor cursor(tokens);
  if (!cursor.accept({"BEGIN"})) return {};
  std::vector<Timestamping> found;
  while (cursor.accept({"NEW", "."}) && cursor.peek().is_name()) {
    const auto& name = cursor.take()[0];
    if (!cursor.accept({":="}) && !cursor.accept({":", "="}) && !cursor.accept({"="})) return {};
    const auto value = cursor.take(sql::split(cursor.rest(), ";").at(0).size());
    // A bare string may be 'now', which is read only once.
    if (value.empty() || value[0].kind != Token::Kind::Word || !reads_only_clock(value) ||
        !cursor.accept({";"})) {
      return {};
    }
    found.push_back(
        {name.kind == Token::Kind::Word ? lower(name.text) : name.text, sql::print(value)});
  }
  if (!cursor.accept({"RETURN", "NEW", ";", "END"})) return {};
  cursor.accept({";"});
  return cursor.done() ? found : std::vector<Timestamping>();
}

}  // namespace convoy::catalog
