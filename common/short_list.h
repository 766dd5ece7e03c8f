#pragma once

#include <string>
#include <vector>

#include "common/text.h"

namespace convoy {

// For a message: "a, b, c, d, e and others". `show` gives the text of one item.
template <class Item, class Show>
std::string short_list(const std::vector<Item>& items, Show show) {
  constexpr size_t most_shown = 5;
  std::vector<std::string> shown;
  for (const auto& item : items) {
    if (shown.size() == most_shown) return join(shown) + " and others";
    shown.push_back(show(item));
  }
  return join(shown);
}

}  // namespace convoy
