// Blocks, assignments, choices and loops.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {

using Code = std::string;
using Forecast = ProcedureVariables::Forecast;

std::string ProcedureCompiler::new_label() { return fmt::format("convoy_l{}", ++label_count_); }

Code ProcedureCompiler::steps(const spl::Steps& written) {
  Code code;
  for (const auto& each : written) {
    const size_t outer = std::exchange(at_, each.at);
    try {
      code += std::visit([&](const auto& action) { return step(action); }, each.action);
    } catch (Error& error) {
      if (error.byte_offset == 0) error.byte_offset = each.at;
      throw;
    }
    check_size(code.size(), each.at);
    at_ = outer;
  }
  return code;
}

Code ProcedureCompiler::branch(const spl::Steps& written) {
  linker_->catalog.enter_branch();
  auto code = steps(written);
  linker_->catalog.leave_branch();
  return code;
}

Code ProcedureCompiler::assignment(const Variable& target, Bound value) {
  variables_.forecasts.erase(target.sql);
  return fmt::format("{} := {};\n", target.sql,
                     to_postgres(stored_value(std::move(value), target.column, context_)));
}

Code ProcedureCompiler::step(const spl::Set& written) {
  const auto target = variables_.target(written.target);
  return guarded([&] {
    auto value = bind_value(written.value, context_);
    Forecast forecast;
    // A handler may change it at any time.
    if (std::ranges::count(procedure_->syntax->assigned_by_handlers, lower(target.column.name)) ==
        0) {
      forecast.fixed = variables_.fixed_value(written.value, context_, &target.column);
    }
    if (target.column.type.is_text()) forecast.texts = variables_.texts_of(written.value, context_);
    auto code = assignment(target, std::move(value));
    variables_.forecasts[target.sql] = std::make_shared<const Forecast>(std::move(forecast));
    return code;
  });
}

// A block in a loop starts afresh on each pass.
Code ProcedureCompiler::declare(const spl::Variable& written) {
  const auto& name = written.name;
  for (const auto& other : variables_.scopes.back().variables) {
    if (!same_word(other.column.name, name.text)) continue;
    throw Error(name.byte_offset, fmt::format("{} is declared twice", printable(name.text)));
  }
  const auto variable = variables_.declare(column_of(written, context_));
  variables_.forecasts[variable.sql] = std::make_shared<const Forecast>();
  auto code = variable.sql + " := NULL;\n";
  if (!written.initial) return code;
  return code + step(spl::Set{{{name.text}, name.byte_offset}, *written.initial});
}

Code ProcedureCompiler::step(const spl::Block& written) {
  const auto label = new_label();
  const size_t outer_cursors = cursors_.size();
  const size_t outer_conditions = conditions_.size();
  labels_.push_back({written.label, label});
  variables_.scopes.push_back({written.label});
  Code code;
  for (const auto& variable : written.variables) code += declare(variable);
  for (const auto& condition : written.conditions) {
    conditions_.emplace_back(condition, procedure_->sql + label + condition.name);
  }
  for (const auto& cursor : written.cursors) {
    using Return = spl::CursorDeclaration::Return;
    const auto sql = variables_.temporary("refcursor");
    cursors_.push_back({&cursor, sql, variables_.scopes.size()});
    code += runtime::close(sql);
    // A result set for a calling procedure is of no use, since ALLOCATE is refused.
    cleanup_ += cursor.returns == Return::Never || procedure_->syntax->result_sets == 0
                    ? runtime::close(sql)
                    : fmt::format("IF convoy_raised IS NOT NULL{} THEN\n{}END IF;\n",
                                  cursor.returns == Return::ToCaller ? " OR convoy_level > 0" : "",
                                  runtime::close(sql));
  }
  code += handled_steps(written);
  if (labels_.back().is_left || std::ranges::any_of(written.handlers, &spl::Handler::exits)) {
    variables_.forget(written.assigned);
  }
  variables_.scopes.pop_back();
  labels_.pop_back();
  cursors_.resize(outer_cursors);
  conditions_.resize(outer_conditions);
  return fmt::format("<<{}>> BEGIN\n{}END;\n", label, code);
}

Code ProcedureCompiler::test(const Expression& condition, const Code& after_handler) {
  return guarded(
      [&] {
        return fmt::format("convoy_test := {};\n",
                           to_postgres(Binder(context_).condition(condition)));
      },
      after_handler);
}

// After a failure in a condition, a CONTINUE handler goes on behind the whole statement.
Code ProcedureCompiler::step(const spl::Choice& written) {
  const auto label = new_label();
  const auto leave = fmt::format("EXIT {};\n", label);
  const auto before = variables_.forecasts;
  std::vector<ProcedureVariables::Forecasts> outcomes;
  Code code;
  for (const auto& [condition, body] : written.branches) {
    code += test(condition, leave);
    code += fmt::format("IF convoy_test THEN\n{}{}END IF;\n", branch(body), leave);
    check_size(code.size(), condition.at);
    outcomes.push_back(std::exchange(variables_.forecasts, before));
  }
  code += branch(written.otherwise);
  if (written.must_match) {
    code += guarded([] {
      return runtime::fail(
          {.sqlstate = "20000", .message = "Case not found for CASE statement.", .code = 7601});
    });
  }
  for (const auto& outcome : outcomes) variables_.merge(outcome);
  return fmt::format("<<{}>> BEGIN\n{}END;\n", label, code);
}

// The outer block is what LEAVE ends, and the inner one what ITERATE ends.
Code ProcedureCompiler::step(const spl::Loop& written) {
  const auto label = new_label();
  const auto leave = fmt::format("EXIT {};\n", label);
  variables_.forget(written.assigned);
  const auto cursor = written.rows ? variables_.temporary("refcursor") : "";
  Code code = written.rows ? open_rows(written, cursor, label) : "LOOP\n";
  if (written.goes_on) {
    code += test(*written.goes_on, leave) + "EXIT WHEN convoy_test IS NOT TRUE;\n";
  }
  labels_.push_back({written.label, label, true});
  code += fmt::format("<<{}_pass>> BEGIN\n{}END;\n", label, branch(written.body));
  labels_.pop_back();
  if (written.ends) code += test(*written.ends, leave) + "EXIT WHEN convoy_test;\n";
  if (written.rows) variables_.scopes.pop_back();
  variables_.forget(written.assigned);
  return fmt::format("<<{}>> BEGIN\n{}END LOOP;\nEND;\n{}", label, code,
                     written.rows ? runtime::close(cursor) : "");
}

Code ProcedureCompiler::step(const spl::Jump& written) {
  const auto found = std::find_if(labels_.rbegin(), labels_.rend(),
                                  [&](const Label& label) { return label.name == written.label; });
  if (found == labels_.rend() || (!written.leaves && !found->is_loop)) {
    throw Error(at_,
                fmt::format("this statement is in no {} with the label {}",
                            written.leaves ? "block or loop" : "loop", printable(written.label)));
  }
  found->is_left = true;
  return fmt::format("EXIT {}{};\n", found->sql, written.leaves ? "" : "_pass");
}

}  // namespace convoy::sql
