#include "coordinator/script/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/charset.h"
#include "common/file.h"
#include "common/hint.h"
#include "common/text.h"
#include "coordinator/script/secrets.h"

namespace convoy::script {
namespace {

constexpr size_t excerpt_reach = 60;

size_t line_start(std::string_view text, size_t byte_offset) {
  return byte_offset == 0 ? 0 : text.find_last_of("\r\n", byte_offset - 1) + 1;
}

// One column on the screen for each character.
std::string flatten(std::string_view text) {
  return printable(replace_all(replace_all(text, "\t", " "), "\xC2\xA0", " "));
}

std::pair<size_t, size_t> line_and_column(const Location& location) {
  const std::string_view text = location.source->text;
  const auto before = text.substr(0, location.byte_offset);
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  return {std::count(before.begin(), before.end(), line_end) + 1,
          count_characters(before.substr(line_start(before, before.size()))) + 1};
}

FailurePosition position_of(const Location& location, std::string_view problem) {
  const auto masked = mask_secrets(*location.source);
  const size_t at = std::min(location.byte_offset, masked.size());
  const size_t start = line_start(masked, at);
  const auto [line, column] = line_and_column(location);
  return {.file = location.source->name,
          .line = line,
          .column = column,
          .before = masked.substr(start, at - start),
          .after = masked.substr(at, masked.find_first_of("\r\n", at) - at),
          .problem = std::string(problem)};
}

std::string excerpt(std::string_view before, std::string_view after) {
  const size_t hidden =
      count_characters(before) - std::min(count_characters(before), excerpt_reach);
  before.remove_prefix(first_characters(before, hidden).size());
  const auto left = (hidden > 0 ? "..." : "") + flatten(before);
  const auto right = first_characters(after, excerpt_reach);
  return fmt::format("  {}{}{}\n  {}^", left, flatten(right),
                     right.size() < after.size() ? "..." : "",
                     std::string(count_characters(left), ' '));
}

}  // namespace

SourcePtr read_source(const std::string& path, Source::Kind kind, const std::string& charset) {
  std::string text;
  try {
    text = read_file(path);
  } catch (const Failure& failure) {
    throw usage_failure(failure.what(), failure.hint, failure.kind);
  }
  auto encoding = charset_by_mark(text);
  // TPT takes variable files in UTF-16 with no mark; their first character is always ASCII.
  if (encoding.empty() && kind == Source::Kind::Variables && text.find('\0') < 2) {
    encoding = text[0] == 0 ? "UTF-16BE" : "UTF-16LE";
  }
  if (encoding.empty()) encoding = charset == "UTF-16" ? "UTF-16LE" : charset;
  if (!encoding.empty()) text = Charset(encoding).decode(text);
  if (text.starts_with(utf8_mark)) text.erase(0, utf8_mark.size());
  if (text.find('\0') != std::string::npos) {
    throw usage_failure(
        path + ": the file holds NUL bytes",
        hint_for_each("if it is in UTF-16, add -e UTF16", "", "if it is in UTF-16, add -i UTF16"));
  }
  return std::make_shared<const Source>(Source{path, std::move(text), kind});
}

std::string Location::describe() const {
  if (!source) return "the job";
  const auto [line, column] = line_and_column(*this);
  return fmt::format("{}:{}:{}", source->name, line, column);
}

Failure error_at(const Location& location, std::string_view message, std::string hint,
                 ExitCode code, FailureKind kind) {
  if (!location.source) return Failure(std::string(message), std::move(hint), code, kind);
  auto position = std::make_shared<const FailurePosition>(position_of(location, message));
  Failure failure(fmt::format("{}: {}\n{}", location.describe(), message,
                              excerpt(position->before, position->after)),
                  std::move(hint), code, kind);
  failure.position = std::move(position);
  return failure;
}

Failure error_at(const Location& location, const Failure& cause, ExitCode code) {
  return error_at(location, cause.what(), cause.hint, code, cause.kind);
}

Failure error_on_line(const Location& location, std::string_view message, std::string hint,
                      FailureKind kind) {
  if (!location.source) return usage_failure(std::string(message), std::move(hint), kind);
  const auto [line, column] = line_and_column(location);
  const auto& file = location.source->name;
  auto failure = usage_failure(fmt::format("{}:{}: {}", printable(file), line, message),
                               std::move(hint), kind);
  failure.position = std::make_shared<const FailurePosition>(FailurePosition{
      .file = file, .line = line, .column = column, .problem = std::string(message)});
  return failure;
}

Location Text::location(size_t byte_offset) const {
  const auto anchor = std::find_if(anchors.rbegin(), anchors.rend(),
                                   [&](const Anchor& a) { return a.byte_offset <= byte_offset; });
  if (anchor == anchors.rend()) return {};
  return {anchor->location.source, anchor->location.byte_offset +
                                       (anchor->verbatim ? byte_offset - anchor->byte_offset : 0)};
}

bool Text::is_verbatim(size_t byte_offset, size_t size) const {
  auto anchor = std::partition_point(anchors.begin(), anchors.end(), [&](const Anchor& a) {
    return a.byte_offset < byte_offset + size;
  });
  while (anchor != anchors.begin()) {
    if (!(--anchor)->verbatim) return false;
    if (anchor->byte_offset <= byte_offset) break;
  }
  return true;
}

Text Text::part(size_t byte_offset, size_t size) const {
  Text part;
  part.value = value.substr(byte_offset, size);
  for (const auto& anchor : anchors) {
    if (anchor.byte_offset <= byte_offset) {
      part.anchors = {{0, anchor.location, anchor.verbatim}};
      if (anchor.verbatim) part.anchors[0].location.byte_offset += byte_offset - anchor.byte_offset;
    } else if (anchor.byte_offset - byte_offset < size) {
      part.anchors.push_back({anchor.byte_offset - byte_offset, anchor.location, anchor.verbatim});
    }
  }
  return part;
}

void Text::append(const Text& other) {
  for (auto anchor : other.anchors) {
    anchor.byte_offset += value.size();
    anchors.push_back(std::move(anchor));
  }
  value += other.value;
}

}  // namespace convoy::script
