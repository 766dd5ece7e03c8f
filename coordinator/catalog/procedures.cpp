#include "coordinator/catalog/procedures.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/sql/parse/procedure_extent.h"

namespace convoy::catalog {
namespace {

constexpr std::string_view heading = "-- Convoy procedure, format ";
constexpr std::string_view format_version = "1";

// A carriage return ends a comment too.
std::string as_comment(std::string_view text) {
  return replace_all(replace_all(text, "\n", "\n-- "), "\r", "\r-- ");
}

// The text of the comment at the start of a body, after its first line.
std::string comment_in(std::string_view body) {
  size_t end = body.find('\n');
  while (end != std::string::npos && body.substr(end + 1).starts_with("-- ")) {
    end = body.find('\n', end + 1);
  }
  const auto text = replace_all(replace_all(body.substr(0, end), "\n-- ", "\n"), "\r-- ", "\r");
  return text.substr(text.find('\n') + 1);
}

std::shared_ptr<const sql::Procedure> parse_source(const std::string& source,
                                                   const sql::Settings& settings) {
  const auto tokens = sql::tokenize(source);
  if (!sql::starts_procedure(tokens)) throw sql::Cursor(tokens).expected("CREATE PROCEDURE");
  return std::make_shared<const sql::Procedure>(
      sql::parse_procedure(sql::split_statements(tokens)[0], settings));
}

void read_source(std::string_view body, const sql::Settings& settings,
                 sql::StoredProcedure& procedure) {
  const auto unreadable = [&](const std::string& reason) {
    return pg::Error({"0A000",
                      fmt::format("The procedure {} cannot be read: {}", procedure.sql, reason),
                      "REPLACE it"});
  };
  if (!body.substr(heading.size()).starts_with(std::string(format_version) + '\n')) {
    throw unreadable("a later version of Convoy has made it.");
  }
  try {
    const auto text = comment_in(body);
    const auto tokens = sql::tokenize(text);
    sql::Cursor in(tokens);
    in.expect("DATABASE");
    for (; !in.done() && !in.accept({";"}); in.accept({","})) {
      procedure.search_path.push_back(in.take()[0].text);
    }
    procedure.source = text.substr(in.peek().byte_offset);
    procedure.syntax = parse_source(procedure.source, settings);
  } catch (const sql::Error& error) {
    throw unreadable(error.what());
  }
}

// Teradata has one procedure of a name, and PostgreSQL one for each list of types.
pg::Result find_rows(pg::Connection& session, const sql::TableName& name,
                     const std::vector<std::string>& search_path) {
  auto schemas = search_path;
  if (!name.schema.empty()) schemas = {find_schema(session, name.schema).value_or(name.schema)};
  return session.run(R"(
      SELECT p.oid, format('%I.%I', nspname, proname), prosrc, has_function_privilege(p.oid, 'EXECUTE'),
        p.oid::regprocedure, nspname
      FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace,
        COALESCE(NULLIF($2::name[], '{}'), current_schemas(false)) AS path
      WHERE prokind = 'p' AND proname = $1::name AND nspname = ANY (path)
      ORDER BY array_position(path, nspname), starts_with(prosrc, $3) DESC)",
                     {lower(name.name), pg::array_of(schemas), std::string(heading)});
}

pg::Error existing_procedure(const std::string& name, std::string hint) {
  return pg::Error({.sqlstate = "42723",
                    .message = fmt::format("Stored Procedure '{}' already exists.", name),
                    .hint = std::move(hint),
                    .code = 5493});
}

// Replacing it in place keeps its grants, but the server allows that only for the same parameters.
void store(pg::Connection& session, const sql::Routine& routine, const pg::Result& old) {
  const auto create =
      fmt::format("CREATE OR REPLACE PROCEDURE {}({}) LANGUAGE plpgsql AS {}", routine.name,
                  routine.parameters, pg::quote_literal(routine.body));
  if (old.empty()) return void(session.run(create));
  const auto drop = "DROP PROCEDURE " + old.front().text(4);
  session.run("DO " + pg::quote_literal(fmt::format(
                          R"(BEGIN
  EXECUTE {0};
  IF (SELECT prosrc FROM pg_proc WHERE oid = {1}) <> {2} THEN EXECUTE {3}; END IF;
EXCEPTION WHEN invalid_function_definition THEN
  EXECUTE {3};
  EXECUTE {0};
END)",
                          pg::quote_literal(create), old.front().integer(0),
                          pg::quote_literal(routine.body), pg::quote_literal(drop))));
}

}  // namespace

pg::Error missing_procedure(const sql::TableName& name) {
  return pg::Error(
      {"42883", fmt::format("Stored Procedure '{}' does not exist.", name.describe())});
}

