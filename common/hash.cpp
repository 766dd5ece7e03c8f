#include "common/hash.h"

#include <fmt/core.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // The same hashes, with the widest vectors.
#endif

#include <random>

namespace convoy {

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

std::string to_hex(uint64_t value) { return fmt::format("{:016x}", value); }

}  // namespace convoy
