#pragma once

#include <cstdint>

namespace convoy {

enum class Arrival : uint8_t { Next, Repeat, Gap };

// Numbers one side's messages on a link and checks the other's. ZeroMQ loses messages without a
// word when it reconnects; after a gap the link is given up, never mended.
class Sequence {
 public:
  uint64_t next_to_send() { return ++sent_; }

  Arrival receive(uint64_t number) {
    if (number <= received_) return Arrival::Repeat;
    if (number > received_ + 1) return Arrival::Gap;
    ++received_;
    return Arrival::Next;
  }

 private:
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
};

}  // namespace convoy
