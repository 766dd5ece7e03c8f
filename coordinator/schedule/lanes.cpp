#include "coordinator/schedule/lanes.h"

namespace convoy::schedule {

Lanes::Lanes(const Settings& settings) : settings_(&settings) {
  for (uint32_t i = 0; i < settings.inputs.size(); ++i) {
    auto& files = lanes_[settings.inputs[i].host].files;
    if (files.empty()) heads_.insert(settings.first_file + i);
    files.push_back(settings.first_file + i);
  }
}

std::optional<Lanes::Opening> Lanes::open(WorkerId worker, HostId host, bool takes_any) {
  Lane* lane = nullptr;
  for (const auto& key : {std::optional(host), std::optional<HostId>()}) {
    const auto found = lanes_.find(key);
    if (found == lanes_.end() || found->second.files.empty() || (!key && !takes_any)) continue;
    const uint32_t file = found->second.files.front();
    if (worker < settings_->input(file).scanners &&
        (lane == nullptr || file < lane->files.front())) {
      lane = &found->second;
    }
  }
  if (lane == nullptr) return std::nullopt;
  const uint32_t file = lane->files.front();
  const auto& input = settings_->input(file);
  if (!input.skip_rows && lane->skipping) return std::nullopt;
  lane->files.pop_front();
  heads_.erase(file);
  if (!lane->files.empty()) heads_.insert(lane->files.front());
  lane->skip_left = input.skip_rows.value_or(lane->skip_left);
  lane->skipping = lane->skip_left > 0 ? std::optional(file) : std::nullopt;
  return Opening{
      file, lane->skip_left,
      !lane->files.empty() && settings_->input(lane->files.front()).scanners != input.scanners};
}

bool Lanes::skipped(uint32_t file, uint64_t skip_left) {
  auto& lane = lanes_.at(settings_->input(file).host);
  if (lane.skipping != file) return false;
  lane.skipping.reset();
  lane.skip_left = skip_left;
  return !lane.files.empty() && !settings_->input(lane.files.front()).skip_rows;
}

}  // namespace convoy::schedule
