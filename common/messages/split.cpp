#include "common/messages/split.h"

#include <algorithm>
#include <tuple>

namespace convoy {

void add_sample(std::vector<Sample>& samples, Sample sample) {
  const auto later = std::find_if(samples.begin(), samples.end(), [&](const Sample& other) {
    return std::tie(other.file, other.line) >= std::tie(sample.file, sample.line);
  });
  if (later != samples.end() && later->file == sample.file && later->line == sample.line) return;
  samples.insert(later, std::move(sample));
  if (samples.size() > max_samples) samples.pop_back();
}

}  // namespace convoy
