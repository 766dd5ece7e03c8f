#include "coordinator/sniff/top_rows.h"

#include <algorithm>
#include <span>

#include "coordinator/sniff/header_words.h"
#include "coordinator/sniff/labels.h"

namespace convoy::sniff {
namespace {

constexpr size_t longest_unit = 12;
constexpr size_t most_guessed_header_rows = 3;

size_t used_width(const SampleRows& rows, size_t first, size_t width) {
  size_t used = 0;
  for (size_t i = first; i < rows.size(); ++i) {
    if (rows[i].width() == width) used = std::max(used, rows[i].used_width());
  }
  return used;
}

std::vector<bool> typed_by(const std::vector<Expected::Column>& columns, size_t used) {
  std::vector<bool> typed;
  if (used != columns.size()) return typed;
  for (const auto& column : columns) typed.push_back(column.holds_values);
  return typed;
}

}  // namespace

bool is_underline(const SampleRow& row) {
  return row.text.find("--") != std::string::npos &&
         std::ranges::all_of(row.fields, [](const auto& field) {
           return field.find_first_not_of("-+: ") == std::string::npos;
         });
}

TopRows::TopRows(const SampleRows& rows, size_t first, const Declared& declared,
                 const std::vector<Expected::Column>& columns)
    : rows_(&rows),
      declared_(&declared),
      first_(first),
      top_(first),
      end_(std::min(rows.size(), first + most_titles)),
      width_(usual_width(rows, first)),
      used_(used_width(rows, first, width_)),
      judge_(rows, width_, typed_by(columns, used_)) {
  while (top_ < rows.size() && rows[top_].is_blank()) ++top_;
}

bool TopRows::is_full(const SampleRow& row) const {
  return row.width() >= used_ && row.fills(used_) && !row.text.starts_with("```");
}

// It has a name for nearly every field, and may lack that of the first or the last.
bool TopRows::is_nearly_full(const SampleRow& row) const {
  return is_full(row) ||
         (row.width() + 1 == used_ && row.width() > 1 && row.fills(used_ - 1) && !has_value(row));
}

// Whether the row has words above a header that is not in doubt: "Person,,Fees,".
bool TopRows::is_above_header(size_t index) const {
  const auto& rows = *rows_;
  size_t next = index + 1;
  while (next < end_ && (rows[next].is_blank() || rows[next].is_comment())) ++next;
  if (next >= end_ || has_value(rows[index]) || !is_full(rows[next])) return false;
  if (rows[next - 1].is_blank() || rows[index].width() < used_) {
    return !has_value(rows[next]) && judge_.count_misfits(next) > 0;
  }
  return rows[index].filled() < rows[next].filled() && has_value(rows[next]) &&
         find_labels(rows, next) == Labels::Certain;
}

// A statement's details, or an instrument's, come in rows of other widths than its table has.
std::optional<size_t> TopRows::find_below_details() const {
  const auto& rows = *rows_;
  size_t first = top_;
  while (first < end_ &&
         (rows[first].width() != width_ || !rows[first].fills(used_) || rows[first].is_comment())) {
    ++first;
  }
  if (first == top_ || first == end_ || has_value(rows[first]) ||
      judge_.count_misfits(first) <= rows[first].count(Cell::Missing)) {
    return std::nullopt;
  }
  // Under a header with gaps, a second row of it has gaps too.
  const bool abuts = !rows[first - 1].is_blank() && !rows[first - 1].is_comment();
  return abuts && rows[first - 1].width() == width_ ? std::nullopt : std::optional(first);
}

// A few notes to the right of a narrow table make its header look like a title.
bool TopRows::heads_all_but_strays() const {
  const auto& rows = *rows_;
  if (top_ >= rows.size()) return false;
  const auto& top = rows[top_];
  const auto below = std::span(rows).subspan(top_ + 1);
  const auto alike = std::ranges::count(below, top.used_width(), &SampleRow::used_width);
  return top.width() == width_ && top.filled() >= 2 && top.filled() == top.used_width() &&
         !is_full(top) && !has_value(top) && alike * 2 > std::ssize(below) &&
         judge_.role_of(top_) == Role::Header;
}

// The first row that fills the table. If that is no header, one of the slighter rows just above
// it may be: a header with gaps, or one that is written as a comment.
size_t TopRows::find_candidate() const {
  const auto& rows = *rows_;
  if (declared_->skipped_rows) return top_;
  if (const auto header = find_below_details()) return *header;
  if (heads_all_but_strays()) return top_;
  size_t full = top_;
  while (full < end_ && (!is_nearly_full(rows[full]) || is_above_header(full) ||
                         (rows[full].is_comment() && !has_value(rows[full])))) {
    ++full;
  }
  if (full == end_) return top_;
  const auto is_sparse_header = [&](const SampleRow& row) {
    return (row.is_comment() ? row.width() == width_ : row.width() + 1 >= used_) &&
           row.filled() >= std::min<size_t>(used_, 2) && !has_value(row);
  };
  if (full == top_) return full;
  size_t sparse = full - 1;
  while (sparse > top_ && rows[sparse].is_comment() && rows[sparse].width() != width_) --sparse;
  const bool is_comment = rows[sparse].is_comment();
  if (!is_sparse_header(rows[sparse]) || (!is_comment && sparse + 1 < full)) return full;
  const auto count_names = [](const SampleRow& row) {
    return std::ranges::count_if(row.fields, has_header_word);
  };
  const bool is_header =
      rows[full].width() < used_ ||
      (judge_.role_of(full) == Role::Header &&
       (has_misfits(full) || count_names(rows[full]) >= count_names(rows[sparse])));
  // Under a header with gaps, a second row of it has gaps too.
  if (is_header &&
      (is_comment || rows[full].filled() + (rows[full].cell(0) == Cell::Empty ? 1 : 0) >= used_)) {
    return full;
  }
  while (!is_comment && sparse > top_ && is_sparse_header(rows[sparse - 1]) &&
         !rows[sparse - 1].is_comment()) {
    --sparse;
  }
  return sparse;
}

// Without a header, a short first row may be a damaged record, unless a blank one sets it off.
size_t TopRows::first_row_of_data() const {
  const auto& rows = *rows_;
  size_t data = first_;
  // An empty line is a record there.
  if (declared_->format == Format::Text) return data;

  for (size_t i = first_; !declared_->skipped_rows && i < end_; ++i) {
    const bool is_note = rows[i].is_comment() && rows[i].width() != width_ && i == data;
    const bool is_row = is_full(rows[i]) ||
                        (rows[i].width() == width_ &&
                         (rows[i].filled() > 1 ||
                          (!rows[i].is_blank() && !rows[i].is_comment() && !has_misfits(i)))) ||
                        rows[i].cell(0) == Cell::Value;
    if (is_row && !is_note) break;
    if (is_note || (rows[i].is_blank() && i > data)) data = i + 1;
  }
  return data;
}

bool TopRows::gives_units(size_t index) const {
  const auto& row = (*rows_)[index];
  if (width_ < 2 || row.width() != width_ || index + 2 >= rows_->size() || has_value(row) ||
      row.count(Cell::Missing) > 0 || !has_value((*rows_)[index + 1])) {
    return false;
  }
  for (size_t i = 0; i < width_; ++i) {
    const auto field = trim(row.fields[i]);
    const bool is_bracketed = field.starts_with('(') || field.starts_with('[');
    if (!field.empty() && !is_bracketed &&
        (!judge_.is_typed(i, index) ||
         field.find_first_of(" 0123456789") != std::string_view::npos ||
         field.size() > longest_unit)) {
      return false;
    }
  }
  return judge_.count_misfits(index) > 0;
}

// A title has few fields, is marked as a comment, or has words where records have numbers.
bool TopRows::has_only_titles_above(size_t header, bool is_named) const {
  const auto& rows = *rows_;
  for (size_t i = top_; i < header; ++i) {
    const auto& row = rows[i];
    const bool is_slight = row.used_width() <= 1 || row.width() < used_ || !row.fills(used_);
    const bool fits_types = judge_.count_misfits(i) == 0;
    // #general may be a value.
    const bool is_remark =
        row.is_comment() && !has_value(row) && (row.text[0] != '#' || row.text.starts_with("# "));
    // A wider row may be the header of rows that leave out their last fields.
    const bool is_wider = row.used_width() > width_ && width_ > 1 && !row.is_comment() &&
                          !is_named && !rows[header - 1].is_blank();
    if (is_wider || (used_ == 1 ? has_value(row) : !is_slight && fits_types && !is_remark)) {
      return false;
    }
  }
  return true;
}

// Surveys put the questions, or the choices of each, under the names.
size_t TopRows::count_header_rows(size_t header) const {
  const auto& rows = *rows_;
  const auto continues_header = [&](size_t i) {
    if (i + 1 >= rows.size() || rows[i].width() != width_ || has_value(rows[i]) ||
        is_underline(rows[i]) || rows[i].count(Cell::Missing) > 0 ||
        rows[i].fields == rows[header].fields || (i == header + 1 && gives_units(i))) {
      return false;
    }
    size_t filled_gaps = 0;
    for (size_t column = 1; column < used_; ++column) {
      filled_gaps +=
          rows[header].cell(column) == Cell::Empty && rows[i].cell(column) == Cell::Word ? 1 : 0;
    }
    const size_t misfits = judge_.count_misfits(i);
    // One odd word alone, such as DNF, is more likely a value.
    const bool is_wordy = std::ranges::any_of(rows[i].fields, [](const std::string& field) {
      return is_header_word(field) || field.ends_with('?') || field.ends_with(')');
    });
    return (filled_gaps > 0 && rows[i].cell(0) == Cell::Empty) ||
           (misfits > 0 && (i > header + 1 ||
                            (misfits * 2 > judge_.count_typed(i) && (misfits >= 2 || is_wordy))));
  };
  size_t count = 1;
  while (count < most_guessed_header_rows && continues_header(header + count)) ++count;
  return count;
}

}  // namespace convoy::sniff
