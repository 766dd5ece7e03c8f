#include "coordinator/catalog/macros.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/pg/quote.h"
#include "coordinator/sql/parse/macro.h"
#include "coordinator/sql/parse/postgres_parser.h"

namespace convoy::catalog {
namespace {

constexpr int max_depth = 16;
constexpr size_t max_tokens = 200'000;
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

pg::Error existing_macro(const std::string& name, std::string hint) {
  return pg::Error({.sqlstate = "42723",
                    .message = fmt::format("Macro '{}' already exists.", name),
                    .hint = std::move(hint),
                    .code = 3805});
}

void point_at(sql::Tokens& tokens, size_t byte_offset) {
  for (auto& token : tokens) {
    token.byte_offset = byte_offset;
    point_at(token.children, byte_offset);
  }
}

struct Expansion {
  void add(sql::Span statement, int depth) {
    const size_t at = statement[0].byte_offset;
    token_count += sql::count_tokens(statement);
    if (depth > max_depth || token_count > max_tokens) {
      throw sql::Error(at,
                       fmt::format("macros are nested more than {} deep, or expand past {} tokens",
                                   max_depth, max_tokens),
                       "see whether one of them runs itself");
    }
    if (depth > 0 && !sql::is_exec(statement)) {
      statements.emplace_back(statement.begin(), statement.end());
      return;
    }
    const auto exec = sql::read_exec(statement);
    auto definition = sql::tokenize(macro_definition(*session, sql::table_name(exec.name)));
    point_at(definition, at);
    for (auto& inner : sql::bind_arguments(sql::read_macro(definition), exec.arguments)) {
      point_at(inner, at);
      add(inner, depth + 1);
    }
  }

