#include "common/formats/delimited/marks.h"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/formats/delimited/marks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace convoy::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each of these works on whole blocks of 64 bytes.
void mark_blocks(const uint8_t* data, size_t blocks, const uint8_t* wanted, uint64_t* marks) {
  const hn::CappedTag<uint8_t, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  for (size_t block = 0; block < blocks; ++block) {
    uint64_t word = 0;
    for (size_t at = 0; at < 64; at += lanes) {
      const auto bytes = hn::LoadU(tag, data + block * 64 + at);
      const auto is = [&](size_t i) HWY_ATTR { return hn::Eq(bytes, hn::Set(tag, wanted[i])); };
      const auto found =
          hn::Or(hn::Or(hn::Or(is(0), is(1)), hn::Or(is(2), is(3))), hn::Or(is(4), is(5)));
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, found, reinterpret_cast<uint8_t*>(&bits));
      word |= bits << at;
    }
    marks[block] = word;
  }
}

// Counting quotes tells what lies inside them, as long as each is where a quote belongs.
void mark_ends(std::string_view data, Separators separators, uint64_t* marks, FieldEnds& found) {
  const hn::CappedTag<uint8_t, 64> tag;
  const auto* bytes = reinterpret_cast<const uint8_t*>(data.data());
  std::array<uint8_t, 64> tail{};
  // Of the block before: each has its last bit in the first place, and `inside` in all.
  uint64_t inside = 0;
  uint64_t ended = 1;
  uint64_t closed = 0;
  uint64_t closed_with_cr = 0;
  uint64_t misplaced = 0;
  uint64_t inner_lines = 0;
  size_t whole_bytes = 0;
  for (size_t start = 0; start <= data.size(); start += 64) {
    const uint8_t* block = bytes + start;
    uint64_t real = ~uint64_t{0};
    if (data.size() - start < 64) {
      std::copy(block, bytes + data.size(), tail.begin());
      block = tail.data();
      real = (uint64_t{1} << (data.size() - start)) - 1;
    }
    const auto find = [&](char wanted) HWY_ATTR {
      uint64_t word = 0;
      for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
        uint64_t bits = 0;
        hn::StoreMaskBits(
            tag, hn::Eq(hn::LoadU(tag, block + at), hn::Set(tag, static_cast<uint8_t>(wanted))),
            reinterpret_cast<uint8_t*>(&bits));
        word |= bits << at;
      }
      return word & real;
    };
    uint64_t lines = find('\n');
    uint64_t ends = lines | find(separators.delimiter);
    if (separators.quote != 0) {
      const uint64_t quotes = find(separators.quote);
      uint64_t within = quotes;
#pragma GCC unroll 6
      for (int shift = 1; shift < 64; shift *= 2) within ^= within << shift;
      within ^= inside;
      const uint64_t closing = quotes & ~within;
      const uint64_t after_closing = closing << 1 | closed;
      const uint64_t closing_cr = after_closing & find('\r');
      misplaced |= (quotes & within & ~(ends << 1 | ended | after_closing)) |
                   (after_closing & real & ~(ends | quotes | closing_cr)) |
                   ((closing_cr << 1 | closed_with_cr) & real & ~lines);
      inside = 0 - (within >> 63);
      ended = ends >> 63;
      closed = closing >> 63;
      closed_with_cr = closing_cr >> 63;
      inner_lines |= lines & within;
      ends = lines | (ends & ~within) | (quotes & after_closing);
      lines &= ~within;
    }
    marks[start / 64] = ends | (real + 1);
    whole_bytes = lines != 0 ? start + std::bit_width(lines) : whole_bytes;
  }
  found = {misplaced == 0, inner_lines != 0, whole_bytes};
}

size_t count_in_blocks(const uint8_t* data, size_t blocks, uint8_t wanted) {
  const hn::CappedTag<uint8_t, 64> tag;
  size_t count = 0;
  for (size_t at = 0; at < blocks * 64; at += hn::Lanes(tag)) {
    count += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, data + at), hn::Set(tag, wanted)));
  }
  return count;
}

}  // namespace convoy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convoy {

HWY_EXPORT(mark_blocks);
HWY_EXPORT(mark_ends);
HWY_EXPORT(count_in_blocks);

void mark_bytes(std::string_view data, const MarkedBytes& wanted, std::vector<uint64_t>& marks) {
  const size_t blocks = data.size() / 64;
  marks.resize(blocks + 1);
  const auto mark = HWY_DYNAMIC_DISPATCH(mark_blocks);
  mark(reinterpret_cast<const uint8_t*>(data.data()), blocks,
       reinterpret_cast<const uint8_t*>(wanted.data()), marks.data());
  const auto tail = data.substr(blocks * 64);
  marks[blocks] = uint64_t{1} << tail.size();
  for (size_t i = 0; i < tail.size(); ++i) {
    if (std::find(wanted.begin(), wanted.end(), tail[i]) != wanted.end()) {
      marks[blocks] |= uint64_t{1} << i;
    }
  }
}

FieldEnds mark_field_ends(std::string_view data, Separators separators,
                          std::vector<uint64_t>& marks) {
  marks.resize(data.size() / 64 + 1);
  FieldEnds found;
  HWY_DYNAMIC_DISPATCH(mark_ends)(data, separators, marks.data(), found);
  return found;
}

size_t count_byte(std::string_view data, char wanted) {
  const size_t blocks = data.size() / 64;
  const auto count = HWY_DYNAMIC_DISPATCH(count_in_blocks);
  return count(reinterpret_cast<const uint8_t*>(data.data()), blocks,
               static_cast<uint8_t>(wanted)) +
         std::count(data.begin() + blocks * 64, data.end(), wanted);
}

}  // namespace convoy
#endif