std::optional<sql::StoredProcedure> LiveLibrary::find(const sql::TableName& name,
                                                      const std::vector<std::string>& search_path) {
  if (unfinished && same_word(name.name, unfinished->syntax->name.name) &&
      (name.schema.empty() || same_word(name.schema, unfinished->syntax->name.schema))) {
    return unfinished;
  }
  const auto rows = find_rows(*session_, name, search_path);
  if (rows.empty()) return std::nullopt;
  const auto& row = rows.front();
  sql::StoredProcedure found{row.text(1), static_cast<uint32_t>(row.integer(0))};
  const auto body = row.text(2);
  if (!body.starts_with(heading)) return found;
  // Convoy runs a copy, for which the server would not ask.
  if (!row.flag(3) && !unfinished) {
    throw pg::Error({"42501", fmt::format("permission denied for procedure {}", found.sql),
                     "the role needs the EXECUTE privilege on it"});
  }
  read_source(body, settings_, found);
  return found;
}

std::vector<std::string> LiveLibrary::session_path() {
  std::vector<std::string> path;
  for (const auto& row : session_->run("SELECT unnest(current_schemas(false))")) {
    path.push_back(row.text(0));
  }
  return path;
}

std::optional<std::string> LiveLibrary::evaluate(const std::string& sql) {
  const bool is_in_transaction = !session_->is_idle();
  if (is_in_transaction) session_->run("SAVEPOINT convoy_evaluate");
  std::optional<std::string> value;
  try {
    const auto rows = session_->run("SELECT " + sql);
    if (!rows.front().is_null(0)) value = rows.front().text(0);
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
  }
  if (is_in_transaction) session_->run("ROLLBACK TO convoy_evaluate; RELEASE convoy_evaluate");
  return value;
}

std::string LiveLibrary::instance_code(const sql::Table& definition) {
  return code_for_instance(*session_,
                           require_table(*session_, {definition.schema, definition.name}));
}

void create_procedure(pg::Connection& session, const sql::Statement& statement,
                      MissingSchema missing_schema) {
  const auto& written = *statement.as<sql::CreateProcedure>();
  auto name = written.procedure->name;
  sql::StoredProcedure procedure{
      .syntax = written.procedure, .source = written.source, .source_offset = statement.at()};
  procedure.search_path = LiveLibrary(session, statement.settings).session_path();
  if (name.schema.empty() && procedure.search_path.empty()) {
    throw pg::Error({"3F000", "no schema has been selected to create in"});
  }
  if (name.schema.empty()) name.schema = procedure.search_path[0];
  if (missing_schema == MissingSchema::Create) create_missing_schema(session, name.schema);
  procedure.sql =
      pg::quote_name(require_schema(session, name.schema)) + '.' + pg::quote_name(lower(name.name));
  const auto old = find_rows(session, name, {});
  if (!old.empty() && !written.procedure->replaces) {
    throw existing_procedure(name.name, "use REPLACE PROCEDURE");
  }
  auto settings = statement.settings;
  settings.is_postgres = false;
  LiveCatalog catalog(session, settings);
  LiveLibrary library(session, settings);
  library.unfinished = procedure;
  auto routine = sql::compile_procedure(procedure, {&catalog, settings}, &library);
  routine.body =
      fmt::format("{}{}{}\n{}", heading, format_version,
                  as_comment(fmt::format("\nDATABASE {};\n{}",
                                         pg::quote_names(procedure.search_path), written.source)),
                  routine.body);
  store(session, routine, old);
}

void rename_procedure(pg::Connection& session, const sql::TableName& from, const std::string& to) {
  const auto rows = find_rows(session, from, {});
  if (rows.empty()) throw missing_procedure(from);
  if (!find_rows(session, {rows.front().text(5), to}, {}).empty()) throw existing_procedure(to, {});
  session.run(fmt::format("ALTER PROCEDURE {} RENAME TO {}", rows.front().text(4),
                          pg::quote_name(lower(to))));
}

std::string procedure_source(pg::Connection& session, const sql::TableName& name,
                             const sql::Settings& settings) {
  const auto found = LiveLibrary(session, settings).find(name, {});
  if (!found) throw missing_procedure(name);
  if (found->syntax) return found->source;
  return session.run("SELECT pg_get_functiondef($1)", {found->id}).front().text(0);
}

void drop_procedure(pg::Connection& session, const sql::TableName& name) {
  const auto rows = find_rows(session, name, {});
  if (rows.empty()) throw missing_procedure(name);
  session.run("DROP PROCEDURE " + rows.front().text(1));
}

}  // namespace convoy::catalog
