#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace convoy::sniff {

struct Place {
  std::string_view path;
  uint64_t line = 0;
};

struct Example {
  std::string place;  // "file:line".
  std::string value;  // As a message shows it.
};

Example example_of(std::string_view text, const Place& place);

// Counts values by their kind, and keeps the first of each.
template <size_t Kinds>
class Tally {
 public:
  void add(size_t kind, std::string_view text, const Place& place) {
    if (counts_[kind]++ == 0) keep_example(kind, text, place);
  }
  void add(size_t kind, const Example& example) {
    if (counts_[kind]++ == 0) examples_.emplace_back(kind, example);
  }

  Tally& operator+=(const Tally& later) {
    for (const auto& entry : later.examples_) {
      if (counts_[entry.first] == 0) examples_.push_back(entry);
    }
    for (size_t i = 0; i < Kinds; ++i) counts_[i] += later.counts_[i];
    return *this;
  }

  int64_t operator[](size_t kind) const { return counts_[kind]; }
  // Of any kind. There must be one.
  const Example& first() const { return examples_.at(0).second; }
  // The first value whose kind is wanted. There must be one.
  template <class Wanted>
  const Example& example(Wanted is_wanted) const {
    return std::ranges::find_if(examples_, is_wanted, &std::pair<size_t, Example>::first)->second;
  }

 private:
  // Apart, so that the counting of every value is inlined.
  [[gnu::cold, gnu::noinline]] void keep_example(size_t kind, std::string_view text,
                                                 const Place& place) {
    examples_.emplace_back(kind, example_of(text, place));
  }

  std::array<int64_t, Kinds> counts_{};
  std::vector<std::pair<size_t, Example>> examples_;
};

}  // namespace convoy::sniff
