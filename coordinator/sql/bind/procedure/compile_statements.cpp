// SQL statements, transactions and calls.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Code = std::string;

Code code_of(const std::vector<Command>& commands) {
  Code code;
  for (const auto& command : commands) {
    const auto fail_if = [&](const std::string& condition) {
      return fmt::format("IF {} THEN\n{}END IF;\n", condition, runtime::fail(command.failure));
    };
    auto own = command.outcome == Command::Outcome::FindsNoRow
                   ? fail_if(fmt::format("EXISTS ({})", command.sql))
                   : command.sql + ";\nGET DIAGNOSTICS convoy_rows = ROW_COUNT;\n";
    if (command.outcome == Command::Outcome::WritesRow) own += fail_if("convoy_rows = 0");
    code += command.follows_write ? fmt::format("IF convoy_rows > 0 THEN\n{}END IF;\n", own) : own;
  }
  return code;
}

bool may_find_no_row(const Statement& statement) {
  const auto* change = statement.as<Change>();
  return change != nullptr && change->kind != Change::Kind::Insert && change->where;
}

spl::Target as_target(const Expression& argument) {
  if (argument.kind == Expression::Kind::Name) return {argument.path, argument.at};
  if (argument.kind == Expression::Kind::Field) return {variable_path(argument.text), argument.at};
  throw Error(argument.at, "the argument for an OUT or INOUT parameter must be a variable");
}

}  // namespace

Code ProcedureCompiler::step(const spl::Request& written) {
  return request([&] { return statements(written.statements, context_); });
}

Code ProcedureCompiler::statements(const Statements& written, const Context& context) {
  Code code = "convoy_rows := 0;\n";
  for (const auto& each : written) {
    code += bound_or_failing([&] { return statement(each, context); });
  }
  code += runtime::succeed("convoy_rows");
  if (written.size() != 1 || !may_find_no_row(written[0])) return code;
  return code + fmt::format("IF convoy_rows = 0 THEN {}END IF;\n", runtime::note_not_found());
}

Code ProcedureCompiler::statement(const Statement& written, const Context& context) {
  if (!written.syntax) return on_table("ANALYZE", table_name(Span(written.tokens).subspan(1)));
  if (const auto* removal = written.as<Removal>()) {
    return on_table(removal->is_view ? "DROP VIEW" : "DROP TABLE", removal->name);
  }
  if (written.as<CreateTable>() != nullptr || written.as<CreateView>() != nullptr ||
      written.as<AlterTable>() != nullptr) {
    return definition(*written.syntax, context);
  }
  const auto code = code_of(sql::compile(*written.syntax, context).commands);
  // Of an upsert, the server counts only what it inserts.
  const auto* change = written.as<Change>();
  return change != nullptr && change->otherwise ? code + "convoy_rows := 1;\n" : code;
}

// The table is looked for when the statement runs, since it may not exist until then.
Code ProcedureCompiler::on_table(std::string_view verb, const TableName& name) {
  auto schema = name.schema;
  if (schema.empty()) {
    const auto& path = linker_->catalog.search_path;
    const auto table = linker_->catalog.find_table(name, Catalog::Use::Definition);
    schema = table ? table->schema : path.empty() ? "" : path[0];
  }
  auto sql = schema.empty() ? "NULL" : pg::quote_literal(schema);
  // A volatile table hides any other, and may be made by a later statement.
  if (name.schema.empty()) {
    sql = fmt::format(
        "CASE WHEN to_regclass({}) IS NULL THEN {} ELSE CAST(CAST(pg_my_temp_schema() AS "
        "regnamespace) AS text) END",
        pg::quote_literal("pg_temp." + pg::quote_name(lower(name.name))), sql);
  }
  return runtime::run_on_table(verb, sql, pg::quote_literal(name.name));
}

