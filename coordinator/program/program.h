#pragma once

#include "coordinator/program/instruction.h"

namespace convoy::program {

// A script's instructions, in order. They are read one at a time, since a script may run a file
// that it has just written, or put a row count into its next statement. No jump goes backward.
class Program {
 public:
  virtual ~Program() = default;
  // Nothing at the end. After a Failure, the next call goes on behind what has failed.
  virtual std::optional<Instruction> next(const Status& status) = 0;
  // The same for one that will not run, and so sets no variable and opens no file. It gives only
  // If, Else, EndIf, Label or Pass.
  virtual std::optional<Instruction> skip(const Status& status) = 0;
};

// Carries out the instructions that are not control flow, and keeps the status up to date.
class Runtime {
 public:
  virtual ~Runtime() = default;
  virtual void run(const Instruction& instruction, Status& status) = 0;
  // Called first, and for control flow too.
  virtual void echo(const Instruction& /*instruction*/, bool /*is_skipped*/) {}
  // What cannot be read or evaluated ends the program, unless this returns.
  virtual void refuse(const Failure& failure, Status& /*status*/) { throw failure; }
};

// Runs the program to its end. The result has an exit code.
Status interpret(Program& program, Runtime& runtime, Status status = {});

// Shows `visit` the instructions of all branches, and `refuse` each Failure of the program or of
// `visit`. Only what no path can reach is left out.
void walk(Program& program, const std::function<void(const Instruction&)>& visit,
          const std::function<void(const Failure&)>& refuse);

// The program of a job script, which is its steps.
std::unique_ptr<Program> list_steps(std::vector<std::string> names);

}  // namespace convoy::program
