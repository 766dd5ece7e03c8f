#include "coordinator/report/pages.h"

#include <fmt/chrono.h>

#include <ctime>

#include "coordinator/report/field.h"

namespace convoy::report {
namespace {

std::string with_value(std::string text, std::string_view name, std::string_view value) {
  for (size_t at = 0; (at = upper(text).find(name, at)) != std::string::npos; at += value.size()) {
    text.replace(at, name.size(), value);
  }
  return text;
}

}  // namespace

Pages::Pages(const Style& style, Lines& lines) : style_(&style), lines_(&lines) {
  if (style.has_pages && !style.footing.empty())
    footing_lines_ = 1 + split_at(style.footing, "//").size();
  const auto now = fmt::localtime(std::time(nullptr));
  date_ = fmt::format("{:%y/%m/%d}", now);
  time_ = fmt::format("{:%H:%M}", now);
}

bool Pages::is_full(size_t lines) const {
  return number_ == 0 ||
         (style_->has_pages &&
          lines_->count() - first_line_ + lines + footing_lines_ > style_->page_length);
}

// One section of a line is centred. Two go left and right, and three left, centre and right.
void Pages::print(const std::string& text) {
  const auto filled = with_value(with_value(with_value(text, "&DATE", date_), "&TIME", time_),
                                 "&PAGE", std::to_string(number_));
  for (const auto& line : split_at(filled, "//")) {
    const auto sections = split_at(line, "||");
    for (size_t i = 0; i < sections.size(); ++i) {
      const size_t room = style_->width - std::min(style_->width, count_characters(sections[i]));
      if (sections.size() == 1 || i > 0)
        lines_->move_to(i > 0 && i + 1 == sections.size() ? room : room / 2);
      lines_->add(sections[i]);
    }
    lines_->end_line();
  }
}

void Pages::end_page(bool is_last) {
  if (number_ == 0 || !style_->has_pages) return;
  // With no form feed, only blank lines can take the printer to the next sheet.
  if (footing_lines_ > 0 || (!is_last && !style_->feeds_forms)) {
    while (!is_full(1)) lines_->end_line();
  }
  if (footing_lines_ == 0) return;
  lines_->end_line();
  print(style_->footing);
}

void Pages::turn() {
  end_page(false);
  ++number_;
  first_line_ = lines_->count();
  if (style_->has_pages && style_->feeds_forms) lines_->add_form_feed();
  auto heading = style_->heading;
  if (style_->heading_has_date_and_page) {
    if (!style_->has_pages) return;
    heading.insert(std::min(heading.find("//"), heading.size()), "||Page &PAGE");
    heading.insert(0, "&DATE||");
  }
  if (heading.empty()) return;
  print(heading);
  lines_->end_line();
}

void Pages::finish() { end_page(true); }

}  // namespace convoy::report
