#include "coordinator/frontends/legacy/cutter.h"

#include <algorithm>

#include "coordinator/sql/parse/procedure_extent.h"

namespace convoy::legacy {
namespace {

// The plain quote for the curled one that starts the text, or 0.
char straightened(std::string_view text) {
  if (text.starts_with("\u201C") || text.starts_with("\u201D")) return '"';
  return text.starts_with("\u2018") || text.starts_with("\u2019") ? '\'' : '\0';
}

// The size of the PostgreSQL string such as $body$ ... $body$ at the front, if there is one.
size_t dollar_string_bytes(std::string_view text) {
  if (!text.starts_with('$')) return 0;
  const auto word = first_word(text);
  const size_t second = word.find('$', 1);
  const size_t end =
      second == std::string_view::npos ? second : text.find(text.substr(0, second + 1), second + 1);
  return end == std::string_view::npos ? 0 : end + second + 1;
}

class Cutter {
 public:
  Cutter(Utility utility, std::string_view text, script::Location start)
      : utility_(utility),
        all_(text),
        start_(std::move(start)),
        has_dot_(text.starts_with('.')),
        at_(has_dot_ ? 1 : 0),
        word_(first_word(trim(rest()))) {
    has_dot_ |= is_bteq() && is_command_without_dot();
  }

  Cut run() {
    anchor();
    if (is_one_line() && is_one_of(word_, {"OS", "REMARK"})) {
      copy(same_word(word_, "OS") ? line_bytes(rest()) : remark_bytes());
    } else {
      while (!is_at_end()) advance();
    }
    if (rest().starts_with(';')) end_at_semicolon();
    Statement statement(std::move(text_), has_dot_);
    statement.is_unended = is_unended_;
    statement.is_followed_on_line = !rest_of_line().empty() && !rest_of_line().starts_with("/*") &&
                                    !rest_of_line().starts_with("--");
    return {std::move(statement), at_};
  }

 private:
  std::string_view rest() const { return all_.substr(at_); }
  std::string_view rest_of_line() const { return trim(rest().substr(0, line_bytes(rest()))); }
  script::Location here() const { return {start_.source, start_.byte_offset + at_}; }
  bool is_bteq() const { return utility_ == Utility::Bteq; }
  // BTEQ takes any command so. Only these are written so, and cannot be mistaken for SQL.
  bool is_command_without_dot() const {
    const auto after_word = trim(trim(rest()).substr(word_.size()));
    return rest().starts_with('=') ||
           is_one_of(word_, {"GOTO", "LABEL", "QUIT", "EXIT", "LOGON", "LOGOFF"}) ||
           (same_word(word_, "SET") &&
            is_one_of(first_word(after_word), {"WIDTH", "TITLEDASHES", "SEPARATOR", "ERRORLEVEL",
                                               "MAXERROR", "ERROROUT", "ECHOREQ", "QUIET"}));
  }
  // A password may hold what looks like a quote or a comment.
  bool is_logon() const { return same_word(word_, "LOGON"); }
  bool is_one_line() const {
    if (is_bteq()) return has_dot_;
    return utility_ == Utility::FastLoad &&
           (has_dot_ || is_one_of(word_, {"SHOW", "SESSIONS", "ERRLIMIT", "TENACITY", "SLEEP",
                                          "LOGOFF", "QUIT", "OS"}));
  }

  // A remark is prose, so its semicolon ends it only after its closing quote, or before a command.
  size_t remark_bytes() const {
    const auto line = rest().substr(0, line_bytes(rest()));
    const auto text = trim(trim(line).substr(word_.size()));
    const char quote = text.starts_with('\'') || text.starts_with('"') ? text[0] : '\0';
    bool is_quoted = false;
    char last = '\0';
    for (size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (c == ';' && !is_quoted &&
          (quote != 0 ? last == quote : trim(line.substr(at + 1)).starts_with('.'))) {
        return at;
      }
      is_quoted ^= quote != 0 && c == quote;
      if (!is_blank(c)) last = c;
    }
    return line.size();
  }

  // From here on the text goes as the script does.
  void anchor() { text_.anchors.push_back({text_.value.size(), here(), true}); }
  void copy(size_t bytes) {
    text_.value += rest().substr(0, bytes);
    at_ += bytes;
  }
  void replace(size_t bytes, std::string_view by) {
    text_.value += by;
    at_ += bytes;
    anchor();
  }

  bool is_at_end() {
    if (text_.value.size() > longest_statement) {
      throw script::error_on_line(start_, "the statement is longer than the limit of 1 MB");
    }
    if (rest().empty()) return ends_with_text();
    if (is_one_line() && (rest()[0] == '\n' || rest()[0] == '\r')) return !continues_on_next_line();
    if (quote_ != 0) return false;
    if (is_bteq() && has_dot_) return rest()[0] == ';' || has_reached_guarded_command();
    if (!is_bteq()) {
      return rest()[0] == ';' && (is_one_line() || (depth_ <= 0 && !is_in_procedure()));
    }
    if (rest()[0] == ';') return depth_ <= 0 && rest_of_line() == ";" && !is_in_procedure();
    if (!is_at_command_line()) return false;
    // A comment after the last semicolon keeps the request open, but no command is part of it.
    is_unended_ = depth_ > 0 || !trim(text_.value).ends_with(';');
    return true;
  }

