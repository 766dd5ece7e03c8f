#include "coordinator/catalog/macros.h"

#include <fmt/core.h>

#include <map>

#include "common/pg/quote.h"
#include "coordinator/sql/macro.h"
#include "coordinator/sql/postgres_parser.h"

namespace convoy::catalog {
namespace {

constexpr int max_depth = 16;
constexpr size_t max_nodes = 200'000;
constexpr std::string_view signature = "(convoy_macro regproc)";

std::optional<Relation> find_macro(pg::Connection& session, const sql::TableName& name) {
  const auto schema = name.schema.empty() ? "" : find_schema(session, name.schema);
  if (!schema) return std::nullopt;
  const auto rows = session.run(R"(
      SELECT nspname, proname FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
      WHERE proname = $1::name AND proargnames = '{convoy_macro}'
        AND (nspname = $2 OR $2 = '' AND nspname = ANY (current_schemas(false)))
      ORDER BY array_position(current_schemas(false), nspname))",
                                {lower(name.name), *schema});
  if (rows.empty()) return std::nullopt;
  return Relation{.schema = rows.front().text(0), .name = rows.front().text(1)};
}

Relation require_macro(pg::Connection& session, const sql::TableName& name) {
  if (auto macro = find_macro(session, name)) return *macro;
  throw pg::Error({.sqlstate = "42883",
                   .message = fmt::format("Macro '{}' does not exist.", name.describe()),
                   .code = 3824});
}

void point_at(sql::Nodes& nodes, size_t byte_offset) {
  for (auto& node : nodes) {
    node.byte_offset = byte_offset;
    point_at(node.children, byte_offset);
  }
}

struct Expansion {
  void add(sql::Span statement, int depth) {
    const size_t at = statement[0].byte_offset;
    node_count += sql::count_nodes(statement);
    if (depth > max_depth || node_count > max_nodes) {
      throw sql::Error(at,
                       fmt::format("macros are nested more than {} deep, or expand past {} tokens",
                                   max_depth, max_nodes),
                       "see whether one of them runs itself");
    }
    if (depth > 0 && !sql::is_exec(statement)) {
      statements.emplace_back(statement.begin(), statement.end());
      return;
    }
    const auto exec = sql::read_exec(statement);
    const auto function = require_macro(*session, sql::table_name(exec.name));
    auto definition =
        sql::parse(session->run(fmt::format("SELECT {}(convoy_macro => NULL)", function.sql()))
                       .front()
                       .text(0));
    point_at(definition, at);
    for (auto& inner : sql::bind_arguments(sql::read_macro(definition), exec.arguments)) {
      point_at(inner, at);
      add(inner, depth + 1);
    }
  }

  pg::Connection* session;
  std::vector<sql::Nodes> statements;
  size_t node_count = 0;
};

// By the byte offset of each name that has none.
using Schemas = std::map<size_t, std::string>;

// As in Teradata, a name means what it meant when the macro was made, whoever runs it from where.
Schemas find_schemas(pg::Connection& session, const sql::Macro& macro) {
  Schemas schemas;
  const auto note = [&](const sql::Node& name, const std::optional<Relation>& found) {
    if (found && !found->schema.starts_with("pg_")) schemas[name.byte_offset] = found->schema;
  };
  for (const auto& statement : sql::translate_body(macro)) {
    if (statement.kind == sql::Statement::Kind::UseDatabase) break;
    if (statement.kind == sql::Statement::Kind::Exec) {
      const auto name = sql::read_exec(statement.nodes).name;
      note(name[0], find_macro(session, {"", name[0].text}));
    }
    std::vector<sql::Printed> printed;
    const auto places = sql::find_names(sql::print(statement.nodes, &printed));
    for (const auto& [offset, node] : printed) {
      if (places.written_tables.contains(offset) ||
          (places.tables.contains(offset) && !places.queries.contains(lower(node->text)))) {
        note(*node, find_relation(session, {"", node->text}));
      }
    }
  }
  return schemas;
}

sql::Nodes qualified(sql::Span nodes, const Schemas& schemas) {
  sql::Nodes out;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto schema = schemas.find(nodes[i].byte_offset);
    if (schema != schemas.end() && (i + 1 == nodes.size() || !nodes[i + 1].is("."))) {
      sql::append(out, sql::compose(pg::quote_name(schema->second) + ".", {}, 0));
    }
    out.push_back(nodes[i]);
    out.back().children = qualified(nodes[i].children, schemas);
  }
  return out;
}

}  // namespace

std::vector<sql::Nodes> expand_macro(pg::Connection& session, sql::Span exec) {
  Expansion expansion{&session};
  expansion.add(exec, 0);
  return std::move(expansion.statements);
}

void create_macro(pg::Connection& session, sql::Span definition, MissingSchema missing_schema) {
  // Parsed afresh, so that each node has a place of its own.
  const auto nodes = sql::parse(sql::print(definition));
  const auto macro = sql::read_macro(nodes);
  const auto name = sql::table_name(macro.name);
  auto function = pg::quote_name(lower(name.name));
  if (!name.schema.empty()) {
    if (missing_schema == MissingSchema::Create) create_missing_schema(session, name.schema);
    function = pg::quote_name(require_schema(session, name.schema)) + "." + function;
  }
  const auto text = sql::print(qualified(nodes, find_schemas(session, macro)));
  try {
    session.run(fmt::format("CREATE {} FUNCTION {}{} RETURNS text LANGUAGE sql STABLE AS {}",
                            macro.replaces ? "OR REPLACE" : "", function, signature,
                            pg::quote_literal("SELECT " + pg::quote_literal(text))));
  } catch (const pg::Error& error) {
    if (error.fields.sqlstate != "42723") throw;
    throw pg::Error({.sqlstate = error.fields.sqlstate,
                     .message = fmt::format("Macro '{}' already exists.", name.describe()),
                     .hint = "use REPLACE MACRO",
                     .code = 3805});
  }
}

void drop_macro(pg::Connection& session, const sql::TableName& name) {
  session.run(fmt::format("DROP FUNCTION {}{}", require_macro(session, name).sql(), signature));
}

}  // namespace convoy::catalog
