#include "coordinator/catalog/describe.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/catalog/declared_indexes.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/catalog/procedures.h"
#include "coordinator/catalog/table_ddl.h"
#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/parse/description.h"
#include "coordinator/sql/parse/macro.h"

namespace convoy::catalog {
namespace {

using pg::quote_literal;

// A column of an answer. Text that is longer than its type makes the report's column wider.
struct Item {
  std::string title;
  std::string sql;
  Type type;
};

Type text(int32_t characters) { return Type::varchar(characters); }

const Type name_type = text(30);
const Type comment_type = text(255);

CompiledQuery answer(const std::vector<Item>& items, const std::string& rest) {
  CompiledQuery query;
  std::vector<std::string> values;
  for (const auto& [title, value, type] : items) {
    values.push_back(fmt::format("CAST({} AS {})", value, type.unbounded().sql()));
    query.columns.push_back({.name = title, .type = type, .title = title});
  }
  query.sql = fmt::format("SELECT {} {}", join(values), rest);
  return query;
}

CompiledQuery document(const std::string& content) {
  auto query = answer({{"", "line", Type::varchar()}},
                      fmt::format("FROM unnest(string_to_array({}, chr(10))) WITH ORDINALITY AS "
                                  "lines(line, place) ORDER BY place",
                                  quote_literal(content)));
  query.is_document = true;
  return query;
}

std::string dictionary_rows(std::string_view view, const Relation& table) {
  return fmt::format("FROM ({}) AS entries WHERE tablename = {}",
                     sql::dictionary_query_in(view, table.schema), quote_literal(table.name));
}

CompiledQuery help_columns(const Table& table, const sql::Description& asked) {
  std::vector<Item> items{
      {"Column Name", "columnname", name_type},
      {"Type", "columntype", text(2)},
      {"Nullable", "nullable", text(1)},
      {"Format", "columnformat", text(30)},
      {"Max Length", "columnlength", Type::integer()},
      {"Decimal Total Digits", "decimaltotaldigits", Type::integer(5)},
      {"Decimal Fractional Digits", "decimalfractionaldigits", Type::integer(5)},
      {"Range Low", "NULL", Type::floating()},
      {"Range High", "NULL", Type::floating()},
      {"UpperCase", "uppercaseflag", text(1)},
      {"Table/View?", table.kind == 'v' ? "'V'" : "'T'", text(1)},
      {"Default value", "defaultvalue", comment_type},
      {"Char Type", "NULLIF(chartype, 0)", Type::integer(5)},
      {"IdCol Type", "idcoltype", text(2)}};
  const bool is_table = asked.kind == sql::Description::Kind::HelpTable;
  items.insert(is_table ? items.begin() + 4 : items.end(), {"Title", "columntitle", text(60)});
  if (is_table) items.insert(items.begin() + 2, {"Comment", "commentstring", comment_type});
  std::vector<std::string> names;
  for (const auto& name : asked.columns) {
    const auto* column = table.find(name);
    if (column == nullptr) {
      throw pg::Error({"42703", fmt::format("Column {} not found in {}.", name, table.name)});
    }
    names.push_back(column->name);
  }
  const auto place = fmt::format("array_position(CAST({} AS text[]), columnname)",
                                 quote_literal(pg::array_of(names)));
  return answer(items, dictionary_rows("Columns", table) +
                           (names.empty() ? " ORDER BY columnid"
                                          : fmt::format(" AND {0} > 0 ORDER BY {0}", place)));
}

CompiledQuery help_database(const std::string& schema) {
  return answer({{"Table/View/Macro name", "tablename", name_type},
                 {"Kind", "tablekind", text(1)},
                 {"Comment", "commentstring", comment_type},
                 {"Protection", "protectiontype", text(1)},
                 {"Creator Name", "creatorname", name_type},
                 {"Commit Option", "commitopt", text(1)}},
                fmt::format(R"(FROM ({}) AS entries ORDER BY tablename COLLATE "C")",
                            sql::dictionary_query_in("Tables", schema)));
}

CompiledQuery help_session(const sql::Settings& settings) {
  return answer({{"User Name", "CURRENT_USER", name_type},
                 {"Account Name", "current_database()", name_type},
                 {"Logon Date", "backend_start", {Type::Kind::Date}},
                 {"Logon Time", "backend_start", {Type::Kind::Time, Type::any, 0}},
                 {"Current DataBase", "CURRENT_SCHEMA", name_type},
                 {"Collation", "'ASCII'", text(13)},
                 {"Character Set", "'UTF8'", name_type},
                 {"Transaction Semantics", settings.is_ansi ? "'ANSI'" : "'Teradata'", text(8)},
                 {"Current DateForm", "'ANSIDate'", text(11)},
                 {"Session Time Zone", "to_char(CURRENT_TIMESTAMP, 'TZH:TZM')", text(6)}},
                "FROM pg_stat_activity WHERE pid = pg_backend_pid()");
}

// The rows in their order, with columns named c1, c2 and so on.
std::string listed_rows(const std::vector<std::vector<std::string>>& rows, size_t columns) {
  std::vector<std::string> arrays;
  std::vector<std::string> names;
  for (size_t i = 0; i < columns; ++i) {
    std::vector<std::string> values;
    values.reserve(rows.size());
    for (const auto& row : rows) values.push_back(row[i]);
    arrays.push_back(fmt::format("CAST({} AS text[])", quote_literal(pg::array_of(values))));
    names.push_back(fmt::format("c{}", i + 1));
  }
  return fmt::format("FROM unnest({}) WITH ORDINALITY AS entries({}, place) ORDER BY place",
                     join(arrays), join(names));
}

CompiledQuery help_index(pg::Connection& session, const Table& table) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& index : declared_indexes(session, table).indexes) {
    rows.push_back({index.is_unique ? "Y" : "N", index.is_primary_index ? "P" : "S",
                    join(index.columns, ","), index.name});
  }
  return answer({{"Unique?", "c1", text(1)},
                 {"Primary//or//Secondary?", "c2", text(1)},
                 {"Column Names", "c3", text(512)},
                 {"Index Name", "NULLIF(c4, '')", name_type}},
                listed_rows(rows, 4));
}

