#include "coordinator/run/resume/lost_files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "coordinator/run/context/host_files.h"
#include "coordinator/run/resume/same_input.h"

namespace convoy::run {
namespace {

// The path of one that is not here.
std::optional<std::string> find_lost_output(const StepState& stored,
                                            const plan::Transfer& transfer) {
  for (size_t i = 0; i < std::min(transfer.targets.size(), stored.result.targets.size()); ++i) {
    const auto* file = std::get_if<plan::FileOutput>(&transfer.targets[i].output);
    for (const auto& output : stored.result.targets[i].outputs) {
      const bool is_delivered = file == nullptr || file->mapping || file->store;
      const bool is_done =
          stored.status == StepStatus::Done || output.publication == Publication::Done;
      if (is_done ? !is_delivered && !std::filesystem::exists(output.path)
                  : !std::filesystem::exists(output.staged_path)) {
        return output.path;
      }
    }
  }
  return std::nullopt;
}

bool lacks_input(Context& context, const plan::Step& step) {
  const auto* transfer = std::get_if<plan::Transfer>(&step.work);
  try {
    for (size_t i = 0; transfer != nullptr && i < transfer->sources.size(); ++i) {
      const auto& source = transfer->sources[i];
      if (std::holds_alternative<plan::FileInput>(source.input) && source.archiving() == nullptr) {
        list_host_files(context, source);
      }
    }
    return false;
  } catch (const Failure&) {
    return true;
  }
}

// Its ledgers are still there, so that it reads its input again for the files alone. A query would
// not give the rows that the tables have got, and a file that is added to might get them twice.
bool can_write_again(const StepState& stored, const plan::Transfer& transfer) {
  return stored.passes.claims.empty() && (stored.tables.empty() || !stored.splits.empty()) &&
         std::ranges::all_of(transfer.sources,
                             [&](const plan::Source& source) {
                               return stored.tables.empty() ||
                                      std::holds_alternative<plan::FileInput>(source.input);
                             }) &&
         std::ranges::all_of(stored.result.targets, [](const TargetResult& target) {
           return std::ranges::none_of(target.outputs, [](const Output& output) {
             return output.appends && std::filesystem::exists(output.path) &&
                    File(output.path, O_RDONLY).stamp().modified_ns >= output.modified_ns;
           });
         });
}

}  // namespace

void forget_lost_files(Context& context, JobState& run, const plan::JobPlan& plan) {
  const auto state_of = [&](const plan::Step& step) {
    return std::ranges::find(run.steps, step.name, &StepState::name);
  };
  const auto next = std::ranges::find_if(plan.steps, [&](const plan::Step& step) {
    return state_of(step) == run.steps.end() || state_of(step)->status == StepStatus::Started;
  });
  auto first_local = next;
  while (first_local != plan.steps.begin() && std::prev(first_local)->access() == nullptr) {
    --first_local;
  }

  // A command that came later may have moved a file on purpose.
  auto again = next != plan.steps.end() && lacks_input(context, *next) ? first_local : next;
  for (auto step = again; step != plan.steps.begin();) {
    if (std::holds_alternative<plan::Commands>((--step)->work)) break;
    const auto* transfer = std::get_if<plan::Transfer>(&step->work);
    if (transfer == nullptr) continue;
    const auto lost = find_lost_output(*state_of(*step), *transfer);
    if (step >= first_local && (lost || find_changed_file(context, *step, *state_of(*step)))) {
      again = step;
    } else if (lost) {
      context.log.notice(
          fmt::format("warning: step {} has written {} elsewhere, and does not run again",
                      step->name, printable(*lost)));
    }
  }
  for (; again != next; ++again) {
    context.log.notice(
        fmt::format("note: step {} runs again, since its files are not here", again->name));
    run.steps.erase(state_of(*again));
  }

  if (next == plan.steps.end() || state_of(*next) == run.steps.end()) return;
  auto& stored = *state_of(*next);
  const auto* transfer = std::get_if<plan::Transfer>(&next->work);
  if (stored.result.is_publishing && transfer != nullptr && find_lost_output(stored, *transfer) &&
      can_write_again(stored, *transfer)) {
    stored.result = {};
  }
}

}  // namespace convoy::run
