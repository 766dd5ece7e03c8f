#include "worker/formats/marks.h"

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/formats/marks.cpp"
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

size_t count_byte(std::string_view data, char wanted) {
  const size_t blocks = data.size() / 64;
  const auto count = HWY_DYNAMIC_DISPATCH(count_in_blocks);
  return count(reinterpret_cast<const uint8_t*>(data.data()), blocks,
               static_cast<uint8_t>(wanted)) +
         std::count(data.begin() + blocks * 64, data.end(), wanted);
}

}  // namespace convoy
#endif