  // No SQL has such a line, so a missing semicolon or parenthesis swallows no LABEL or IF.
  bool is_at_command_line() const {
    const std::string_view text = text_.value;
    if (rest()[0] != '.') return false;
    if (!is_one_of(first_word(rest().substr(1)),
                   {"IF",     "ELSE",   "ELSEIF", "ENDIF",   "GOTO", "LABEL", "QUIT",
                    "EXIT",   "LOGON",  "LOGOFF", "SET",     "RUN",  "OS",    "REMARK",
                    "IMPORT", "EXPORT", "REPEAT", "COMPILE", "HANG", "QUIET", "PACK"})) {
      return trim(text).ends_with(';') && depth_ <= 0;
    }
    const size_t last = text.find_last_not_of(" \t");
    return last != std::string_view::npos &&
           (text[last] == '\n' || text[last] == '\r' || text[last] == ';');
  }

  bool is_in_procedure() const {
    return is_one_of(word_, {"CREATE", "REPLACE"}) &&
           sql::is_unfinished_procedure(text_.value + ';');
  }

  bool ends_with_text() {
    if (is_one_line()) return true;
    if (quote_ != 0) throw Unfinished(start_, "a quote in this statement is never closed");
    if (depth_ > 0) throw Unfinished(start_, "a parenthesis in this statement is never closed");
    const auto text = trim(text_.value);
    is_unended_ = !text.ends_with(';') && !is_one_of(word_, {"LOGOFF", "QUIT"}) &&
                  !(same_word(word_, "USING") && text.ends_with(')'));
    return true;
  }

  bool continues_on_next_line() {
    if (!is_bteq() || is_logon() || quote_ != 0 || !text_.value.ends_with('-')) return false;
    text_.value.pop_back();
    replace(rest().starts_with("\r\n") ? 2 : 1, " ");
    return !is_at_end();
  }

  // What follows THEN is a statement of its own, which may be SQL of many lines.
  bool has_reached_guarded_command() const {
    const std::string_view text = text_.value;
    return is_one_of(word_, {"IF", "ELSEIF"}) && !is_word_character(rest()[0]) && text.size() > 5 &&
           same_word(text.substr(text.size() - 4), "THEN") &&
           !is_word_character(text[text.size() - 5]);
  }

  void advance() {
    const bool has_paths = has_dot_ || is_one_of(word_, {"DEFINE", "DEF"});
    const bool is_after_blank = !text_.value.empty() && is_blank(text_.value.back());
    if (quote_ == 0 && rest().starts_with(no_break_space)) {
      return replace(no_break_space.size(), " ");
    }
    if (quote_ == 0 && (is_after_blank || !(is_logon() || (has_paths && rest()[0] == '-')))) {
      if (const size_t bytes = comment_bytes(rest(), here())) {
        return replace(bytes,
                       std::string(std::ranges::count(rest().substr(0, bytes), '\n'), '\n') + ' ');
      }
    }
    if (quote_ == 0 && !has_dot_ && is_after_blank && is_one_of(word_, {"CREATE", "DO"})) {
      if (const size_t bytes = dollar_string_bytes(rest())) return copy(bytes);
    }
    const char curled = quote_ == 0 || is_curled_ ? straightened(rest()) : '\0';
    const char c = curled != 0 ? curled : rest()[0];
    curled != 0 ? replace(3, {&c, 1}) : copy(1);
    if (quote_ == 0 && (c == '"' || (c == '\'' && !is_logon()))) {
      quote_ = c;
      is_curled_ = curled != 0;
    } else if (quote_ == c) {
      quote_ = 0;
    } else if (quote_ == 0 && !has_dot_ &&
               (is_bteq() || is_one_of(word_, {"CREATE", "REPLACE", "CM"}))) {
      // A macro has semicolons inside its parentheses.
      depth_ += c == '(' ? 1 : c == ')' ? -1 : 0;
    }
  }

  void end_at_semicolon() {
    ++at_;
    if (is_logon() && !rest().empty() && !is_blank(rest()[0]) && !rest().starts_with("/*")) {
      throw script::error_on_line(start_, "a blank must follow a LOGON's semicolon",
                                  "put a password that has one in double quotes");
    }
  }

  Utility utility_;
  std::string_view all_;
  script::Location start_;
  bool has_dot_;
  size_t at_;
  std::string_view word_;
  script::Text text_;
  int depth_ = 0;
  char quote_ = 0;
  bool is_curled_ = false;
  bool is_unended_ = false;
};

}  // namespace

Cut cut_statement(Utility utility, std::string_view text, const script::Location& start) {
  return Cutter(utility, text, start).run();
}

size_t comment_bytes(std::string_view text, const script::Location& start) {
  if (text.starts_with("--")) return line_bytes(text);
  if (!text.starts_with("/*")) return 0;
  const size_t end = text.find("*/", 2);
  if (end == std::string_view::npos) throw Unfinished(start, "the comment is never closed");
  return end + 2;
}

size_t line_bytes(std::string_view text) {
  return std::min(text.find_first_of("\r\n"), text.size());
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
}

}  // namespace convoy::legacy
