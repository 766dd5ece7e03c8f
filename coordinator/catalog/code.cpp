#include "coordinator/catalog/code.h"

#include <algorithm>

#include "coordinator/sql/node.h"

namespace convoy::catalog {
namespace {

using sql::Cursor;
using sql::Node;
using sql::Span;

// Nothing where the server may divide the text otherwise: it nests comments, and has escapes in
// names.
std::optional<sql::Nodes> tokens_of(const std::string& source) {
  for (size_t at = source.find("/*"); at != std::string::npos;) {
    const size_t next = source.find("/*", at + 2);
    if (next < source.find("*/", at + 2)) return std::nullopt;
    at = next;
  }
  if (lower(source).find("u&\"") != std::string::npos) return std::nullopt;
  try {
    return sql::parse(source);
  } catch (const sql::Error&) {
    return std::nullopt;
  }
}

// A blank node beyond either end.
const Node& node_at(Span nodes, size_t i) {
  static const Node none;
  return i < nodes.size() ? nodes[i] : none;
}

Code::Insert take_insert(Cursor& cursor) {
  Code::Insert insert{lower(cursor.dotted_name("a table").back().text)};
  const auto& list = cursor.peek().children;
  if (!list.empty() && cursor.peek(1).is_any({"VALUES", "SELECT"})) {
    for (const auto& node : cursor.take()[0].children) insert.columns.insert(lower(node.text));
  }
  return insert;
}

void add_code(Span nodes, Code& code) {
  for (Cursor cursor(nodes); !cursor.done();) {
    if (cursor.accept({"INSERT", "INTO"})) {
      code.inserts.push_back(take_insert(cursor));
      continue;
    }
    const bool is_member = cursor.peek(1).is_name() && cursor.accept({"."});
    const auto& node = cursor.take()[0];
    if (node.is_name() || node.kind == Node::Kind::Field) code.names.insert(lower(node.text));
    code.has_query |= node.is_any({"FROM", "TABLE"});
    code.does_more |=
        !is_member && node.is_any({"UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "EXECUTE", "DO",
                                   "CREATE", "ALTER", "DROP", "REFRESH", "IMPORT", "GRANT",
                                   "REVOKE", "SET", "RESET", "DISCARD", "FETCH", "MOVE"});
    add_code(node.children, code);
  }
}

bool is_row(const Node& node) { return node.is_name() && is_one_of(node.text, {"new", "old"}); }

bool returns_own_row(Cursor value) {
  if (value.accept({"COALESCE"})) {
    const auto& rows = value.peek().children;
    return value.peek(1).is(";") && std::all_of(rows.begin(), rows.end(), [](const Node& node) {
             return is_row(node) || node.is(",");
           });
  }
  return (is_row(value.peek()) || value.peek().is("NULL")) && value.peek(1).is(";");
}

// A variable is set at the start of a statement, or in the list after one of a few words. False if
// anything but single columns of the row may be.
bool add_columns_set(Span nodes, Names& columns) {
  bool in_targets = false;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto& node = nodes[i];
    const auto& before = node_at(nodes, i - 1);
    if (node.is(";") || (node.is_any({"FROM", "IN"}) && !before.is("."))) in_targets = false;
    in_targets |= node.is_any({"INTO", "FOR", "FOREACH", "DIAGNOSTICS"}) && !before.is("INSERT");
    if (node.is_any({"CALL", "ALIAS"}) || !add_columns_set(node.children, columns) ||
        (node.is("RETURN") && !returns_own_row(Cursor(nodes.subspan(i + 1))))) {
      return false;
    }
    if (!is_row(node)) continue;
    if (before.is(".")) return false;
    const bool is_first =
        before.is(";") || before.is_any({"DECLARE", "BEGIN", "THEN", "ELSE", "LOOP"});
    if (!in_targets && !is_first) continue;
    if (!node_at(nodes, i + 1).is(".")) return false;
    columns.insert(lower(node_at(nodes, i + 2).text));
  }
  return true;
}

}  // namespace

Code read_code(const std::string& source) {
  const auto nodes = tokens_of(source);
  Code code{.does_more = !nodes};
  try {
    if (nodes) add_code(*nodes, code);
  } catch (const sql::Error&) {
    code.does_more = true;
  }
  return code;
}

std::optional<Names> columns_set_by(const std::string& source) {
  const auto nodes = tokens_of(source);
  Names columns;
  if (!nodes || !add_columns_set(*nodes, columns)) return std::nullopt;
  return columns;
}

}  // namespace convoy::catalog
