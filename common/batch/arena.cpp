#include "common/batch/arena.h"

#include "common/batch/typed_text.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = 4000;

}  // namespace

void Arena::add_block(size_t least) {
  left_ = std::max({least + 1, block_bytes, bytes_ / 2});
  bytes_ += left_;
  next_ = blocks_.emplace_back().room(left_ + Datum::slack);
}

std::string_view Arena::print(Datum value) {
  printed_.truncate(0);
  typed::append_text(value, printed_);
  return copy(printed_.view());
}

void Arena::clear() {
  causes_.clear();
  // The usual small block is kept, so that clearing it often costs nothing.
  if (bytes_ == block_bytes) {
    next_ = blocks_[0].data();
    left_ = block_bytes;
    return;
  }
  blocks_.clear();
  left_ = bytes_ = 0;
}

}  // namespace convoy
