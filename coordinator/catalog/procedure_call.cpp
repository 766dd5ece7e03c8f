#include "coordinator/catalog/procedure_call.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/catalog/procedures.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::catalog {
namespace {

namespace runtime = sql::runtime;

const sql::Expression* call_in(const sql::Statement& statement) {
  const auto* invocation = statement.as<sql::Invocation>();
  return invocation != nullptr && !invocation->sets_zone ? &invocation->value : nullptr;
}

sql::TableName name_in(const sql::Expression& call) {
  return {call.path.size() > 1 ? call.path.end()[-2] : "", call.path.back()};
}

std::string constant(const pg::Row& row, int column, const Type& type) {
  return fmt::format("CAST({} AS {})",
                     row.is_null(column) ? "NULL" : pg::quote_literal(row.text(column)),
                     type.sql());
}

// The server allows no subquery in a CALL, so the values are computed first.
sql::KnownArguments evaluate_arguments(pg::Connection& session, const sql::Procedure& procedure,
                                       const sql::Expression& call, const sql::Context& context) {
  sql::check_argument_count(procedure, call);
  std::vector<std::string> values;
  std::vector<Type> types;
  for (const auto& parameter : procedure.parameters) {
    const auto column = sql::column_of(parameter, context);
    const auto& given = call.operands[values.size()];
    types.push_back(column.type);
    values.push_back(parameter.is_input ? sql::to_postgres(sql::stored_value(
                                              sql::bind_value(given, context), column, context))
                                        : "NULL");
  }
  const auto rows = session.run("SELECT " + join(values));
  sql::KnownArguments arguments;
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.emplace_back(constant(rows.front(), static_cast<int>(i), types[i]));
  }
  return arguments;
}

// A copy that an earlier CALL has made keeps the server's plans.
void make_copies(pg::Connection& session, const std::vector<sql::Routine>& routines) {
  for (const auto& routine : routines) {
    const auto name = routine.name.substr(routine.name.find('.') + 1);
    const auto found = session.run(
        "SELECT prosrc = $2 FROM pg_proc WHERE proname = $1 AND pronamespace = pg_my_temp_schema()",
        {name, routine.body});
    if (!found.empty() && found.front().flag(0)) continue;
    session.run(fmt::format("CREATE OR REPLACE PROCEDURE {}({}) LANGUAGE plpgsql AS {}",
                            routine.name, routine.parameters, pg::quote_literal(routine.body)));
  }
}

// Earlier calls leave their answers, and after an error their cursors too.
void clear_leftovers(pg::Connection& session) {
  for (const auto& row :
       session.run(R"(
      SELECT format('CLOSE %I', name) FROM pg_cursors WHERE starts_with(name, $1) OR starts_with(name, $2)
      UNION ALL SELECT format('DROP TABLE pg_temp.%I', relname) FROM pg_class
      WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r' AND relname LIKE 'convoy\_result\_%')",
                   {std::string(runtime::cursor_prefix), std::string(runtime::result_prefix)})) {
    session.run(row.text(0));
  }
}

CompiledQuery outputs_of(const sql::Procedure& procedure, const pg::Row& row,
                         const sql::Context& context) {
  CompiledQuery answer;
  std::vector<std::string> items;
  for (const auto& parameter : procedure.parameters) {
    if (!parameter.is_output) continue;
    const auto& column = answer.columns.emplace_back(sql::column_of(parameter, context));
    items.push_back(fmt::format("{} AS {}",
                                constant(row, static_cast<int>(items.size()), column.type),
                                pg::quote_name(column.name)));
  }
  answer.sql = "SELECT " + join(items);
  return answer;
}

