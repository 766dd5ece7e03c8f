#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace convoy {

// Growing bytes that, unlike std::string, can be written in place without being zeroed first.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  // Where the next `count` bytes go. They count once `grow` is called.
  char* room(size_t count) {
    if (capacity_ - size_ < count) [[unlikely]] {
      reserve(std::max(size_ + count, capacity_ * 2));
    }
    return data_.get() + size_;
  }
  void grow(size_t count) { size_ += count; }
  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  void append(char c) {
    *room(1) = c;
    ++size_;
  }
  // Two digits for each byte.
  void append_hex(std::string_view bytes) {
    char* to = room(bytes.size() * 2);
    for (const char byte : bytes) {
      *to++ = "0123456789abcdef"[byte >> 4 & 15];
      *to++ = "0123456789abcdef"[byte & 15];
    }
    size_ += bytes.size() * 2;
  }
  void truncate(size_t size) { size_ = size; }
  void drop_front(size_t count) {
    size_ -= count;
    if (count > 0) std::memmove(data_.get(), data_.get() + count, size_);
  }

  char* data() { return data_.get(); }
  size_t size() const { return size_; }
  std::string_view view() const { return {data_.get(), size_}; }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  void reserve(size_t capacity) {
    data_.reset(static_cast<char*>(std::realloc(data_.release(), capacity)));
    if (!data_) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<char, Free> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace convoy
