#pragma once

#include <array>
#include <string>

#include "common/failure.h"
#include "library/include/convoy/module.h"

namespace convoy {

// A user's shared library. It stays loaded until the process ends. Calls throw Failure.
class Library {
 public:
  explicit Library(std::string path);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  // For the library to write to.
  char* message() {
    message_[0] = 0;
    return message_.data();
  }
  std::string said() const;
  // Throws what it has said, unless the result is CONVOY_OK.
  void check(int result) const;
  const std::string& path() const { return path_; }

 private:
  void* symbol(const char* name) const;

  std::string path_;
  void* handle_;
  std::array<char, CONVOY_MESSAGE_SIZE> message_{};
};

}  // namespace convoy
