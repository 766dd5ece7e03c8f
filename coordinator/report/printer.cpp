#include "coordinator/report/printer.h"

#include <algorithm>
#include <array>

namespace convoy::report {
namespace {

constexpr size_t fold_indent = 2;

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

}  // namespace

Printer::Printer(const Style& style, const std::vector<Field>& fields, size_t columns, Lines& lines)
    : style_(&style),
      fields_(&fields),
      lines_(&lines),
      pages_(style, lines),
      separator_width_(count_characters(style.separator)),
      previous_(columns),
      has_changed_(columns) {
  for (size_t i = 0; i < std::min(columns, style.most_columns.value_or(columns)); ++i) {
    const size_t number = i + 1;
    if (std::ranges::any_of(std::array{&style.suppresses, &style.underlines, &style.skips_line,
                                       &style.skips_double, &style.breaks_page},
                            [&](const ColumnSwitch* each) { return each->is_on(number); })) {
      watched_.push_back(i);
    }
    if (style.omits.is_on(number)) continue;
    Cell cell{i, fields[i].value_width, style.folds.is_on(number), style.suppresses.is_on(number)};
    if (style.has_side_titles) {
      side_title_width_ = std::max(side_title_width_, count_characters(join(fields[i].title, " ")));
    } else {
      for (const auto& line : fields[i].title)
        cell.width = std::max(cell.width, count_characters(line));
    }
    cells_.push_back(cell);
  }
  if (!cells_.empty()) cells_.back().ends_line = true;
  lines_per_row_ = std::ranges::count(cells_, true, &Cell::ends_line);
}

// Calls `print` with the line at the start of each cell.
template <class Print>
void Printer::each_cell(std::span<const Cell> cells, bool shows_separator, Print print) {
  bool starts_line = true;
  for (const auto& cell : cells) {
    if (starts_line) {
      lines_->add_blanks(&cell == cells_.data() || style_->has_side_titles ? 0 : fold_indent);
    } else if (shows_separator) {
      lines_->add(style_->separator);
    } else {
      lines_->add_blanks(separator_width_);
    }
    print(cell);
    starts_line = cell.ends_line;
    if (starts_line) lines_->end_line();
  }
}

// Each line of a folded row has its own titles. Titles of several lines end on the same one.
void Printer::print_titles() {
  for (std::span<const Cell> rest = cells_; !rest.empty();) {
    const auto cells =
        rest.first(std::ranges::find(rest, true, &Cell::ends_line) - rest.begin() + 1);
    rest = rest.subspan(cells.size());
    size_t height = 0;
    for (const auto& cell : cells) height = std::max(height, (*fields_)[cell.index].title.size());
    for (size_t left = height; left > 0; --left) {
      each_cell(cells, true, [&](const Cell& cell) {
        const auto& field = (*fields_)[cell.index];
        const auto& title = field.title;
        lines_->add_cell(left <= title.size() ? title[title.size() - left] : "", cell.width,
                         field.is_right_aligned);
      });
    }
    if (height > 0 && style_->has_title_dashes) {
      each_cell(cells, false, [&](const Cell& cell) { lines_->add_dashes(cell.width); });
    }
  }
}

// Prints what goes between two groups of rows. Returns whether a new page is wanted.
bool Printer::mark_changes(std::span<const Value> values) {
  size_t blank_lines = 0;
  bool underlines = false;
  bool breaks_page = false;
  for (const size_t i : watched_) {
    auto& previous = previous_[i];
    has_changed_[i] = values[i] != (previous ? Value(*previous) : Value());
    if (!has_changed_[i]) continue;
    previous = values[i] ? std::optional<std::string>(*values[i]) : std::nullopt;
    if (is_first_row_) continue;
    if (style_->skips_line.is_on(i + 1)) blank_lines = std::max<size_t>(blank_lines, 1);
    if (style_->skips_double.is_on(i + 1)) blank_lines = 2;
    underlines |= style_->underlines.is_on(i + 1);
    breaks_page |= style_->has_pages && style_->breaks_page.is_on(i + 1);
  }
  is_first_row_ = false;
  if (breaks_page || pages_.is_full(blank_lines + lines_per_row_ * (underlines ? 2 : 1)))
    return true;
  if (underlines)
    each_cell(cells_, false, [&](const Cell& cell) { lines_->add_dashes(cell.width); });
  for (; blank_lines > 0; --blank_lines) lines_->end_line();
  return false;
}

void Printer::add_value(size_t index, Value value, size_t width) {
  const auto& field = (*fields_)[index];
  auto text = value ? field.text(*value, scratch_) : first_characters(style_->null_text, width);
  if (!field.is_right_aligned && style_->blanks_control_characters &&
      std::ranges::any_of(text, is_control)) {
    blanked_ = text;
    std::ranges::replace_if(blanked_, is_control, ' ');
    text = blanked_;
  }
  lines_->add_cell(text, width, field.is_right_aligned);
}

void Printer::print_row(std::span<const Value> values) {
  const bool starts_page = mark_changes(values);
  if (starts_page) {
    pages_.turn();
    if (!style_->has_side_titles) print_titles();
  }
  each_cell(cells_, true, [&](const Cell& cell) {
    if (style_->has_side_titles && side_title_width_ > 0) {
      // Titles that start lines end in one column, so that the values line up.
      lines_->add_cell(join((*fields_)[cell.index].title, " "),
                       lines_per_row_ > 1 && lines_->column() == 0 ? side_title_width_ : 0, true);
      lines_->add_blanks(1);
    }
    if (cell.is_suppressed && !starts_page && !has_changed_[cell.index]) {
      lines_->add_blanks(cell.width);
    } else {
      add_value(cell.index, values[cell.index], cell.width);
    }
  });
}

void Printer::print_loose_total(size_t index, Value value) {
  const auto& field = (*fields_)[index];
  lines_->add(join(field.title, " "));
  lines_->add_blanks(1);
  add_value(index, value, field.value_width);
  lines_->end_line();
}

// A total goes under its column, with its title before it where there is room. One that has no
// column to itself gets a line of its own.
void Printer::print_totals(std::span<const Value> values, size_t first,
                           const sql::SummaryLine& summary) {
  std::map<size_t, size_t> total_by_column;
  std::vector<size_t> loose;
  for (size_t i = 0; i < summary.places.size(); ++i) {
    const auto place = summary.places[i];
    const bool is_shown =
        place && !style_->has_side_titles && std::ranges::count(cells_, *place, &Cell::index) > 0;
    if (!is_shown || !total_by_column.emplace(*place, first + i).second) loose.push_back(first + i);
  }
  const size_t height =
      total_by_column.empty() ? 0 : lines_per_row_ * (style_->has_title_dashes ? 2 : 1);
  if (pages_.is_full(height + loose.size())) {
    pages_.turn();
    if (!style_->has_side_titles) print_titles();
  }
  if (height > 0 && style_->has_title_dashes) {
    each_cell(cells_, false, [&](const Cell& cell) {
      total_by_column.contains(cell.index) ? lines_->add_dashes(cell.width)
                                           : lines_->add_blanks(cell.width);
    });
  }
  // The empty cells before a total are put off until it is known whether its title goes there.
  size_t room = 0;
  for (const auto& cell : height > 0 ? std::span(cells_) : std::span<Cell>()) {
    if (const auto total = total_by_column.find(cell.index); total == total_by_column.end()) {
      room += cell.width + separator_width_;
    } else {
      const auto title =
          join((*fields_)[total->second].title, " ") + std::string(separator_width_, ' ');
      lines_->add_cell(count_characters(title) <= room ? title : "", std::exchange(room, 0), true);
      add_value(total->second, values[total->second], cell.width);
      lines_->add_blanks(separator_width_);
    }
    if (!cell.ends_line) continue;
    lines_->end_line();
    room = fold_indent;
  }
  for (const size_t index : loose) print_loose_total(index, values[index]);
}

}  // namespace convoy::report
