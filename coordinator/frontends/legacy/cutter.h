#pragma once

// Where a statement of an older utility ends.

#include "common/text.h"
#include "coordinator/frontends/legacy/script.h"
#include "coordinator/frontends/legacy/statement.h"

namespace convoy::legacy {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr size_t longest_statement = size_t{1} << 20;

// The text has ended inside a statement or a comment.
class Unfinished : public Failure {
 public:
  Unfinished(const script::Location& start, std::string_view problem)
      : Failure(script::error_on_line(start, problem, "is the script whole?")) {}
};

struct Cut {
  Statement statement;
  size_t bytes = 0;  // With its semicolon.
};
// The statement at the front of `text`, which stands at `start`. Throws Failure.
Cut cut_statement(Utility utility, std::string_view text, const script::Location& start);

// The size of the comment at the front, if there is one.
size_t comment_bytes(std::string_view text, const script::Location& start);
size_t line_bytes(std::string_view text);
std::string_view first_word(std::string_view text);

}  // namespace convoy::legacy
