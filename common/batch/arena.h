#pragma once

#include <list>
#include <vector>

#include "common/batch/datum.h"
#include "common/buffer.h"
#include "common/messages/batch.h"

namespace convoy {

// Holds what the values of one batch point to, other than the split itself.
class Arena {
 public:
  // Where the next `count` bytes go. They are kept once `take` is called.
  char* room(size_t count) {
    if (count >= left_) [[unlikely]] {
      add_block(count);
    }
    return next_;
  }
  std::string_view take(size_t count) {
    left_ -= count;
    return {std::exchange(next_, next_ + count), count};
  }
  std::string_view copy(std::string_view text) {
    text.copy(room(text.size()), text.size());
    return take(text.size());
  }
  // For any value, as PostgreSQL reads it.
  std::string_view text_of(Datum value) {
    return value.is(Datum::Kind::Text) ? value.text() : print(value);
  }
  Datum refuse(Cause cause) { return Datum::refused(causes_.emplace_back(std::move(cause))); }

  size_t bytes() const { return bytes_ - left_; }
  void clear();

 private:
  void add_block(size_t least);
  std::string_view print(Datum value);

  std::vector<Buffer> blocks_;
  char* next_ = nullptr;
  size_t left_ = 0;
  size_t bytes_ = 0;
  Buffer printed_;
  std::list<Cause> causes_;
};

}  // namespace convoy
