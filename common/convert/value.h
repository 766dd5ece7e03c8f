#pragma once

#include <optional>
#include <string_view>

namespace convoy {

// Text or NULL. Unlike an optional string_view it fits in two registers, which halves the time
// that reading and encoding take.
class Value {
 public:
  Value() = default;
  Value(std::nullopt_t /*null*/) {}
  Value(std::string_view text) : text_(text.data() == nullptr ? "" : text.data(), text.size()) {}

  // For text that has an address, which saves the test.
  static Value of_slice(std::string_view text) {
    Value value;
    value.text_ = text;
    return value;
  }

  explicit operator bool() const { return text_.data() != nullptr; }
  // Empty for NULL.
  std::string_view operator*() const { return text_; }
  const std::string_view* operator->() const { return &text_; }
  bool operator==(const Value& other) const { return !*this == !other && text_ == other.text_; }

 private:
  std::string_view text_;
};

}  // namespace convoy
