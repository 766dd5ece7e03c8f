#include "coordinator/catalog/execute.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/catalog/definitions.h"
#include "coordinator/catalog/describe.h"
#include "coordinator/catalog/foreign_tables.h"
#include "coordinator/catalog/grants.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/catalog/pass_through.h"
#include "coordinator/catalog/procedure_call.h"
#include "coordinator/catalog/procedures.h"
#include "coordinator/catalog/roles.h"
#include "coordinator/sql/emit/postgres.h"
#include "coordinator/sql/parse/plain_statements.h"

namespace convoy::catalog {
namespace {

// In PostgreSQL's words; empty for a statement that is neither a query nor a change.
std::string verb_of(const sql::Statement& statement) {
  if (statement.is_query()) return "SELECT";
  if (const auto* change = statement.as<sql::Change>()) {
    return change->kind == sql::Change::Kind::Insert   ? "INSERT"
           : change->kind == sql::Change::Kind::Update ? "UPDATE"
                                                       : "DELETE";
  }
  const auto& first = statement.tokens[0];
  return first.is_any({"INSERT", "UPDATE", "DELETE", "TRUNCATE"}) ? upper(first.text) : "";
}

// What the server does not say: which privilege the role lacks, and that Teradata would have cut
// the value. Empty for other errors.
std::string hint_for(const pg::Error::Fields& error, const sql::Statement& statement) {
  const auto verb = verb_of(statement);
  if (error.sqlstate == "42501" && error.source_function == "aclcheck_error" && !verb.empty()) {
    return (verb == "SELECT"
                ? "the role needs the SELECT privilege"
                : fmt::format("the role needs the {} privilege on the table that it changes, "
                              "and SELECT on those that it reads",
                              verb)) +
           ", besides USAGE on the schemas and EXECUTE on the functions that it names";
  }
  const auto& settings = statement.settings;
  if (settings.is_postgres || settings.is_lossy || settings.is_ansi || !error.hint.empty()) {
    return {};
  }
  if (error.sqlstate == "22001") {
    return "set the job variable LossyConversions = 'Yes' to cut such text, as Teradata does";
  }
  if (error.sqlstate == "22P02" && error.source_function.starts_with("pg_strtoint")) {
    return "if the text has a fraction, set the job variable LossyConversions = 'Yes' to cut it, "
           "as Teradata does";
  }
  return {};
}

const sql::TableName* table_written_by(const sql::Statement& statement) {
  if (const auto* merge = statement.as<sql::Merge>()) return &merge->target.name;
  const auto* change = statement.as<sql::Change>();
  return change != nullptr && change->kind != sql::Change::Kind::Delete ? &change->target.name
                                                                        : nullptr;
}

// False if the statement defines nothing.
bool run_definition(pg::Connection& session, const sql::Statement& statement,
                    MissingSchema missing_schema) {
  const auto prepare_schema = [&](const sql::TableName& name) {
    if (missing_schema == MissingSchema::Create && !name.schema.empty()) {
      create_missing_schema(session, name.schema);
    }
  };
  LiveCatalog catalog(session, statement.settings, missing_schema);
  const auto compile = [&] {
    return sql::compile(*statement.syntax, {&catalog, statement.settings});
  };
  if (const auto* removal = statement.as<sql::Removal>()) {
    prepare_schema(removal->name);
    drop_or_rename(session, *removal);
  } else if (const auto* drop = statement.as<sql::DropIndex>()) {
    drop_index(session, *drop);
  } else if (const auto* table = statement.as<sql::CreateTable>()) {
    prepare_schema(table->name);
    create_table(session, *table, compile());
  } else if (const auto* view = statement.as<sql::CreateView>()) {
    prepare_schema(view->name);
    catalog.make_no_instances();
    create_view(session, *view, compile());
  } else if (const auto* altered = statement.as<sql::AlterTable>()) {
    alter_table(session, *altered, compile());
  } else {
    return false;
  }
  return true;
}

Executed run_commands(pg::Connection& session, const sql::Statement& statement,
                      LiveCatalog& catalog) {
  const auto compiled = sql::compile(*statement.syntax, {&catalog, statement.settings});
  if (const auto* name = table_written_by(statement)) {
    if (const auto* table = catalog.find_description(*name)) refuse_foreign_target(session, *table);
  }
  int64_t changed_rows = 0;
  for (const auto& command : compiled.commands) {
    if (!command.follows_write) {
      changed_rows = run_command(session, command);
    } else if (changed_rows > 0) {
      run_command(session, command);
    }
  }
  return {changed_rows};
}

Executed run_with_hints(pg::Connection& session, const sql::Statement& statement,
                        MissingSchema missing_schema, LiveCatalog* known) {
  try {
    if (statement.kind == sql::Statement::Kind::Postgres) {
      return {pass_through(session, statement.tokens, missing_schema)};
    }
    if (auto called = call_procedure(session, statement)) return std::move(*called);
    if (run_definition(session, statement, missing_schema)) return {};
    LiveCatalog fresh(session, statement.settings, missing_schema);
    return run_commands(session, statement, known != nullptr ? *known : fresh);
  } catch (const pg::Error& error) {
    auto fields = error.fields;
    fields.hint = hint_for(error.fields, statement);
    if (fields.hint.empty()) throw;
    throw pg::Error(fields);
  }
}

// Nothing cascades, so that nothing outside the schema is lost. Extensions stay.
void delete_database(pg::Connection& session, const std::string& name) {
  for (const auto& row : session.run(R"(
      SELECT format('DROP %s %s', kind, string_agg(name, ', ')) FROM (
        SELECT place, kind, c.oid::regclass::text, c.tableoid, c.oid FROM pg_class c
        JOIN (VALUES ('v', 1, 'VIEW'), ('m', 2, 'MATERIALIZED VIEW'), ('f', 3, 'FOREIGN TABLE'),
          ('r', 4, 'TABLE'), ('p', 4, 'TABLE')) AS kinds(code, place, kind) ON code = relkind::text
        WHERE relnamespace = $1::regnamespace
        UNION ALL SELECT 5, 'ROUTINE', oid::regprocedure::text, tableoid, oid FROM pg_proc
        WHERE pronamespace = $1::regnamespace) AS objects(place, kind, name, class, id)
      WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (class, id) AND deptype IN ('e', 'i') AND objsubid = 0)
      GROUP BY place, kind ORDER BY place)",
                                     {pg::quote_name(require_schema(session, name))})) {
    session.run(row.text(0));
  }
}

