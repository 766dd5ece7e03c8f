#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace convoy {

// Repeat a byte to look for fewer.
using MarkedBytes = std::array<char, 6>;

// Sets bit N of `marks` if byte N of `data` is one of `wanted`, and sets the bit after the last.
// Uses the widest vectors that this processor has.
void mark_bytes(std::string_view data, const MarkedBytes& wanted, std::vector<uint64_t>& marks);

struct Separators {
  char delimiter;
  char quote;  // 0 for none.
};

struct FieldEnds {
  // Each quote opens a field, closes one or is doubled. If not, the rest means nothing.
  bool is_regular = true;
  bool has_inner_lines = false;
  size_t whole_bytes = 0;  // Up to the last LF outside quotes, and with it.
};

// The same for each LF, each delimiter outside quotes, and the second of each doubled quote. `data`
// starts a record.
FieldEnds mark_field_ends(std::string_view data, Separators separators,
                          std::vector<uint64_t>& marks);

size_t count_byte(std::string_view data, char wanted);

}  // namespace convoy
