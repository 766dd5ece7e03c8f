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
size_t count_byte(std::string_view data, char wanted);

}  // namespace convoy
