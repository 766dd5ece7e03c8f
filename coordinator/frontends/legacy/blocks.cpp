#include "coordinator/frontends/legacy/blocks.h"

#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/program/evaluate.h"

namespace convoy::legacy {
namespace {

script::Expression read_test(Statement& statement) {
  auto condition = read_expression(statement, {"THEN"});
  statement.accept("THEN");
  statement.expect_end();
  // For its mistakes.
  program::holds(condition, {.is_predicted = true});
  return condition;
}

}  // namespace

std::optional<program::Instruction> Blocks::take(Statement& statement, bool is_skipped) {
  if (!statement.has_dot()) return std::nullopt;
  const auto place = statement.location();
  if (statement.accept("IF")) {
    open_.push_back(statement);
    return {{program::If{is_skipped ? script::Expression() : read_test(statement)}, place}};
  }
  const auto word = statement.accept({"END", "IF"})
                        ? "ENDIF"
                        : statement.accept_any({"ELSEIF", "ELSE", "ENDIF"}).value_or("");
  if (word.empty()) return std::nullopt;
  if (open_.empty()) throw statement.error("this " + word + " has no IF");
  if (word == "ELSEIF") return {{program::Else{read_test(statement)}, place}};
  if (word == "ENDIF") open_.pop_back();
  statement.expect_end();
  if (word == "ELSE") return {{program::Else{}, place}};
  return {{program::EndIf{}, place}};
}

void Blocks::forget_those_beside(const Statement& statement) {
  std::erase_if(open_, [&](const Statement& each) {
    return each.location().source == statement.location().source;
  });
}

void Blocks::finish() {
  const auto open = std::exchange(open_, {});
  if (!open.empty()) throw open.back().error("this IF has no ENDIF", "is the script whole?");
}

}  // namespace convoy::legacy
