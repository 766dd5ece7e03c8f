#include "common/convert/format_phrase.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/failure.h"
#include "common/text.h"

namespace convoy {

bool PeriodFormat::rewrite(std::string_view text, std::string& plain) {
  if (!text.starts_with('(') || !text.ends_with(')') || text.starts_with("(,")) return false;
  plain = "[" + replace_all(text.substr(1), "'", "");
  return true;
}

bool IntervalFormat::rewrite(std::string_view text, std::string& plain) {
  const size_t blank = text.find(' ');
  if (!text.starts_with('-') || blank == std::string_view::npos ||
      text.find_first_not_of("0123456789 :.", 1) != std::string_view::npos) {
    return false;
  }
  plain = fmt::format("{} -{}", text.substr(0, blank), trim(text.substr(blank)));
  return true;
}

InputFormat::InputFormat(std::string_view phrase, TypeKind kind) {
  if (kind == TypeKind::Other) {
    if (phrase == interval_format) format_ = IntervalFormat();
    return;
  }
  if (is_number(kind)) {
    format_ = NumberFormat(phrase);
    return;
  }
  using Part = DateFormat::Part;
  const auto& format = format_.emplace<DateFormat>(phrase);
  if (kind == TypeKind::Time ? !format.has(Part::Hour) : !format.has_date()) {
    throw Failure(fmt::format("FORMAT {} lacks the {}", show_value(phrase),
                              kind == TypeKind::Time ? "hour" : "year"));
  }
  std::vector<Part> parts;
  for (const auto& element : format.elements()) {
    if (element.part != Part::Literal &&
        std::find(parts.begin(), parts.end(), element.part) != parts.end()) {
      throw Failure(fmt::format("FORMAT {} names a part twice", show_value(phrase)),
                    "MM is the month and MI the minute");
    }
    parts.push_back(element.part);
  }
}

}  // namespace convoy
