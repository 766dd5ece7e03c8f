#include "common/messages/split.h"

#include <algorithm>
#include <tuple>

namespace convoy {

Counts& Counts::operator+=(const Counts& other) {
  read += other.read;
  applied += other.applied;
  rejected += other.rejected;
  violations += other.violations;
  malformed += other.malformed;
  filtered += other.filtered;
  duplicates += other.duplicates;
  staged += other.staged;
  logged += other.logged;
  also_rejected += other.also_rejected;
  also_violations += other.also_violations;
  cut_values += other.cut_values;
  tallies.resize(std::max(tallies.size(), other.tallies.size()));
  for (size_t i = 0; i < other.tallies.size(); ++i) tallies[i] += other.tallies[i];
  return *this;
}

void add_sample(std::vector<Sample>& samples, Sample sample) {
  const auto later = std::find_if(samples.begin(), samples.end(), [&](const Sample& other) {
    return std::tie(other.file, other.line) >= std::tie(sample.file, sample.line);
  });
  if (later != samples.end() && later->file == sample.file && later->line == sample.line) return;
  samples.insert(later, std::move(sample));
  if (samples.size() > max_samples) samples.pop_back();
}

}  // namespace convoy