// A FETCH cannot stand where a query does, so the rows move to a table of the cursor's name.
CompiledQuery result_set(pg::Connection& session, const std::string& cursor,
                         const std::vector<sql::Column>& columns) {
  std::vector<std::string> definitions{"place bigint"};
  std::vector<std::string> fields;
  std::vector<std::string> items;
  for (const auto& column : columns) {
    const size_t number = definitions.size();
    fields.push_back(fmt::format("r.c{}", number));
    definitions.push_back(fmt::format("c{} {}", number, column.type.unbounded().sql()));
    items.push_back(fmt::format("CAST(r.c{} AS {}) AS {}", number, column.type.sql(),
                                pg::quote_name(column.name.empty() ? "?column?" : column.name)));
  }
  session.run(fmt::format(R"(
      CREATE TEMP TABLE {0} ({1});
      DO $$ DECLARE source refcursor := '{0}'; r pg_temp.{0}; BEGIN
        r.place := 0;
        LOOP
          FETCH source INTO {2};
          EXIT WHEN NOT FOUND;
          r.place := r.place + 1;
          INSERT INTO pg_temp.{0} VALUES (r.*);
        END LOOP;
        CLOSE source;
      END $$)",
                          cursor, join(definitions), join(fields)));
  return {fmt::format("SELECT {} FROM pg_temp.{} AS r ORDER BY r.place", join(items), cursor),
          columns};
}

// Earlier statements may have committed, so the error must not look like one that a retry cures.
pg::Error as_final(const pg::Error& error, bool was_in_transaction) {
  auto fields = error.fields;
  const bool is_condition = fields.column.starts_with(runtime::code_prefix);
  if (is_condition) {
    fields.code = static_cast<int32_t>(
        parse_integer(fields.column.substr(runtime::code_prefix.size())).value_or(0));
    fields.column.clear();
  }
  const bool has_session = !fields.sqlstate.starts_with("08") && !fields.sqlstate.starts_with("57");
  if (error.fault_kind() != FaultKind::Fatal && has_session && !was_in_transaction) {
    fields.sqlstate = "P0001";
  }
  return pg::Error(fields);
}

}  // namespace

bool calls_procedure(pg::Connection& session, const sql::Statement& statement) {
  const auto* call = call_in(statement);
  if (call == nullptr) return false;
  const auto found = LiveLibrary(session, statement.settings).find(name_in(*call), {});
  return found && found->syntax;
}

std::optional<Executed> call_procedure(pg::Connection& session, const sql::Statement& statement) {
  const auto* call = call_in(statement);
  if (call == nullptr) return std::nullopt;
  LiveLibrary library(session, statement.settings);
  const auto stored = library.find(name_in(*call), {});
  if (!stored && !call->is_quoted && !same_word(call->path[0], "pg_temp")) {
    throw sql::BindError(call->at, missing_procedure(name_in(*call)).fields);
  }
  if (!stored || !stored->syntax) return std::nullopt;
  const auto& procedure = *stored->syntax;
  LiveCatalog catalog(session, statement.settings);
  const sql::Context context{&catalog, statement.settings};
  const auto arguments = evaluate_arguments(session, procedure, *call, context);
  const auto compiled = sql::compile_call(*stored, arguments, context, library);
  make_copies(session, compiled.routines);
  clear_leftovers(session);

  const bool is_in_transaction = !session.is_idle();
  std::vector<std::string> values;
  for (const auto& argument : arguments) values.push_back(argument.value());
  session.run(runtime::announce_call(is_in_transaction));
  Executed executed;
  try {
    const auto outputs = session.run(fmt::format("CALL {}({})", compiled.entry, join(values)));
    if (!outputs.empty()) {
      executed.answers.push_back(outputs_of(procedure, outputs.front(), context));
    }
  } catch (const pg::Error& error) {
    throw as_final(error, is_in_transaction);
  }
  for (const auto& row :
       session.run("SELECT name FROM pg_cursors WHERE starts_with(name, $1) ORDER BY name",
                   {std::string(runtime::result_prefix)})) {
    const auto cursor = row.text(0);
    const auto number = parse_integer(cursor.substr(cursor.rfind('_') + 1)).value();
    executed.answers.push_back(result_set(session, cursor, compiled.cursors.at(number)));
  }
  return executed;
}

}  // namespace convoy::catalog
