#pragma once

#include <sys/eventfd.h>

#include <deque>
#include <mutex>
#include <optional>

#include "common/file.h"

namespace convoy {

// A queue from any thread to one, which can wait on it together with its sockets.
template <class T>
class Mailbox {
 public:
  void put(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    wake();
  }

  std::optional<T> take() {
    const std::lock_guard lock(mutex_);
    if (items_.empty()) {
      eventfd_t count = 0;
      eventfd_read(fd(), &count);
      return std::nullopt;
    }
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  void wake() { eventfd_write(fd(), 1); }
  // Readable from a `put` or `wake` until `take` finds nothing.
  int fd() const { return event_.get(); }

 private:
  std::mutex mutex_;
  std::deque<T> items_;
  Descriptor event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace convoy
