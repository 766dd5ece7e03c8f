#include "coordinator/frontends/legacy/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace convoy::legacy {
namespace {

constexpr size_t most_includes = 100;
constexpr size_t longest_statement = size_t{1} << 20;
constexpr std::string_view no_break_space = "\xC2\xA0";

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
}

// The plain quote for the curled one that starts the text, or 0.
char straightened(std::string_view text) {
  if (text.starts_with("\u201C") || text.starts_with("\u201D")) return '"';
  return text.starts_with("\u2018") || text.starts_with("\u2019") ? '\'' : '\0';
}

size_t line_bytes(std::string_view text) {
  return std::min(text.find_first_of("\r\n"), text.size());
}

}  // namespace

void Reader::Open::skip(size_t bytes) {
  for (; bytes > 0; --bytes, ++at) {
    line += rest().starts_with('\n') || (rest().starts_with('\r') && !rest().starts_with("\r\n"))
                ? 1
                : 0;
  }
}

Failure Reader::Open::error(const std::string& problem, std::string hint) const {
  return Statement(source->name, line, false, "").error(problem, std::move(hint));
}

size_t Reader::Open::comment_bytes() const {
  if (rest().starts_with("--")) return line_bytes(rest());
  if (!rest().starts_with("/*")) return 0;
  const size_t end = rest().find("*/", 2);
  if (end == std::string_view::npos) throw error("the comment is never closed");
  return end + 2;
}

void Reader::skip_to_statement(Open& open) const {
  for (size_t bytes = 1; bytes > 0 && !open.rest().empty(); open.skip(bytes)) {
    const auto rest = open.rest();
    bytes = is_blank(rest[0]) || rest[0] == ';' || rest[0] == '\x1A' ? 1
            : rest.starts_with(no_break_space)                       ? 2
            : rest[0] == '*' && utility_ == Utility::Bteq            ? line_bytes(rest)
                                                                     : open.comment_bytes();
  }
}

bool Reader::ends_with_line(bool has_dot, std::string_view start) const {
  if (utility_ == Utility::Bteq) return has_dot;
  return utility_ == Utility::FastLoad &&
         (has_dot || is_one_of(first_word(start), {"SHOW", "SESSIONS", "ERRLIMIT", "TENACITY",
                                                   "SLEEP", "LOGOFF", "QUIT"}));
}

Statement Reader::cut(Open& open) const {
  const auto start = open;
  const bool has_dot = open.rest().starts_with('.');
  open.skip(has_dot ? 1 : 0);
  const auto word = first_word(trim(open.rest()));
  // A password may hold what looks like a quote or a comment.
  const bool is_logon = same_word(word, "LOGON");
  const bool is_one_line = ends_with_line(has_dot, word);
  const bool is_remark = is_one_line && same_word(word, "REMARK");
  const bool has_paths = has_dot || is_one_of(word, {"DEFINE", "DEF"});
  // A macro has semicolons inside its parentheses.
  const bool may_nest = is_one_of(word, {"CREATE", "REPLACE", "CM"});
  int depth = 0;
  std::string text;
  char quote = 0;
  bool is_curled = false;
  for (;; open.skip(1)) {
    const auto rest = open.rest();
    if (text.size() > longest_statement) {
      throw start.error("the statement is longer than the limit of 1 MB");
    }
    const bool is_line_end = rest.empty() || rest[0] == '\n' || rest[0] == '\r';
    if ((is_one_line && is_line_end) ||
        (quote == 0 && rest.starts_with(';') && !is_remark && depth <= 0)) {
      break;
    }
    if (rest.empty()) {
      // Any other could have lost its WHERE.
      if (quote == 0 && is_one_of(word, {"LOGOFF", "QUIT"})) break;
      if (quote == 0 && same_word(word, "USING") && trim(text).ends_with(')')) break;
      throw start.error(quote != 0  ? "a quote in this statement is never closed"
                        : depth > 0 ? "a parenthesis in this statement is never closed"
                                    : "the statement has no semicolon at its end",
                        "is the script whole?");
    }
    const bool may_be_comment = quote == 0 && (!(is_logon || (has_paths && rest[0] == '-')) ||
                                               (!text.empty() && is_blank(text.back())));
    if (const size_t bytes = quote == 0 && rest.starts_with(no_break_space) ? 2
                             : may_be_comment                               ? open.comment_bytes()
                                                                            : 0) {
      text.append(std::ranges::count(rest.substr(0, bytes), '\n'), '\n').push_back(' ');
      open.skip(bytes - 1);
      continue;
    }
    const char curled = quote == 0 || is_curled ? straightened(rest) : '\0';
    const char c = curled != 0 ? curled : rest[0];
    if (curled != 0) open.skip(2);
    if (quote == 0 && (c == '"' || (c == '\'' && !is_logon))) {
      quote = c;
      is_curled = curled != 0;
    } else if (quote == c) {
      quote = 0;
    } else if (quote == 0 && may_nest) {
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    }
    text += c;
  }
  if (is_logon && open.rest().size() > 1 && open.rest()[0] == ';' && !is_blank(open.rest()[1]) &&
      !open.rest().starts_with(";/*")) {
    throw start.error("a blank must follow a LOGON's semicolon",
                      "put a password that has one in double quotes");
  }
  const bool has_variables = utility_ != Utility::FastLoad && utility_ != Utility::Bteq;
  Statement statement(start.source->name, start.line, has_dot,
                      has_variables ? with_variables(text, start) : text);
  // In BTEQ, a request goes on unless its semicolon is the last thing on a line.
  if (utility_ == Utility::Bteq && !has_dot && open.rest().starts_with(';')) {
    const auto after = trim(open.rest().substr(1, line_bytes(open.rest()) - 1));
    statement.shares_request = !after.empty() && is_letter(after[0]);
  }
  return statement;
}

// Inside quotes too. A dot ends a name, and && is one ampersand.
std::string Reader::with_variables(std::string_view text, const Open& start) const {
  std::string result;
  for (size_t at = text.find('&'); at != std::string_view::npos; at = text.find('&')) {
    result += text.substr(0, at);
    text.remove_prefix(at + 1);
    const auto name = upper(first_word(text));
    const auto found = variables_.find(name);
    if (name.starts_with("SYS") && found == variables_.end()) {
      throw start.error("a system variable (&SYS...) is not supported");
    }
    result += found != variables_.end() ? found->second : "&";
    if (found != variables_.end()) text.remove_prefix(name.size());
    if (text.starts_with(found != variables_.end() ? '.' : '&')) text.remove_prefix(1);
    if (result.size() > longest_statement) {
      throw start.error("the statement is longer than the limit of 1 MB");
    }
  }
  return result.append(text);
}

std::optional<Statement> Reader::next() {
  for (; !open_.empty(); open_.pop_back()) {
    skip_to_statement(open_.back());
    if (!open_.back().rest().empty()) return cut(open_.back());
  }
  return std::nullopt;
}

void Reader::include(script::SourcePtr source, const Statement& by) {
  if (++includes_ > most_includes) {
    throw by.error(fmt::format("a script may RUN at most {} files", most_includes));
  }
  open_.push_back({std::move(source)});
}

void Reader::set_variable(const std::string& name, std::string value) {
  variables_[upper(name)] = std::move(value);
}

}  // namespace convoy::legacy
