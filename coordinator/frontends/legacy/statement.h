#pragma once

// One command or SQL statement of an older utility's script, read from the front.

#include <optional>
#include <string>
#include <vector>

#include "coordinator/script/source.h"

namespace convoy::legacy {

// Calls throw Failure with its place, and no excerpt, which could show a password.
class Statement {
 public:
  // The text has blanks in place of comments, and no dot or last semicolon.
  Statement(script::Text text, bool has_dot = false) : text_(std::move(text)), has_dot_(has_dot) {}

  const script::Text& text() const { return text_; }
  // Of what comes next.
  script::Location location() const { return text_.location(at_); }
  script::Text located(std::string value) const { return {std::move(value), location()}; }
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
  // One that the script's end has cut short could have lost its WHERE.
  void expect_semicolon() const;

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
  std::string rest() { return rest_as_text().value; }
  script::Text rest_as_text();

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

  // `page` lists the commands.
  Failure unknown_command(std::string_view page);

  std::string shown;  // As the script has it, with stars for any logon.
  bool is_unended = false;
  bool is_followed_on_line = false;  // By another statement.

 private:
  void skip_blanks();

  script::Text text_;
  bool has_dot_;
  size_t at_ = 0;
};

bool is_word_character(char c);

}  // namespace convoy::legacy
