#pragma once

// Pieces of the job scripts that Convoy writes itself. Whatever a user gave goes in as a string.

#include <string>
#include <vector>

namespace convoy::compose {

// 'text'.
std::string string_of(std::string_view text);
// ['a', 'b'].
std::string list_of(const std::vector<std::string>& texts);

// $LOAD ATTR (...).
class OperatorText {
 public:
  explicit OperatorText(std::string name) : name_(std::move(name)) {}

  void set(std::string_view attribute, std::string_view text) {
    set_raw(attribute, string_of(text));
  }
  void set_list(std::string_view attribute, const std::vector<std::string>& texts);
  void set_variable(std::string_view attribute, const std::string& variable) {
    set_raw(attribute, '@' + variable);
  }
  // "OPERATOR (...)".
  std::string str() const;

 private:
  void set_raw(std::string_view attribute, const std::string& value);

  std::string name_;
  std::vector<std::string> attributes_;
};

// The whole script. `charset` is empty for UTF-8.
std::string job_text(std::string_view name, const std::string& charset, const std::string& body);
std::string step_text(std::string_view name, const std::vector<std::string>& lines);

}  // namespace convoy::compose