  pg::Connection* session;
  std::vector<sql::Tokens> statements;
  size_t token_count = 0;
};

// By the byte offset of each name that has none.
using Schemas = std::map<size_t, std::string>;

// The names that WITH gives to queries, as in `name (columns) AS (...)`, at every depth.
void find_query_names(sql::Span tokens, std::set<std::string>& names) {
  for (sql::Cursor cursor(tokens); !cursor.done();) {
    const auto& token = cursor.take()[0];
    find_query_names(token.children, names);
    const size_t list = cursor.peek(1).is_parentheses() ? 1 : 0;
    if ((token.is_any({"WITH", "RECURSIVE"}) || token.is(",")) && cursor.peek().is_name() &&
        cursor.peek(1 + list).is("AS") && cursor.peek(2 + list).is_parentheses()) {
      names.insert(lower(cursor.peek().text));
    }
  }
}

// The names in a parsed statement that may mean a table that exists already.
std::vector<const sql::Token*> table_tokens(const sql::Statement& statement) {
  std::set<std::string> own_names;
  find_query_names(statement.tokens, own_names);
  // In `UPDATE x FROM sales x`, the target is an alias.
  std::optional<size_t> inserted;
  if (const auto* change = statement.as<sql::Change>()) {
    if (change->kind == sql::Change::Kind::Insert) inserted = change->target.at;
    for (const auto& source : change->sources) {
      if (!same_word(source.alias, source.name.name)) own_names.insert(lower(source.alias));
    }
  }
  std::vector<sql::Printed> printed;
  sql::print(statement.tokens, &printed);
  std::vector<const sql::Token*> tokens;
  for (const auto& [offset, token] : printed) {
    if (token->is_name() && std::ranges::count(statement.table_places, token->byte_offset) > 0 &&
        (token->byte_offset == inserted || !own_names.contains(lower(token->text)))) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

// As in Teradata, a name means what it meant when the macro was made, whoever runs it from where.
Schemas find_schemas(pg::Connection& session, const sql::Macro& macro,
                     const sql::Settings& settings) {
  Schemas schemas;
  const auto note = [&](const sql::Token& name, const std::optional<Relation>& found) {
    if (found && !found->schema.starts_with("pg_")) schemas[name.byte_offset] = found->schema;
  };
  for (const auto& statement : sql::parse_body(macro, settings)) {
    if (statement.kind == sql::Statement::Kind::UseDatabase) break;
    if (statement.kind == sql::Statement::Kind::Exec) {
      const auto name = sql::read_exec(statement.tokens).name;
      note(name[0], find_macro(session, {"", name[0].text}));
    }
    for (const auto* token : table_tokens(statement)) {
      note(*token, find_relation(session, {"", token->text}));
    }
    if (statement.kind != sql::Statement::Kind::Postgres) continue;
    std::vector<sql::Printed> printed;
    const auto places = sql::find_names(sql::print(statement.tokens, &printed));
    for (const auto& [offset, token] : printed) {
      if (places.written_tables.contains(offset) ||
          (places.tables.contains(offset) && !places.queries.contains(lower(token->text)))) {
        note(*token, find_relation(session, {"", token->text}));
      }
    }
  }
  return schemas;
}

sql::Tokens qualified(sql::Span tokens, const Schemas& schemas) {
  sql::Tokens out;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto schema = schemas.find(tokens[i].byte_offset);
    if (schema != schemas.end() && (i + 1 == tokens.size() || !tokens[i + 1].is("."))) {
      sql::append(out, sql::compose(pg::quote_name(schema->second) + ".", {}, 0));
    }
    out.push_back(tokens[i]);
    out.back().children = qualified(tokens[i].children, schemas);
  }
  return out;
}

}  // namespace

bool is_prepared(pg::Connection& session, sql::Span exec) {
  const auto name = exec[1].kind == sql::Token::Kind::Word ? lower(exec[1].text) : exec[1].text;
  return exec[0].is("EXECUTE") &&
         !session.run("SELECT FROM pg_prepared_statements WHERE name = $1", {name}).empty();
}

std::string macro_definition(pg::Connection& session, const sql::TableName& name) {
  const auto function = require_macro(session, name);
  return session.run(fmt::format("SELECT {}(convoy_macro => NULL)", function.sql()))
      .front()
      .text(0);
}

std::vector<sql::Tokens> expand_macro(pg::Connection& session, sql::Span exec) {
  Expansion expansion{&session};
  expansion.add(exec, 0);
  return std::move(expansion.statements);
}

void create_macro(pg::Connection& session, sql::Span definition, const sql::Settings& settings,
                  MissingSchema missing_schema) {
  // Parsed afresh, so that each token has a place of its own.
  const auto tokens = sql::tokenize(sql::print(definition));
  const auto macro = sql::read_macro(tokens);
  const auto name = sql::table_name(macro.name);
  auto function = pg::quote_name(lower(name.name));
  if (!name.schema.empty()) {
    if (missing_schema == MissingSchema::Create) create_missing_schema(session, name.schema);
    function = pg::quote_name(require_schema(session, name.schema)) + "." + function;
  }
  const auto text = sql::print(qualified(tokens, find_schemas(session, macro, settings)));
  try {
    session.run(fmt::format("CREATE {} FUNCTION {}{} RETURNS text LANGUAGE sql STABLE AS {}",
                            macro.replaces ? "OR REPLACE" : "", function, signature,
                            pg::quote_literal("SELECT " + pg::quote_literal(text))));
  } catch (const pg::Error& error) {
    if (error.fields.sqlstate != "42723") throw;
    throw existing_macro(name.describe(), "use REPLACE MACRO");
  }
}

void rename_macro(pg::Connection& session, const sql::TableName& from, const std::string& to) {
  const auto macro = require_macro(session, from);
  if (find_macro(session, {macro.schema, to})) throw existing_macro(to, {});
  session.run(fmt::format("ALTER FUNCTION {}{} RENAME TO {}", macro.sql(), signature,
                          pg::quote_name(lower(to))));
}

void drop_macro(pg::Connection& session, const sql::TableName& name) {
  session.run(fmt::format("DROP FUNCTION {}{}", require_macro(session, name).sql(), signature));
}

}  // namespace convoy::catalog
