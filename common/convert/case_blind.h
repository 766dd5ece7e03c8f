#pragma once

// A form of UTF-8 text for hashing. Two texts that the server's upper() makes equal have the same
// form, under any of its locales. A few others have too.

#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/buffer.h"

namespace convoy {

// The bit in which an ASCII letter differs from its capital is left out of every ASCII character.
constexpr uint64_t without_case_bits = 0xDFDF'DFDF'DFDF'DFDF;

// False if the text has a letter whose capital only the server knows.
bool append_case_blind_unicode(std::string_view text, Buffer& out);

// The same, but quick for ASCII.
inline bool append_case_blind(std::string_view text, Buffer& out) {
  char* to = out.room(text.size());
  uint64_t seen = 0;
  const auto copy = [&](auto word, size_t at) {
    std::memcpy(&word, text.data() + at, sizeof word);
    seen |= word;
    word &= static_cast<decltype(word)>(without_case_bits);
    std::memcpy(to + at, &word, sizeof word);
  };
  if (text.size() >= 8) {
    for (size_t at = 0; at + 8 < text.size(); at += 8) copy(uint64_t{}, at);
    copy(uint64_t{}, text.size() - 8);
  } else {
    for (size_t at = 0; at < text.size(); ++at) copy(uint8_t{}, at);
  }
  if ((seen & 0x8080'8080'8080'8080) != 0) return append_case_blind_unicode(text, out);
  out.grow(text.size());
  return true;
}

}  // namespace convoy