void run_exec(pg::Connection& session, const sql::Statement& exec, MissingSchema missing_schema) {
  if (is_prepared(session, exec.tokens)) {
    pass_through(session, exec.tokens, missing_schema);
    return;
  }
  for (const auto& written : expand_macro(session, exec.tokens)) {
    for (const auto& statement : sql::parse_statement(written, exec.settings)) {
      execute(session, statement, missing_schema);
    }
  }
}

}  // namespace

void use_database(pg::Connection& session, const std::string& name, MissingSchema missing_schema) {
  if (missing_schema == MissingSchema::Create) create_missing_schema(session, name);
  session.run("SELECT set_config('search_path', $1, false)",
              {pg::quote_name(require_schema(session, name))});
}

Executed execute(pg::Connection& session, const sql::Statement& statement,
                 MissingSchema missing_schema, LiveCatalog* known) {
  using Kind = sql::Statement::Kind;
  const auto& tokens = statement.tokens;
  switch (statement.kind) {
    case Kind::Postgres:
    case Kind::Tree: return run_with_hints(session, statement, missing_schema, known);
    case Kind::UseDatabase: use_database(session, tokens[0].text, missing_schema); break;
    case Kind::CreateMacro:
      create_macro(session, tokens, statement.settings, missing_schema);
      break;
    case Kind::DropMacro: drop_macro(session, sql::table_name(tokens)); break;
    case Kind::CreateProcedure: create_procedure(session, statement, missing_schema); break;
    case Kind::DropProcedure: drop_procedure(session, sql::table_name(tokens)); break;
    case Kind::RenameRoutine: {
      const auto [is_macro, from, to] = sql::read_renaming(tokens);
      is_macro ? rename_macro(session, from, to) : rename_procedure(session, from, to);
      break;
    }
    case Kind::Exec: run_exec(session, statement, missing_schema); break;
    case Kind::DeleteDatabase: delete_database(session, tokens[0].text); break;
    case Kind::ChangeRole: change_role(session, statement); break;
    case Kind::Grant: change_rights(session, tokens, missing_schema); break;
    case Kind::Give: give_database(session, tokens[1].text, tokens[3].text); break;
    case Kind::LogQueries: log_queries(session, tokens); break;
    case Kind::Describe: return {.answers = describe(session, statement)};
    default: break;
  }
  return {};
}

CompiledQuery compile_query(pg::Connection& session, const sql::Statement& query, Reader reader) {
  const auto* tree = query.as<sql::Query>();
  if (tree == nullptr) {
    if (!query.is_query()) throw sql::Error(query.at(), "a query is expected here");
    auto tokens = query.tokens;
    resolve_names(session, tokens, MissingSchema::Leave,
                  reader == Reader::ThisSession ? Instances::Use : Instances::Ignore);
    return {sql::print(tokens)};
  }
  LiveCatalog catalog(session, query.settings);
  if (reader == Reader::OtherSessions) catalog.make_no_instances();
  const sql::Context context{&catalog, query.settings};
  auto [rows, summaries] = reader == Reader::ThisSession
                               ? sql::bind_report(*tree, context)
                               : sql::BoundReport{sql::bind_query(*tree, context)};
  return {sql::to_postgres(rows.tree), std::move(rows.columns), std::move(summaries)};
}

std::string query_sql(pg::Connection& session, const sql::Statement& query) {
  return compile_query(session, query, Reader::ThisSession).sql;
}

}  // namespace convoy::catalog
