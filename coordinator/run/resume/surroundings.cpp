#include "coordinator/run/resume/surroundings.h"

#include "common/hash.h"

namespace convoy::run {
namespace {

std::string in_folder(const std::string& text, const std::string& from, const std::string& to) {
  const size_t at = text.find(from + '/');
  return at == std::string::npos ? text : std::string(text).replace(at, from.size(), to);
}

// The fingerprints that the step would have `there`, by those that it has `here`.
std::map<uint64_t, uint64_t> translation_of(const plan::Step& step, const Surroundings& here,
                                            const Surroundings& there) {
  std::map<uint64_t, uint64_t> hashes;
  for (const auto& place : step.identity) {
    if (!place.ends_with(here.server)) continue;
    const auto working_database = place.substr(0, place.size() - here.server.size());
    hashes[hash_bytes(place)] = hash_bytes(working_database + there.server);
  }
  for (const auto& text : step.output_texts) {
    hashes[hash_bytes(text)] = hash_bytes(in_folder(text, here.folder, there.folder));
  }
  return hashes;
}

}  // namespace

uint64_t signature_of(const plan::JobPlan& plan, const Surroundings& here) {
  std::string text;
  for (const auto& step : plan.steps) {
    const auto nowhere = translation_of(step, here, {});
    text += step.name + '\n';
    for (const auto& [part, hash] : step.fingerprints) {
      text += to_hex(nowhere.contains(hash) ? nowhere.at(hash) : hash);
    }
  }
  return hash_bytes(text);
}

void respell(JobState& run, const plan::JobPlan& plan, const Surroundings& here) {
  const Surroundings there{std::exchange(run.server, here.server),
                           std::exchange(run.folder, here.folder)};
  for (auto& stored : run.steps) {
    const auto step = std::ranges::find(plan.steps, stored.name, &plan::Step::name);
    if (step == plan.steps.end()) continue;
    const auto hashes = translation_of(*step, here, there);
    for (size_t i = 0; i < std::min(stored.fingerprints.size(), step->fingerprints.size()); ++i) {
      const uint64_t hash = step->fingerprints[i].hash;
      if (hashes.contains(hash) && hashes.at(hash) == stored.fingerprints[i].hash) {
        stored.fingerprints[i].hash = hash;
      }
    }
    const auto* transfer = std::get_if<plan::Transfer>(&step->work);
    for (size_t i = 0; transfer != nullptr &&
                       i < std::min(transfer->targets.size(), stored.result.targets.size());
         ++i) {
      const auto* file = std::get_if<plan::FileOutput>(&transfer->targets[i].output);
      if (file == nullptr || !file->writer.path.starts_with(here.folder + '/')) continue;
      for (auto& output : stored.result.targets[i].outputs) {
        if (!output.path.starts_with(here.folder + '/')) {
          output.path = in_folder(output.path, there.folder, here.folder);
        }
      }
    }
  }
}

}  // namespace convoy::run