CompiledQuery help_statistics(const Relation& table) {
  return answer({{"Date", "lastcollecttimestamp", {Type::Kind::Date}},
                 {"Time", "lastcollecttimestamp", {Type::Kind::Time, Type::any, 0}},
                 {"Unique Values", "COALESCE(uniquevaluecount, rowcount)", Type::integer(19)},
                 {"Column Names", "COALESCE(columnname, '*')", name_type}},
                dictionary_rows("Stats", table) + " ORDER BY statsid");
}

CompiledQuery help_volatile_tables() {
  return answer({{"Table Name", "relname", name_type},
                 {"Table Id", "upper(to_hex(CAST(oid AS bigint)))", text(12)}},
                "FROM pg_class WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r' AND "
                "NOT starts_with(relname, 'convoy_') ORDER BY relname");
}

CompiledQuery help_macro(const std::string& definition) {
  const auto tokens = sql::tokenize(definition);
  std::vector<std::vector<std::string>> rows;
  for (const auto& parameter : sql::read_macro(tokens).parameters) {
    rows.push_back({parameter.name, sql::print(parameter.type)});
  }
  return answer({{"Parameter Name", "c1", name_type}, {"Type", "c2", name_type}},
                listed_rows(rows, 2));
}

// The server keeps a view as it was compiled. OR REPLACE is PostgreSQL's form, so this text keeps
// PostgreSQL's meaning when it is run again.
std::string view_ddl(pg::Connection& session, const Relation& view) {
  const auto found = session.run(R"(
      SELECT format('CREATE OR REPLACE VIEW %I.%I%s AS%s', $2::text, $3::text,
        ' WITH (' || array_to_string(reloptions, ', ') || ')', chr(10) || pg_get_viewdef(oid))
      FROM pg_class WHERE oid = $1)",
                                 {view.oid, view.schema, view.name});
  return found.front().text(0);
}

CompiledQuery show(pg::Connection& session, const Table& table, const sql::Description& asked,
                   const sql::Settings& settings) {
  const bool wants_view = asked.kind == sql::Description::Kind::ShowView;
  if (wants_view ? table.kind != 'v' : table.kind != 'r' && table.kind != 'p') {
    throw pg::Error({.sqlstate = "42809",
                     .message = fmt::format("'{}' is not a {}.", asked.name.describe(),
                                            wants_view ? "view" : "table"),
                     .code = wants_view ? 3854 : 3853});
  }
  return document(wants_view ? view_ddl(session, table) : table_ddl(session, table, settings));
}

}  // namespace

std::vector<CompiledQuery> describe(pg::Connection& session, const sql::Statement& statement) {
  using enum sql::Description::Kind;
  const auto asked = sql::read_description(statement.tokens);
  const auto table = [&] { return require_table(session, asked.name); };
  switch (asked.kind) {
    case HelpTable:
    case HelpColumn: return {help_columns(table(), asked)};
    case HelpDatabase: return {help_database(require_schema(session, asked.name.name))};
    case HelpSession: return {help_session(statement.settings)};
    case HelpIndex: return {help_index(session, table())};
    case HelpStatistics: return {help_statistics(table())};
    case HelpVolatileTables: return {help_volatile_tables()};
    case HelpMacro: return {help_macro(macro_definition(session, asked.name))};
    case ShowMacro: return {document(macro_definition(session, asked.name) + ';')};
    case ShowProcedure:
      return {document(procedure_source(session, asked.name, statement.settings) + ';')};
    case ShowTable:
    case ShowView: break;
  }
  return {show(session, table(), asked, statement.settings)};
}

void check_describable(sql::Span statement) { sql::read_description(statement); }

}  // namespace convoy::catalog
