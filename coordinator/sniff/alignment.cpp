#include "coordinator/sniff/alignment.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/formats/delimited/header.h"
#include "common/formats/names.h"
#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

using Names = std::vector<std::string>;

// The usual rows have more fields than the header has names.
class Surplus {
 public:
  Surplus(const Names& names, const SampleRows& records, size_t width, const Expected& expected)
      : names_(&names), width_(width), expected_(&expected) {
    for (const auto& row : records) {
      if (row.width() == width && !row.is_blank()) rows_.push_back(&row);
    }
  }

  // In all but fewer than one row in so many. Then they may just end in separators.
  bool is_empty(size_t one_in = 2) const {
    return count([&](const SampleRow& row) { return row.used_width() > names_->size(); }) * one_in <
           rows_.size();
  }
  size_t count_rows() const { return rows_.size(); }

  // Whether the first field is a row's name, for which the header has none. Nothing if that is
  // open.
  std::optional<bool> has_row_names(const Dialect& dialect) const {
    if (width_ != names_->size() + 1) return is_empty() ? std::optional(false) : std::nullopt;
    const bool fits_unshifted = fits_types(0);
    if (fits_unshifted != fits_types(1) && (is_empty() || !fits_unshifted)) {
      return !fits_unshifted;
    }
    // R quotes its row numbers, and no other number.
    const bool quotes_numbers = count([](const SampleRow& row) {
                                  return row.are_quoted[0] && parse_integer(row.fields[0]);
                                }) == rows_.size();
    if (quotes_numbers && !claims_first_field() &&
        (has_bare_number() || (counts_rows() && dialect.delimiter == " "))) {
      return true;
    }
    if (quotes_numbers && counts_rows() && has_bare_number()) return true;
    if (is_empty() && !may_name_rows() && !splits_prose(dialect)) return false;
    return std::nullopt;
  }

  bool may_be_shifted() const { return width_ == names_->size() + 1 && fits_types(1); }
  const SampleRow& example() const { return *rows_.at(0); }

 private:
  template <class Holds>
  size_t count(Holds holds) const {
    return std::ranges::count_if(rows_, [&](const SampleRow* row) { return holds(*row); });
  }

  bool fits_types(size_t shift) const {
    for (size_t i = 0; i < names_->size(); ++i) {
      const bool holds_values = std::ranges::any_of(expected_->columns, [&](const auto& column) {
        return column.holds_values && same_word(column.name, words_of((*names_)[i]));
      });
      if (holds_values &&
          count([&](const SampleRow& row) { return row.cell(i + shift) == Cell::Word; }) * 2 >
              rows_.size()) {
        return false;
      }
    }
    return true;
  }

  bool counts_rows() const {
    int64_t number = 0;
    return count([&](const SampleRow& row) { return parse_integer(row.fields[0]) == ++number; }) ==
           rows_.size();
  }

  bool has_bare_number() const {
    const auto& row = example();
    for (size_t i = 1; i < width_; ++i) {
      if (!row.are_quoted[i] && row.cell(i) == Cell::Value) return true;
    }
    return false;
  }

  // Other programs quote the digits of a code.
  bool claims_first_field() const {
    const auto key = key_of(names_->at(0));
    return key.ends_with("id") || key.ends_with("code") || key.ends_with("zip");
  }

  // Such names all differ, and are words or the rows' numbers. A column that is called id or name
  // has the same, and claims them.
  bool may_name_rows() const {
    std::set<std::string_view> seen;
    const auto key = key_of(names_->at(0));
    if (counts_rows()) {
      return !key.ends_with("id") &&
             !is_one_of(key, {"", "n", "no", "nr", "num", "number", "index", "key", "rank", "row"});
    }
    return !key.ends_with("name") && !key.ends_with("id") &&
           count([&](const SampleRow& row) {
             return (row.cell(0) == Cell::Word || (row.are_quoted[0] && has_bare_number())) &&
                    seen.insert(row.fields[0]).second;
           }) == rows_.size();
  }

