#include "coordinator/run/prediction.h"

namespace convoy::run {
namespace {

class Prediction final : public program::Runtime {
 public:
  explicit Prediction(const JobState& run) : run_(&run) {}

  void run(const program::Instruction& instruction, program::Status& status) override {
    const auto* step = instruction.as<program::RunStep>();
    if (step == nullptr) return;
    steps.push_back(*step);
    const auto stored = std::ranges::find(run_->steps, step->name, &StepState::name);
    const bool is_done = stored != run_->steps.end() && stored->status == StepStatus::Done;
    note_result(*step, is_done ? *stored : StepState(), status);
  }

  std::vector<program::RunStep> steps;

 private:
  const JobState* run_;
};

}  // namespace

void note_result(const program::RunStep& step, const StepState& result, program::Status& status) {
  status.raise(result.exit_code);
  if (!step.keeps_error_code) status.error_code = result.last_code;
  if (result.result.targets.empty()) return;
  auto& totals = status.totals;
  if (!step.adds_to_totals) totals = {};
  for (const auto& target : result.result.targets) {
    auto counts = target.counts;
    const auto tallies = std::exchange(counts.tallies, {});
    totals.counts += counts;
    for (size_t i = 0; i < target.tallies.size(); ++i) {
      totals.add(target.tallies[i].table, i < tallies.size() ? tallies[i] : Tally());
    }
  }
}

std::vector<program::RunStep> predict_steps(program::Program& program, const JobState& run) {
  Prediction prediction(run);
  program::interpret(program, prediction, {.is_predicted = true});
  return std::move(prediction.steps);
}

}  // namespace convoy::run
