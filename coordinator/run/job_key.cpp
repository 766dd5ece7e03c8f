#include "coordinator/run/job_key.h"

#include <algorithm>
#include <filesystem>

#include "common/hash.h"
#include "coordinator/journal/state_file.h"
#include "coordinator/script/secrets.h"

namespace convoy::run {
namespace {

std::string path_of(const script::Source& script) {
  std::error_code unresolved;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(script.name), unresolved);
}

bool is_start_of(const StepState& stored, const plan::JobPlan& plan) {
  const auto step = std::find_if(plan.steps.begin(), plan.steps.end(),
                                 [&](const plan::Step& s) { return s.name == stored.name; });
  if (step == plan.steps.end()) return false;
  const auto shared =
      static_cast<ptrdiff_t>(std::min(stored.fingerprints.size(), step->fingerprints.size()));
  return stored.lacks_target ||
         std::equal(stored.fingerprints.begin(), stored.fingerprints.begin() + shared,
                    step->fingerprints.begin());
}

bool is_fixed(const JobState& run, const ScriptMark& script, const plan::JobPlan& plan) {
  const auto& steps = run.steps;
  return run.script.path == script.path && run.script.text != script.text &&
         std::any_of(steps.begin(), steps.end(),
                     [](const StepState& step) { return step.lacks_target; }) &&
         std::all_of(steps.begin(), steps.end(),
                     [&](const StepState& step) { return is_start_of(step, plan); });
}

}  // namespace

ScriptMark mark_of(const script::Source& script) {
  return {hash_bytes(path_of(script)), hash_bytes(script::mask_secrets(script))};
}

std::string unnamed_job_key(const std::string& login, const script::Source& script,
                            const plan::JobPlan& plan) {
  std::set<std::string> targets;
  for (const auto& step : plan.steps) targets.insert(step.identity.begin(), step.identity.end());
  return journal::unnamed_key(
      login, path_of(script) + '\n' + join({targets.begin(), targets.end()}, "\n"));
}

std::string find_stored_key(const std::map<std::string, JobState>& unnamed_runs,
                            const std::string& key, const script::Source& script,
                            const plan::JobPlan& plan) {
  const auto mark = mark_of(script);
  std::vector<std::string> fixed;
  for (const auto& [other, run] : unnamed_runs) {
    if (other == key || run.fixed_key == key) return other;
    // A job that was built from no text has no script to fix.
    if (!script.text.empty() && is_fixed(run, mark, plan)) fixed.push_back(other);
  }
  return fixed.size() == 1 ? fixed[0] : key;
}

bool is_known_by_its_input(const plan::JobPlan& plan) {
  if (plan.steps.size() != 1) return false;
  const auto* transfer = std::get_if<plan::Transfer>(&plan.steps[0].work);
  const auto reads_files = [](const plan::Source& source) {
    const auto* input = std::get_if<plan::FileInput>(&source.input);
    if (input == nullptr || input->archiving || input->is_local) return false;
    // Two readers of one named pipe would each get pieces of it.
    const auto path = std::filesystem::path(input->directory) / input->name;
    std::error_code missing;
    return path.string().starts_with("/dev/") || !std::filesystem::is_fifo(path, missing);
  };
  return transfer != nullptr && !transfer->sources.empty() &&
         std::ranges::all_of(transfer->sources, reads_files) &&
         std::ranges::all_of(transfer->targets, [](const plan::Target& target) {
           return std::holds_alternative<plan::TableOutput>(target.output);
         });
}

}  // namespace convoy::run
