#pragma once

#include "coordinator/frontends/legacy/statement.h"
#include "coordinator/program/instruction.h"

namespace convoy::legacy {

// Reads IF, ELSEIF, ELSE and ENDIF, and checks that they match. Calls throw Failure.
class Blocks {
 public:
  // Nothing, with nothing taken, for another statement. An IF that `is_skipped` has no condition.
  std::optional<program::Instruction> take(Statement& statement, bool is_skipped);
  // Of the IF that was read last, which guards a single command.
  void close() { open_.pop_back(); }
  bool is_inside() const { return !open_.empty(); }
  // Those of the same file, which is left for good.
  void forget_those_beside(const Statement& statement);
  // At the end of the script.
  void finish();

 private:
  std::vector<Statement> open_;
};

}  // namespace convoy::legacy