Code ProcedureCompiler::definition(Syntax written, Context context) {
  auto& catalog = linker_->catalog;
  auto* table = std::get_if<CreateTable>(&written);
  auto* view = std::get_if<CreateView>(&written);
  const bool is_volatile = table != nullptr && table->life == CreateTable::Life::Volatile;
  auto* name = table != nullptr ? &table->name : view != nullptr ? &view->name : nullptr;
  if (name != nullptr && name->schema.empty() && !is_volatile && !catalog.search_path.empty()) {
    name->schema = catalog.search_path[0];
  }
  // Only the query of CREATE TABLE AS may use variables, and that gives nothing but types here.
  if (table == nullptr || !table->query) context.variables = nullptr;
  const auto compiled = sql::compile(written, context);
  auto made = *compiled.table;
  if (is_volatile) made.schema = "pg_temp";
  const auto sql = made.sql();
  const bool is_reshaped = catalog.define(std::move(made));
  if (view == nullptr) {
    auto code = code_of(compiled.commands) + "convoy_rows := 0;\n";
    if (table == nullptr || !is_reshaped) return code;
    // Were a handler to go on, later statements would take the old table for the new one.
    return fmt::format(
        "IF to_regclass({}) IS NOT NULL THEN\n{}END IF;\n{}", pg::quote_literal(sql),
        runtime::refuse(fmt::format("{}: the table {} exists already, with other columns.",
                                    place(at_), name->describe()),
                        "drop it first"),
        code);
  }
  const auto create = fmt::format("VIEW {} {};\n", sql, compiled.commands.at(0).sql);
  if (!view->replaces) return "CREATE " + create;
  // The server replaces a view, and keeps its grants, only if its columns stay.
  return fmt::format(
      "BEGIN\nCREATE OR REPLACE {0}EXCEPTION WHEN invalid_table_definition THEN\nDROP VIEW {1};\n"
      "CREATE {0}END;\n",
      create, sql);
}

Code ProcedureCompiler::step(spl::Transaction written) {
  return request([&] {
    switch (written) {
      case spl::Transaction::Begin:
        return "convoy_depth := convoy_depth + 1;\n" + runtime::succeed();
      case spl::Transaction::Commit: return "convoy_depth := 0;\n" + runtime::succeed();
      default: break;
    }
    return fmt::format(
        "IF convoy_depth = 0 THEN\n{}END IF;\nconvoy_depth := convoy_depth - 1;\n{}",
        runtime::fail(
            {.sqlstate = "25P01", .message = "Too many END TRANSACTION statements.", .code = 3510}),
        runtime::succeed());
  });
}

Code ProcedureCompiler::step(const spl::Call& written) {
  const auto& call = written.call;
  const auto& path = call.path;
  const TableName name{path.size() > 1 ? path.end()[-2] : "", path.back()};
  if (is_one_of(name.schema, {"DBC", "SYSLIB", "SQLJ", "TD_SYSFNLIB"})) {
    throw unsupported(call.at, fmt::format("Teradata's procedure {} is not supported",
                                           printable(name.describe())));
  }
  auto* library = linker_->library;
  const auto callee =
      library != nullptr ? library->find(name, procedure_->search_path) : std::nullopt;
  if (callee && callee->syntax) return compiled_call(*callee, call);
  return request([&] {
    Bounds arguments;
    for (const auto& each : call.operands) arguments.push_back(bind_value(each, context_));
    if (callee) {
      return fmt::format("CALL {}({});\n{}", callee->sql, to_postgres(joined(std::move(arguments))),
                         runtime::succeed());
    }
    return runtime::fail(
        {"42883",
         fmt::format("{}: Stored Procedure '{}' does not exist.", place(at_), name.describe()),
         linker_->makes_copies() ? ""
                                 : "if it was made later, REPLACE the procedure that calls it"});
  });
}

// The CALL itself is outside any block that catches errors, so that the callee can commit.
Code ProcedureCompiler::compiled_call(const StoredProcedure& callee, const Expression& call) {
  const auto& parameters = callee.syntax->parameters;
  const auto label = new_label();
  const auto leave = fmt::format("EXIT {};\n", label);
  std::vector<std::string> arguments;
  std::string name;
  Code results;
  const auto start = guarded(
      [&] {
        check_argument_count(*callee.syntax, call);
        Code code;
        KnownArguments known;
        for (size_t i = 0; i < parameters.size(); ++i) {
          const auto& given = call.operands[i];
          const auto column = column_of(parameters[i], context_);
          const Variable passed{column, variables_.temporary(column.type.unbounded().sql())};
          arguments.push_back(passed.sql);
          known.emplace_back();
          if (parameters[i].is_input) {
            known.back() = variables_.fixed_value(given, context_, &column).sql;
            code += assignment(passed, bind_value(given, context_));
          }
          if (!parameters[i].is_output) continue;
          results += assignment(variables_.target(as_target(given)),
                                variable_node(passed.sql, column.type));
        }
        name = linker_->link(callee, known);
        return code;
      },
      leave);
  const auto rest = name.empty() ? ""
                                 : runtime::call(name, join(arguments)) + dispatch("", leave) +
                                       guarded([&] { return results + runtime::succeed(); });
  return fmt::format("<<{}>> BEGIN\n{}{}END;\n", label, start, rest);
}

}  // namespace convoy::sql
