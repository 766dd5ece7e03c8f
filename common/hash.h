#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace convoy {

// XXH3. Ledgers and job state hold these values, so the function may never change.
uint64_t hash_bytes(std::string_view bytes);
uint64_t random_number();
// Sixteen hexadecimal digits.
std::string to_hex(uint64_t value);

}  // namespace convoy