  // As an unquoted Smith, John would be.
  bool splits_prose(const Dialect& dialect) const {
    const auto spaced = dialect.delimiter + ' ';
    return count([&](const SampleRow& row) {
             return row.text.find(dialect.open_quote) == std::string::npos &&
                    row.text.size() - replace_all(row.text, spaced, dialect.delimiter).size() ==
                        1 &&
                    width_ > 3;
           }) == rows_.size();
  }

  const Names* names_;
  size_t width_;
  const Expected* expected_;
  std::vector<const SampleRow*> rows_;
};

OpenQuestions doubt(const std::string& path, const Names& names, const Surplus& surplus) {
  const auto& row = surplus.example();
  const auto gives = [&](size_t field) {
    return fmt::format("{} is {}", show_value(names[0]), show_value(row.fields[field]));
  };
  std::vector<Answer> answers{{"--row-names", "no",
                               fmt::format("{}, and {}", gives(0),
                                           surplus.is_empty() ? "the rows end in a separator"
                                                              : "the last field has no name")}};
  if (surplus.may_be_shifted()) {
    answers.insert(
        surplus.is_empty() ? answers.end() : answers.begin(),
        {"--row-names", "yes", gives(1) + ", and the first field has no name, as R writes it"});
  }
  if (names.size() == 1) answers.push_back({"--delimiter", "none", "the file has a single column"});
  return {fmt::format("{}:{}: the rows have {} fields, and the header has only {}", printable(path),
                      row.line, row.width(), names.size()),
          std::move(answers)};
}

}  // namespace

void align_header(const std::string& path, const SampleRows& records, const Declared& declared,
                  const Expected& expected, Layout& layout) {
  std::vector<Names> rows;
  for (const auto& row : layout.header) rows.push_back(row.fields);
  auto& reader = layout.reader;
  reader.header = {.rows = rows.size(), .has_row_names = declared.has_row_names.value_or(false)};
  auto names = names_in(rows, reader);
  const size_t usual = usual_width(records, 0);
  const size_t named = names.rend() - std::find_if(names.rbegin(), names.rend(),
                                                   [](const auto& name) { return !name.empty(); });
  const auto as_wide =
      static_cast<size_t>(std::ranges::count_if(records, [&](const SampleRow& row) {
        return row.width() == names.size() && !row.is_blank() &&
               row.fields.back() != rows.back().back();
      }));
  layout.width = names.size();
  if (usual < names.size()) {
    // The header may end in separators that the rows lack.
    if (usual >= named && !declared.pads_rows) layout.width = usual;
  } else if (const Surplus surplus(names, records, usual, expected);
             usual > names.size() &&
             (as_wide * (surplus.is_empty() ? 10 : 1) < surplus.count_rows() ||
              declared.has_row_names == false)) {
    // Otherwise the wider rows are the odd ones, and are judged one by one.
    auto has_row_names = declared.has_row_names;
    if (!declared.names.empty() || declared.drops_surplus) {
      has_row_names = has_row_names.value_or(false);
    }
    if (!has_row_names) has_row_names = surplus.has_row_names(reader.dialect);
    if (!has_row_names) throw doubt(path, names, surplus);
    const bool is_shifted = *has_row_names && !std::exchange(reader.header.has_row_names, true);
    if (!is_shifted && surplus.is_empty(declared.has_row_names ? 10 : 2) &&
        declared.names.size() <= names.size()) {
      reader.trailing_delimiters = usual - names.size();
    } else {
      layout.width = usual;
    }
  }
  layout.names = names_in(rows, reader);
  layout.names.resize(layout.width);
  // Fields that the user has named go by position, whatever a header says.
  if (declared.names.empty() && named > 0) reader.header.names = layout.names;
}

}  // namespace convoy::sniff
