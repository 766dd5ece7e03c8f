#include "coordinator/schedule/account.h"

namespace convoy::schedule {

Account::Account(const Settings& settings)
    : settings_(&settings), samples_(settings.targets.size()) {
  restart({});
}

void Account::restart(const Prepared& prepared) {
  total_ = {std::vector<Counts>(settings_->malformed_limits.size()),
            std::vector<Counts>(settings_->targets.size())};
  for (const auto& [target, counts] : prepared.counts) total_.targets.at(target) = counts;
  for (const auto& entry : prepared.recorded) {
    add_to_source(entry.target, entry.id,
                  {.read = entry.read, .malformed = entry.malformed, .logged = entry.logged},
                  entry.bytes);
  }
  commit();
}

void Account::add_to_source(uint32_t target, SplitId split, const Counts& counts, uint64_t bytes) {
  // Every target sees every record, so the first speaks for the sources.
  const size_t input = split.file - settings_->first_file;
  if (target != 0 || input >= settings_->inputs.size()) return;
  total_.bytes += bytes;
  total_.sources.at(settings_->inputs[input].source) +=
      {.read = counts.read, .malformed = counts.malformed, .logged = counts.logged};
}

void Account::add(const Written& written, uint64_t bytes) {
  total_.targets.at(written.target) += written.counts;
  add_to_source(written.target, written.split, written.counts, bytes);
  for (const auto& sample : written.samples) add_sample(samples_[written.target], sample);
}

void Account::roll_back(bool forgets_samples) {
  total_ = committed_;
  if (forgets_samples) samples_.assign(samples_.size(), {});
}

bool Settings::reaches_a_limit(const Progress& total) const {
  for (size_t i = 0; i < total.sources.size(); ++i) {
    if (static_cast<uint64_t>(total.sources[i].malformed) >= malformed_limits[i]) {
      return true;
    }
  }
  for (size_t i = 0; i < total.targets.size(); ++i) {
    const auto& counts = total.targets[i];
    const auto& target = targets[i];
    if (counts.reach(target.limits) || target.is_hopeless(counts, false)) return true;
  }
  return false;
}

bool Account::reaches_a_limit() const { return settings_->reaches_a_limit(total_); }

}  // namespace convoy::schedule
