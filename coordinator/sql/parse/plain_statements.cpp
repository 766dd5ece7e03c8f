#include "coordinator/sql/parse/plain_statements.h"

#include <fmt/core.h>

#include "coordinator/sql/parse/description.h"
#include "coordinator/sql/parse/postgres_parser.h"
#include "coordinator/sql/parse/transactions.h"

namespace convoy::sql {
namespace {

using Result = std::optional<Statements>;

Result in_postgres(std::string_view pattern, const std::vector<Span>& arguments, size_t at) {
  auto tokens = compose(pattern, arguments, at);
  check_syntax(tokens);
  return Statements{{std::move(tokens)}};
}

void refuse_unsupported(const Cursor& cursor) {
  const auto& first = cursor.peek();
  const auto& second = cursor.peek(1);
  if (first.is_any({"CREATE", "REPLACE"}) &&
      second.is_any({"ERROR", "FUNCTION", "TRIGGER", "FOREIGN", "TYPE"})) {
    throw unsupported(
        first.byte_offset,
        fmt::format("Teradata's {} {}{} is not supported", upper(first.text), upper(second.text),
                    second.is_any({"ERROR", "FOREIGN"}) ? " TABLE" : ""),
        "write it in PostgreSQL's SQL");
  }
}

// Whoever runs a request acts on its BT and ET. There are no MultiLoad locks or error logs to
// release. A join index or a hash index only makes Teradata faster. Text sorts by code point
// already, and a procedure is compiled at each call.
bool has_no_effect(Cursor cursor) {
  const auto starts_with_both = [&](std::string_view verb, std::string_view object) {
    return cursor.peek().is(verb) && cursor.peek(1).is(object);
  };
  const auto has = [&](std::string_view word) { return split(cursor.rest(), word).size() > 1; };
  if (cursor.accept({"RELEASE", "MLOAD"}) || cursor.accept({"DROP", "ERROR", "TABLE"}) ||
      cursor.accept({"SET", "QUERY_BAND"}) || cursor.accept({"DROP", "STATISTICS", "ON"}) ||
      cursor.accept({"SET", "SESSION", "COLLATION", "ASCII"}) ||
      cursor.accept({"SET", "SESSION", "ACCOUNT"}) ||
      cursor.accept({"SET", "SESSION", "CHARACTER", "SET", "UNICODE", "PASS", "THROUGH"}) ||
      (starts_with_both("DROP", "STATISTICS") && has("COLUMN")) ||
      (starts_with_both("ALTER", "PROCEDURE") && has("COMPILE")) ||
      cursor.accept({"DROP", "STATS"}) || cursor.accept({"SET", "SESSION", "DATEFORM"}) ||
      cursor.accept({"MODIFY", "DATABASE"}) || cursor.accept({"SET", "ROLE", "ALL"}) ||
      cursor.accept({"FLUSH", "QUERY", "LOGGING"}) || cursor.accept({"DIAGNOSTIC"}) ||
      (cursor.peek().is_any({"CREATE", "DROP"}) && cursor.peek(1).is_any({"JOIN", "HASH"}) &&
       cursor.peek(2).is("INDEX"))) {
    return true;
  }
  return boundary_of(cursor.rest()).has_value();
}

Result about_database(Cursor cursor) {
  const size_t at = cursor.peek().byte_offset;
  if (cursor.accept({"DATABASE"}) || cursor.accept({"SET", "SESSION", "DATABASE"})) {
    const auto name = cursor.dotted_name("the database's name");
    if (!cursor.done() || name.size() > 1) throw cursor.expected("the end of the statement");
    return Statements{{Tokens(name.begin(), name.end()), Statement::Kind::UseDatabase}};
  }
  if (cursor.accept({"DROP", "DATABASE"})) {
    return in_postgres("DROP SCHEMA $1", {cursor.rest()}, at);
  }
  // The rest is about space and journals.
  if (cursor.accept({"CREATE", "DATABASE"}) || cursor.accept({"CD"})) {
    return in_postgres("CREATE SCHEMA $1", {cursor.dotted_name("the database's name")}, at);
  }
  return std::nullopt;
}

Result statistics(Cursor cursor) {
  const size_t at = cursor.take()[0].byte_offset;
  const auto parts = split(cursor.rest(), "ON");
  cursor.accept({"SUMMARY"});
  if (!cursor.accept_any({"STATISTICS", "STATS", "STAT"})) throw cursor.expected("STATISTICS");
  return in_postgres(
      "ANALYZE $1",
      {Cursor(parts.size() > 1 ? parts.back() : cursor.rest(), at).dotted_name("the table's name")},
      at);
}

Result comment(Cursor cursor) {
  const size_t at = cursor.take()[0].byte_offset;
  cursor.accept({"ON"});
  auto kind = cursor.peek().is_any({"TABLE", "VIEW", "COLUMN"}) ? upper(cursor.take()[0].text) : "";
  if (cursor.accept({"DATABASE"})) kind = "SCHEMA";
  if (cursor.accept_any({"USER", "ROLE"})) kind = "ROLE";
  const auto name = cursor.dotted_name("a name");
  if (kind.empty()) kind = name.size() > 3 ? "COLUMN" : "TABLE";
  cursor.accept_any({"AS", "IS"});
  return in_postgres(fmt::format("COMMENT ON {} $1 IS $2", kind), {name, cursor.rest()}, at);
}

}  // namespace

Renaming read_renaming(Span statement) {
  Cursor in(statement);
  const bool is_macro = in.take(2)[1].is("MACRO");
  auto from = table_name(in.dotted_name("a name"));
  if (!in.accept_any({"TO", "AS"})) throw in.expected("TO");
  const size_t at = in.peek().byte_offset;
  const auto to = table_name(in.dotted_name("its new name"));
  if (!in.done()) throw in.expected("the end of the statement");
  if (!from.schema.empty() && !to.schema.empty() && !same_word(from.schema, to.schema)) {
    throw Error(at, "RENAME cannot move an object to another database");
  }
  if (from.schema.empty()) from.schema = to.schema;
  return {is_macro, std::move(from), to.name};
}

std::optional<Statements> plain_statement(Span tokens, const Settings& /*settings*/,
                                          const IsPostgres& is_postgres) {
  const Cursor cursor(tokens);
  if (has_no_effect(cursor)) return Statements();
  if (auto found = about_database(cursor)) return found;
  if (cursor.peek().is("HELP") || (cursor.peek().is("SHOW") && !is_postgres())) {
    read_description(tokens);
    return Statements{{Tokens(tokens.begin(), tokens.end()), Statement::Kind::Describe}};
  }
  if (cursor.peek().is("RENAME") && cursor.peek(1).is_any({"MACRO", "PROCEDURE"})) {
    read_renaming(tokens);
    return Statements{{Tokens(tokens.begin(), tokens.end()), Statement::Kind::RenameRoutine}};
  }
  if (cursor.peek().is("COLLECT")) return statistics(cursor);
  if (cursor.peek().is("COMMENT") && !is_postgres()) return comment(cursor);
  try {
    refuse_unsupported(cursor);
  } catch (const Error&) {
    if (!is_postgres()) throw;
  }
  return std::nullopt;
}

}  // namespace convoy::sql
