// Handlers, SIGNAL and GET DIAGNOSTICS, and the code around each statement that leads to them.
#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Code = std::string;
using Kind = spl::Condition::Kind;

// Stands for a CONTINUE handler's action until that is compiled. No statement holds a zero byte.
std::string placeholder(size_t handler) { return fmt::format("{0}{1}{0}", '\0', handler); }

size_t count_of(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

// Its SQLSTATE, and its unique name if it is declared with none.
std::pair<std::string, std::string> ProcedureCompiler::resolve(
    const spl::Condition& written) const {
  if (written.kind == Kind::State) return {written.text, ""};
  for (size_t i = conditions_.size(); i-- > 0;) {
    const auto& [declared, unique_name] = conditions_[i];
    if (declared.name != written.text) continue;
    if (declared.sqlstate.empty()) return {"45000", unique_name};
    return {declared.sqlstate, ""};
  }
  throw Error(written.at, fmt::format("there is no condition {} here", printable(written.text)));
}

std::string ProcedureCompiler::test_for(const spl::Condition& written) const {
  switch (written.kind) {
    case Kind::Exception: return "left(convoy_state, 2) NOT IN ('01', '02')";
    case Kind::Warning: return "left(convoy_state, 2) = '01'";
    case Kind::NotFound: return "left(convoy_state, 2) = '02'";
    default: break;
  }
  const auto [sqlstate, name] = resolve(written);
  return name.empty() ? fmt::format("convoy_state = '{}'", sqlstate)
                      : "convoy_raised[5] = " + pg::quote_literal(name);
}

// PL/pgSQL has no subroutines, so a CONTINUE handler is copied to each statement. An EXIT handler
// follows its block's statements. Both are compiled last, since they may use the block's tables.
Code ProcedureCompiler::handled_steps(const spl::Block& written) {
  if (written.handlers.empty()) return steps(written.body);
  const auto label = new_label();
  const size_t first = label_count_ + 1;
  label_count_ += written.handlers.size();
  Code specific;
  Code generic;
  for (size_t i = 0; i < written.handlers.size(); ++i) {
    const auto& handler = written.handlers[i];
    const auto action = handler.exits
                            ? fmt::format("convoy_handler := {}; EXIT {};\n", first + i, label)
                            : placeholder(first + i);
    std::vector<std::string> tests[2];
    for (const auto& condition : handler.conditions) {
      const bool is_specific = condition.kind == Kind::State || condition.kind == Kind::Named;
      tests[is_specific ? 0 : 1].push_back(test_for(condition));
    }
    if (!tests[0].empty()) {
      specific += fmt::format("ELSIF {} THEN\n{}", join(tests[0], " OR "), action);
    }
    if (!tests[1].empty()) {
      generic += fmt::format("ELSIF {} THEN\n{}", join(tests[1], " OR "), action);
    }
  }
  handlers_.push_back(specific + generic);
  auto code = fmt::format("<<{}>> BEGIN\n{}END;\n", label, steps(written.body));
  handlers_.pop_back();

  const auto after_body = variables_.forecasts;
  spl::Assigned changing;
  std::ranges::copy_if(written.assigned, std::back_inserter(changing), [&](const auto& name) {
    return std::ranges::count(written.assigned, name) > 1;
  });
  for (size_t i = 0; i < written.handlers.size(); ++i) {
    const auto& handler = written.handlers[i];
    variables_.forget(changing);
    caught_.push_back(variables_.temporary("text[]"));
    auto action = caught_.back() + " := convoy_raised; convoy_raised := NULL;\n";
    action += branch(handler.action);
    caught_.pop_back();
    variables_.forecasts = after_body;
    if (handler.exits) {
      code += fmt::format("IF convoy_handler = {} THEN\nconvoy_handler := 0;\n{}END IF;\n",
                          first + i, action);
      continue;
    }
    const auto mark = placeholder(first + i);
    check_size(code.size() + count_of(code, mark) * action.size(), handler.action[0].at);
    code = replace_all(code, mark, action + runtime::succeed());
  }
  return code;
}

Code ProcedureCompiler::dispatch(const Code& first, const Code& after_handler) const {
  Code handlers;
  for (const auto& block : handlers_) handlers.insert(0, block);
  return runtime::dispatch(place(at_), first, handlers, after_handler);
}

// As in Teradata, a missing table is an error only when the statement runs. If the table is there
// by then, the statement cannot run either, and that must not pass for a missing table.
Code ProcedureCompiler::bound_or_failing(const std::function<Code()>& compile) {
  auto& catalog = linker_->catalog;
  catalog.last_missing.reset();
  try {
    return compile();
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    if (!catalog.last_missing) {
      const auto* found = dynamic_cast<const BindError*>(&error);
      if (is_strict_ && found != nullptr && !mistake_) {
        mistake_.emplace(found->byte_offset == 0 ? at_ : found->byte_offset, error.fields);
      }
      return runtime::fail(error.fields);
    }
    const auto name = *std::exchange(catalog.last_missing, std::nullopt);
    const auto sql = Table{lower(name.schema), lower(name.name)}.sql();
    return fmt::format(
        "IF to_regclass({}) IS NOT NULL THEN\n{}END IF;\n{}", pg::quote_literal(sql),
        runtime::refuse(
            fmt::format("{}: the table {} did not exist when this statement was compiled.",
                        place(at_), name.describe()),
            linker_->makes_copies() ? "make it before the CALL, or by a statement above this one"
                                    : "call the procedure through Convoy, or REPLACE it"),
        runtime::fail(error.fields));
  }
}

// For a statement that only controls the procedure.
Code ProcedureCompiler::guarded(const std::function<Code()>& compile, const Code& after_handler) {
  return runtime::attempt(bound_or_failing(compile)) +
         dispatch(runtime::roll_back(), after_handler);
}

// For a statement that Teradata would run as a request.
Code ProcedureCompiler::request(const std::function<Code()>& compile, const Code& after_handler) {
  return runtime::attempt(bound_or_failing(compile)) + runtime::commit() +
         dispatch(runtime::roll_back(), after_handler);
}

// A signal is no failure of the database's, and so undoes nothing.
Code ProcedureCompiler::step(const spl::Signal& written) {
  if (written.is_again && caught_.empty()) throw Error(at_, "RESIGNAL must be in a handler");
  const auto label = new_label();
  Code code = "convoy_text := NULL;\n";
  if (written.message) {
    code = guarded(
        [&] {
          return assignment({{"", Type::varchar()}, "convoy_text"},
                            bind_value(*written.message, context_));
        },
        fmt::format("EXIT {};\n", label));
  }
  const auto usual = written.is_again
                         ? caught_.back() + "[3]"
                         : "'Unhandled user-defined exception or completion condition.'";
  const auto message = fmt::format("COALESCE(convoy_text, {})", usual);
  if (written.condition) {
    const auto [sqlstate, name] = resolve(*written.condition);
    code += runtime::note_signal(sqlstate, name, message);
  } else {
    code += fmt::format("convoy_raised := {}; convoy_raised[3] := {};\n", caught_.back(), message);
  }
  return fmt::format("<<{}>> BEGIN\n{}{}END;\n", label, code, dispatch(""));
}

Code ProcedureCompiler::step(const spl::Diagnostics& written) {
  return guarded([&] {
    Code code;
    for (const auto& [variable, item] : written.items) {
      const auto target = variables_.target(variable);
      Bound value;
      if (item.is("ROW_COUNT")) {
        value = variable_node("convoy_count", Type::decimal(18, 0));
      } else if (item.is("RETURNED_SQLSTATE")) {
        value = variable_node("convoy_last[1]", Type::varchar());
      } else if (item.is("MESSAGE_TEXT")) {
        // The server's messages may be longer than Teradata's.
        value = variable_node("convoy_last[3]", Type::varchar());
        if (target.column.type.is_text()) {
          value = Binder(context_).convert(value, target.column.type, Binder::Cause::Cast);
        }
      } else if (item.is("MESSAGE_LENGTH")) {
        value = variable_node("length(convoy_last[3])", Type::integer());
      } else if (item.is("CONDITION_NUMBER")) {
        value = variable_node("1", Type::integer());
      } else {
        throw unsupported(item.byte_offset, fmt::format("GET DIAGNOSTICS of {} is not supported",
                                                        printable(upper(item.text))));
      }
      code += assignment(target, std::move(value));
    }
    return code;
  });
}

}  // namespace convoy::sql
