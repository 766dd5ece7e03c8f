#include "coordinator/sql/bind/procedure/procedure.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"

namespace convoy::sql {
namespace {

constexpr size_t most_bytes = size_t{16} << 20;
constexpr size_t most_copies = 500;
constexpr size_t deepest_call = 15;  // As in Teradata.

}  // namespace

void check_size(size_t bytes, size_t at) {
  if (bytes <= most_bytes) return;
  throw Error(at, fmt::format("the procedure compiles to more than {} MB", most_bytes >> 20),
              "move the statements of its CONTINUE handlers into a procedure of their own");
}

Column column_of(const spl::Variable& variable, const Context& context) {
  return {variable.name.text, Binder(context).resolve(variable.spec, variable.name.byte_offset)};
}

// A column checks the range of a BYTEINT by a constraint, which a variable cannot have.
Bound stored_value(Bound value, const Column& column, const Context& context) {
  Binder binder(context);
  const auto& type = column.type;
  if (value.type.is(Type::Kind::Unknown)) {
    return pattern("CAST($1 AS $2)", type, list_of(std::move(value), text_node(type.sql())));
  }
  if (!type.is(Type::Kind::Integer) || type.length != 3) {
    return binder.assign(std::move(value), column);
  }
  return binder.convert(binder.assign(std::move(value), {column.name, Type::integer()}), type,
                        Binder::Cause::Cast);
}

void check_argument_count(const Procedure& procedure, const Expression& call) {
  if (call.operands.size() == procedure.parameters.size()) return;
  throw BindError(call.at,
                  {.sqlstate = "42P02",
                   .message = fmt::format("The procedure {} has {} parameters, but {} are given.",
                                          procedure.name.name, procedure.parameters.size(),
                                          call.operands.size()),
                   .hint = "an OUT parameter needs an argument too, such as its own name",
                   .code = 5531});
}

ProcedureCompiler::ProcedureCompiler(const StoredProcedure& procedure, Linker& linker,
                                     bool is_strict)
    : procedure_(&procedure),
      linker_(&linker),
      is_strict_(is_strict),
      context_{.catalog = &linker.catalog, .settings = linker.settings, .variables = &variables_} {
  for (size_t i = 0; i < procedure.source.size(); ++i) {
    if (procedure.source[i] == '\n') line_ends_.push_back(procedure.source_offset + i);
  }
}

std::string ProcedureCompiler::place(size_t at) const {
  return fmt::format("{}, line {}", procedure_->syntax->name.name,
                     std::ranges::lower_bound(line_ends_, at) - line_ends_.begin() + 1);
}

Routine ProcedureCompiler::compile(const KnownArguments& arguments) {
  const auto& written = *procedure_->syntax;
  if (context_.settings.is_ansi) {
    throw unsupported(written.body[0].at, "procedures are not supported in ANSI session mode");
  }
  runtime::Frame frame;
  std::vector<std::string> parameters;
  variables_.scopes.push_back({written.name.name});
  for (const auto& parameter : written.parameters) {
    const auto& name = parameter.name;
    if (variables_.find_variable({name.text}) != nullptr) {
      throw Error(name.byte_offset, fmt::format("{} is declared twice", printable(name.text)));
    }
    const auto variable = variables_.declare(column_of(parameter, context_), !parameter.is_output);
    const auto& type = variable.column.type;
    const size_t index = parameters.size();
    parameters.push_back(fmt::format("{}{} {} {}", parameter.is_input ? "IN" : "",
                                     parameter.is_output ? "OUT" : "",
                                     pg::quote_name(lower(name.text)), type.sql()));
    if (parameter.is_output) {
      frame.on_success += fmt::format("${} := {};\n", index + 1, variable.sql);
    }
    if (!parameter.is_input) continue;
    // PostgreSQL ignores the size in a parameter's type.
    frame.start +=
        assignment(variable, variable_node(fmt::format("${}", index + 1), type.unbounded()));
    const Fixed fixed{true, index < arguments.size() ? arguments[index] : std::nullopt};
    variables_.forecasts[variable.sql] = std::make_shared<const ProcedureVariables::Forecast>(
        ProcedureVariables::Forecast{{{{"", true, type, fixed}}}, fixed});
  }
  auto& catalog = linker_->catalog;
  auto outer_path = std::exchange(catalog.search_path, procedure_->search_path);
  frame.steps = steps(written.body);
  catalog.search_path = std::move(outer_path);
  if (mistake_) throw BindError(*mistake_);
  if (linker_->library != nullptr && !linker_->makes_copies()) {
    for (const auto& [key, table] : catalog.global_tables) {
      frame.start += linker_->library->instance_code(*table);
    }
  }
  frame.cleanup = cleanup_;
  frame.declarations = variables_.declarations();
  return {procedure_->sql, join(parameters), runtime::body_of(frame)};
}

std::string Linker::link(const StoredProcedure& procedure, const KnownArguments& arguments) {
  const auto caller =
      std::ranges::find(unfinished_, procedure.id, &decltype(unfinished_)::value_type::first);
  if (caller != unfinished_.end()) return caller->second;
  // Most procedures compile to the same code whatever their arguments are.
  const Key general(procedure.id, catalog.version(), {});
  const Key special(procedure.id, catalog.version(), arguments);
  for (const auto& key : {general, special}) {
    if (const auto known = linked_.find(key); known != linked_.end()) return known->second;
  }
  if (unfinished_.size() == deepest_call || ++count_ > most_copies) {
    throw pg::Error({"54001", fmt::format("Procedures are nested more than {} deep, or need more "
                                          "than {} compiled copies.",
                                          deepest_call, most_copies)});
  }
  const auto name =
      makes_copies_ ? fmt::format("pg_temp.convoy_{}_{}", procedure.id, count_) : procedure.sql;
  const size_t uses_before = uses_of_arguments;
  const auto search_path = catalog.search_path;
  ProcedureCompiler compiler(procedure, *this, false);
  unfinished_.emplace_back(procedure.id, name);
  try {
    auto routine = compiler.compile(arguments);
    routine.name = name;
    check_size(bytes_ += routine.body.size(), 0);
    call.routines.push_back(std::move(routine));
  } catch (const Error& error) {
    unfinished_.pop_back();
    catalog.search_path = search_path;
    throw pg::Error({"0A000",
                     fmt::format("{}: {}", compiler.place(error.byte_offset), error.what()),
                     error.hint});
  }
  unfinished_.pop_back();
  return linked_[uses_of_arguments == uses_before ? general : special] = name;
}

Routine compile_procedure(const StoredProcedure& procedure, const Context& context,
                          ProcedureLibrary* library) {
  Linker linker(context, library, false);
  return ProcedureCompiler(procedure, linker, true).compile({});
}

CompiledCall compile_call(const StoredProcedure& procedure, const KnownArguments& arguments,
                          const Context& context, ProcedureLibrary& library) {
  Linker linker(context, &library, true);
  auto entry = linker.link(procedure, arguments);
  linker.call.entry = std::move(entry);
  return std::move(linker.call);
}

}  // namespace convoy::sql
