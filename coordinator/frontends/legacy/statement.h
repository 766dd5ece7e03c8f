#pragma once

// One command or SQL statement of an older utility's script, read from the front.

#include <optional>
#include <string>
#include <vector>

#include "common/failure.h"

namespace convoy::legacy {

// Calls throw Failure with its place, and no excerpt, which could show a password.
class Statement {
 public:
  Statement(std::string file, size_t line, bool has_dot, std::string text)
      : file_(std::move(file)), line_(line), has_dot_(has_dot), text_(std::move(text)) {}

  bool has_dot() const { return has_dot_; }
  bool is_done();
  // Words ignore case. It takes all of them, or none.
  bool accept(std::initializer_list<std::string_view> words);
  bool accept(std::string_view word) { return accept({word}); }
  // In upper case.
  std::optional<std::string> accept_any(std::initializer_list<std::string_view> words);
  bool is_at(std::initializer_list<std::string_view> any_of);
  void expect(std::string_view word);
  void expect_end();

  // A word, a number, a symbol, or what is in quotes, with them. Empty at the end.
  std::string_view peek();
  std::string take();
  bool is_at_quote() { return peek().starts_with('\'') || peek().starts_with('"'); }
  std::optional<uint64_t> accept_number();
  uint64_t number();
  // Without its quotes.
  std::string string();
  std::string name();
  // As written, with its database.
  std::string table();
  // In quotes, or else up to a blank or a comma.
  std::string path();
  // What is between the parentheses that come next.
  Statement parentheses();
  // Leaves it in place, for `error_at`.
  std::string rest();

  Failure error(const std::string& problem, std::string hint = {}) const {
    return error_at(0, problem, std::move(hint));
  }
  // So many bytes on.
  Failure error_at(size_t ahead, const std::string& problem, std::string hint = {},
                   FailureKind kind = FailureKind::Other) const;
  Failure refusal(const std::string& what, std::string hint = {}) const {
    return error_at(0, what + " is not supported", std::move(hint), FailureKind::Unsupported);
  }
  // Of the word that comes next, as an option of `command`.
  Failure unknown_option(std::string_view command);

  bool shares_request = false;  // With the statement after it.

 private:
  void skip_blanks();

  std::string file_;
  size_t line_;
  bool has_dot_;
  std::string text_;  // With blanks in place of comments, and no dot or semicolon.
  size_t at_ = 0;
};

bool is_word_character(char c);

}  // namespace convoy::legacy
