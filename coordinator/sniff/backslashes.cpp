#include "coordinator/sniff/backslashes.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/delimited/marks.h"
#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

constexpr std::string_view null_text = "\\N";

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

Backslashes& Backslashes::operator+=(const Backslashes& later) {
  if (null_line == 0) null_line = later.null_line;
  if (escape_line == 0) std::tie(escape_line, escape) = std::tie(later.escape_line, later.escape);
  return *this;
}

Backslashes find_backslashes(std::string_view text, uint64_t first_line, const Dialect& dialect) {
  const auto& delimiter = dialect.delimiter;
  // With an escape for quotes, the reader undoes \" and \\ itself.
  const std::string escaped =
      std::string("tnrbfv0\n") + delimiter[0] + (dialect.quote_escape.empty() ? "\\" : "");
  Backslashes found;
  for (size_t at = text.find('\\'); at != std::string_view::npos && at + 1 < text.size() &&
                                    (found.null_line == 0 || found.escape_line == 0);
       at = text.find('\\', at + 2)) {
    const auto line = [&] { return first_line + count_byte(text.substr(0, at), '\n'); };
    auto before = text.substr(0, at);
    auto after = text.substr(at + 2);
    while (dialect.trim_trailing && after.starts_with(' ') && !after.starts_with(delimiter)) {
      after.remove_prefix(1);
    }
    while (dialect.trim_leading && before.ends_with(' ') && !before.ends_with(delimiter)) {
      before.remove_suffix(1);
    }
    if (text[at + 1] == 'N' && found.null_line == 0 &&
        (before.empty() || is_line_end(before.back()) || before.ends_with(delimiter)) &&
        (after.empty() || is_line_end(after[0]) || after.starts_with(delimiter))) {
      found.null_line = line();
    } else if (found.escape_line == 0 && escaped.find(text[at + 1]) != std::string::npos) {
      found.escape_line = line();
      found.escape =
          text[at + 1] == '\n' ? "a backslash before its end" : printable(text.substr(at, 2));
    }
  }
  return found;
}

bool settle_backslashes(const std::string& path, const Backslashes& found, const Declared& declared,
                        ReaderPlan& reader) {
  if (found.null_line == 0 || declared.has_no_null_text || reader.dialect.has_backslash_escapes ||
      !reader.file.name.empty()) {
    return false;
  }
  if (found.escape_line > 0 && !declared.format &&
      std::ranges::count(declared.null_texts, null_text) == 0) {
    throw OpenQuestions(
        fmt::format("{}:{}: a field is \\N, and line {} has {}, as in a dump by COPY or MySQL",
                    printable(path), found.null_line, found.escape_line, found.escape),
        {{"--format", "text", "backslashes are escapes: \\t is a tab, and \\\\ one backslash"},
         {"--null", std::string(null_text),
          "\\N is NULL, and other backslashes stay as they are"}});
  }
  auto& texts = reader.tidying.null_texts;
  if (std::ranges::count(texts, null_text) > 0) return false;
  texts.emplace_back(null_text);
  return true;
}

}  // namespace convoy::sniff
