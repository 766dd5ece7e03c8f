#include "coordinator/program/program.h"

#include "common/text.h"
#include "coordinator/program/evaluate.h"

namespace convoy::program {
namespace {

class Interpreter {
 public:
  Interpreter(Program& program, Runtime& runtime, Status status)
      : program_(&program), runtime_(&runtime), status_(std::move(status)) {}

  Status run() {
    while (!status_.exit_code) {
      if (const auto work = next_work()) runtime_->run(*work, status_);
    }
    return std::move(status_);
  }

 private:
  // Nothing if the next instruction was control flow.
  std::optional<Instruction> next_work() {
    try {
      auto instruction = program_->next(status_);
      if (!instruction) instruction = {Quit{}};
      runtime_->echo(*instruction, false);
      if (!steer(*instruction)) return instruction;
    } catch (const Failure& failure) {
      runtime_->refuse(failure, status_);
    }
    return std::nullopt;
  }

  bool steer(const Instruction& instruction) {
    if (const auto* test = instruction.as<If>()) {
      if (!holds(test->condition, status_)) leave_branch(true);
    } else if (instruction.as<Else>() != nullptr) {
      leave_branch(false);
    } else if (const auto* jump = instruction.as<GoTo>()) {
      skip_until([&](const Instruction& skipped) {
        const auto* label = skipped.as<Label>();
        return label != nullptr && same_word(label->name, jump->label);
      });
    } else if (const auto* quit = instruction.as<Quit>()) {
      const int64_t code = quit->code ? integer_of(*quit->code, status_) : status_.return_code;
      // The system keeps eight bits, and 256 must not hide an earlier failure.
      status_.exit_code = quit->may_lower_code ? code : std::max(code & 0xFF, status_.return_code);
    } else {
      return instruction.as<EndIf>() != nullptr || instruction.as<Label>() != nullptr ||
             instruction.as<Pass>() != nullptr;
    }
    return true;
  }

  void leave_branch(bool may_take_another) {
    int depth = 0;
    skip_until([&](const Instruction& skipped) {
      if (skipped.as<If>() != nullptr) ++depth;
      if (skipped.as<EndIf>() != nullptr) return depth-- == 0;
      const auto* other = skipped.as<Else>();
      return other != nullptr && depth == 0 && may_take_another &&
             (!other->condition || holds(*other->condition, status_));
    });
  }

  void skip_until(const std::function<bool(const Instruction&)>& is_goal) {
    while (const auto instruction = program_->skip(status_)) {
      const bool has_arrived = is_goal(*instruction);
      runtime_->echo(*instruction, !has_arrived);
      if (has_arrived) return;
    }
  }

  Program* program_;
  Runtime* runtime_;
  Status status_;
};

class StepList final : public Program {
 public:
  explicit StepList(std::vector<std::string> names) : names_(std::move(names)) {}

  std::optional<Instruction> next(const Status& /*status*/) override {
    if (taken_ == names_.size()) return std::nullopt;
    return Instruction{RunStep{names_[taken_++]}};
  }
  std::optional<Instruction> skip(const Status& status) override {
    return next(status) ? std::optional(Instruction()) : std::nullopt;
  }

 private:
  std::vector<std::string> names_;
  size_t taken_ = 0;
};

}  // namespace

Status interpret(Program& program, Runtime& runtime, Status status) {
  return Interpreter(program, runtime, std::move(status)).run();
}

void walk(Program& program, const std::function<void(const Instruction&)>& visit,
          const std::function<void(const Failure&)>& refuse) {
  const Status status{.is_predicted = true};
  int depth = 0;
  for (bool is_reachable = true;;) {
    try {
      const auto instruction = is_reachable ? program.next(status) : program.skip(status);
      if (!instruction) return;
      if (instruction->as<If>() != nullptr) ++depth;
      if (instruction->as<EndIf>() != nullptr && depth > 0) --depth;
      is_reachable |= instruction->as<Label>() != nullptr;
      if (!is_reachable) continue;
      is_reachable =
          depth > 0 || (instruction->as<Quit>() == nullptr && instruction->as<GoTo>() == nullptr);
      visit(*instruction);
    } catch (const Failure& failure) {
      if (is_reachable) refuse(failure);
    }
  }
}

std::unique_ptr<Program> list_steps(std::vector<std::string> names) {
  return std::make_unique<StepList>(std::move(names));
}

}  // namespace convoy::program
