#include "coordinator/catalog/pass_through.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/identical_rows.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/foreign_tables.h"
#include "coordinator/catalog/views.h"

namespace convoy::catalog {
namespace {

pg::RowValue row_value(const std::vector<const Column*>& columns,
                       const std::string& alias = "given") {
  pg::RowValue value;
  for (const auto* column : columns) {
    value.add(alias + "." + pg::quote_name(column->name), column->type);
  }
  return value;
}

// Teradata silently leaves identical rows out of an INSERT ... SELECT. Returns the rows that it has
// added, and nothing for other statements.
std::optional<int64_t> insert_new_rows(pg::Connection& session, sql::Span statement,
                                       const Table& table) {
  sql::Cursor cursor(statement);
  if (!cursor.accept({"INSERT", "INTO"})) return std::nullopt;
  cursor.dotted_name("a table");
  std::vector<const Column*> columns;
  const auto& list = cursor.peek().children;
  if (!list.empty() && !list[0].is_any({"SELECT", "WITH"}) && list[0].is_name()) {
    for (const auto name : sql::split(cursor.parentheses("columns"))) {
      columns.push_back(name.size() == 1 ? table.find(name[0].text) : nullptr);
    }
  }
  const bool overriding = cursor.accept({"OVERRIDING", "SYSTEM", "VALUE"});
  const auto query = cursor.rest();
  if (cursor.peek().is_any({"VALUES", "DEFAULT", "AS", "OVERRIDING"}) ||
      std::count(columns.begin(), columns.end(), nullptr) > 0 ||
      std::any_of(query.begin(), query.end(), [](const sql::Token& node) {
        return node.is_any({"CONFLICT", "RETURNING"});
      })) {
    return std::nullopt;
  }
  if (columns.empty()) {
    columns = table.insertable_columns();
    columns.resize(
        std::min(columns.size(), session.describe(sql::print(query), {}).columns.size()));
  }

  Insertion target{.table = table.sql()};
  std::vector<std::string> names;
  std::vector<std::string> definitions;
  std::string raising;
  for (const auto* column : columns) {
    target.columns.push_back({column->name, column->type});
    names.push_back(column->name);
    if (column->is_uppercase) {
      raising += fmt::format("UPDATE pg_temp.convoy_given SET {0} = upper({0});",
                             pg::quote_name(column->name));
    }
    definitions.push_back(pg::quote_name(column->name) + " " + column->type.name);
  }
  for (const auto* column : table.insertable_columns()) {
    if (std::find(columns.begin(), columns.end(), column) != columns.end()) continue;
    if (column->varies) return std::nullopt;
    target.defaulted.push_back({column->name, column->type, column->default_sql});
  }
  const auto value = row_value(columns);
  const auto added = session.run(fmt::format(
      "CREATE TEMP TABLE convoy_given ({0}); INSERT INTO pg_temp.convoy_given {1}; {7}"
      "INSERT INTO {2} ({3}) {4} SELECT DISTINCT ON ({5}) * FROM pg_temp.convoy_given AS given "
      "WHERE NOT {6}",
      join(definitions), sql::print(query), target.table, pg::quote_names(names),
      overriding ? "OVERRIDING SYSTEM VALUE" : "", value.distinct_on(),
      pg::in_target(target, value), raising));
  session.run("DROP TABLE pg_temp.convoy_given");
  return added.affected();
}

// With a key that cannot be NULL, the server keeps identical rows out by itself.
bool needs_checking(const Table& table) {
  return std::none_of(table.keys.begin(), table.keys.end(), [&](const auto& key) {
    return std::all_of(key.begin(), key.end(),
                       [&](const std::string& name) { return table.find(name)->not_null; });
  });
}

// Here and below, `age(xmin) <= 0` finds the rows that this transaction has written.
void raise_case(pg::Connection& session, const Table& table) {
  for (const auto& column : table.columns) {
    if (!column.is_uppercase) continue;
    session.run(
        fmt::format("UPDATE {0} SET {1} = upper({1}) WHERE age(xmin) <= 0 AND {1} <> upper({1})",
                    table.sql(), pg::quote_name(column.name)));
  }
}

void refuse_identical_rows(pg::Connection& session, const Table& table) {
  const auto columns = table.insertable_columns();
  if (session
          .run(fmt::format(
              "SELECT FROM {0} AS given JOIN {0} AS other ON {1} WHERE age(given.xmin) <= 0 "
              "AND (given.tableoid, given.ctid) <> (other.tableoid, other.ctid) LIMIT 1",
              table.sql(), row_value(columns).identical_to(row_value(columns, "other"))))
          .empty()) {
    return;
  }
  throw pg::Error({.sqlstate = "23505",
                   .message = fmt::format("Duplicate row in the SET table {}.", table.name),
                   .hint = "create the table as MULTISET if it may hold identical rows",
                   .code = 2802});
}

// Views may be waiting for the name of a new table or view.
void adopt_waiting_views(pg::Connection& session, sql::Span statement) {
  sql::Cursor cursor(statement);
  if (session.is_idle() || !cursor.accept({"CREATE"})) return;
  cursor.accept({"OR", "REPLACE"});
  cursor.accept({"UNLOGGED"});
  if (!cursor.accept_any({"TABLE", "VIEW"})) return;
  cursor.accept({"IF", "NOT", "EXISTS"});
  const auto created = find_relation(session, sql::table_name(cursor.dotted_name("a name")));
  if (created) adopt_views(session, *created);
}

}  // namespace

int64_t pass_through(pg::Connection& session, sql::Tokens statement, MissingSchema missing_schema) {
  const bool uses_rows =
      statement[0].is_any({"INSERT", "UPDATE", "DELETE", "MERGE", "SELECT", "WITH", "TRUNCATE"});
  std::vector<Table> written;
  for (const auto& relation : resolve_names(session, statement, missing_schema,
                                            uses_rows ? Instances::Use : Instances::Ignore)) {
    const auto& table = written.emplace_back(describe_table(session, relation));
    refuse_foreign_target(session, table);
    const auto added = table.is_set ? insert_new_rows(session, statement, table) : std::nullopt;
    if (added) return *added;
  }
  const int64_t rows = session.run(sql::print(statement)).affected();
  adopt_waiting_views(session, statement);
  for (const auto& table : written) {
    raise_case(session, table);
    if (table.is_set && needs_checking(table)) refuse_identical_rows(session, table);
  }
  return rows;
}

}  // namespace convoy::catalog
