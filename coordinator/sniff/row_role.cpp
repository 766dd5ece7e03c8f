#include "coordinator/sniff/row_role.h"

#include <algorithm>
#include <array>
#include <set>

#include "common/text.h"
#include "coordinator/sniff/header_words.h"
#include "coordinator/sniff/labels.h"

namespace convoy::sniff {
namespace {

using Texts = std::vector<std::string_view>;

// With so many rows below it, one trait that only the first row lacks is unlikely to be chance.
constexpr size_t telling_rows = 10;
// With fewer, not even two such traits are.
constexpr size_t few_rows = 4;

// Of values over words, or of words over values, after which more rows need not be looked at.
constexpr int clear_lead = 25;

// Traits of a text's shape, as bits.
uint32_t shape_of(std::string_view text) {
  const auto has = [&](std::string_view any) {
    return text.find_first_of(any) != std::string_view::npos;
  };
  const std::array traits{
      std::ranges::any_of(text, is_digit),
      std::ranges::any_of(text, is_upper),
      std::ranges::any_of(text, [](char c) { return is_letter(c) && !is_upper(c); }),
      !std::ranges::all_of(text, is_ascii),
      has("@"),
      has("/:"),
      has("_"),
      has(".")};
  uint32_t shape = 0;
  for (const bool trait : traits) shape = shape << 1U | (trait ? 1U : 0U);
  return shape;
}

// Whether the values below share a trait, a length or a few texts, and the field does not.
bool stands_out(std::string_view field, const Texts& below) {
  uint32_t differences = ~0U;
  for (const auto text : below) differences &= shape_of(text) ^ shape_of(field);
  const std::set<std::string_view> texts(below.begin(), below.end());
  const auto [shortest, longest] = std::ranges::minmax(below, {}, &std::string_view::size);
  return differences != 0 ||
         (below.size() >= telling_rows &&
          (texts.size() * 3 <= below.size() || field.size() * 3 < shortest.size() ||
           (shortest.size() == longest.size() && field.size() != longest.size())));
}

// Whether the field has what the values below have, and names seldom do.
bool is_like_values(std::string_view field, const Texts& below) {
  if (below.size() < 2) return false;
  const auto all_have = [&](auto trait) {
    return trait(field) && std::ranges::all_of(below, trait);
  };
  const auto is_short_code = [&](std::string_view text) {
    return text.size() == field.size() && text.size() <= 3 && shape_of(text) == shape_of(field);
  };
  return all_have([](std::string_view text) { return std::ranges::any_of(text, is_digit); }) ||
         all_have([](std::string_view text) {
           return text.find_first_of("/.?!") != std::string_view::npos;
         }) ||
         std::ranges::count(field, ' ') >= 7 ||
         (below.size() >= few_rows && all_have(is_short_code) && !is_header_word(field));
}

// In a list of ordinary words, or of codes like id, a usual name is there by chance.
bool is_name_among(std::string_view field, const Texts& below) {
  const auto is_alike = [&](std::string_view text) { return shape_of(text) == shape_of(field); };
  const auto is_as_long = [&](std::string_view text) {
    return is_alike(text) && text.size() == field.size();
  };
  const auto names = std::ranges::count_if(
      below, [&](std::string_view text) { return is_alike(text) && is_header_word(text); });
  return has_header_word(field) && names * 20 <= std::ssize(below) &&
         (below.size() < 2 || !std::ranges::all_of(below, is_as_long));
}

// As in a,b,c and col1,col2.
bool counts_up(const SampleRow& row) {
  const auto& first = row.fields[0];
  if (first.empty() || row.width() < 2 ||
      (first.size() > 1 && !first.ends_with('0') && !first.ends_with('1'))) {
    return false;
  }
  auto next = first;
  ++next.back();
  return row.fields[1] == next || (first == "k" && row.fields[1] == "v");
}

}  // namespace

bool RowJudge::is_typed(size_t column, size_t below) const {
  if (!typed_.empty()) return column < typed_.size() && typed_[column];
  // Further rows of a header do not count.
  size_t first = below + 1;
  while (first < std::min(below + 3, rows_->size()) && (*rows_)[first].count(Cell::Value) == 0) {
    ++first;
  }
  if (first >= rows_->size() || (*rows_)[first].count(Cell::Value) == 0) first = below + 1;
  int balance = 0;
  for (size_t i = first; i < rows_->size() && std::abs(balance) < clear_lead; ++i) {
    if ((*rows_)[i].width() != width_) continue;
    const auto cell = (*rows_)[i].cell(column);
    balance += cell == Cell::Value ? 1 : cell == Cell::Word ? -1 : 0;
  }
  return balance > 0;
}

size_t RowJudge::count_typed(size_t below) const {
  size_t count = 0;
  for (size_t column = 0; column < width_; ++column) count += is_typed(column, below) ? 1 : 0;
  return count;
}

// Less those of a header that is repeated.
Texts RowJudge::texts_below(size_t index, size_t column) const {
  Texts texts;
  for (size_t i = index + 1; i < rows_->size(); ++i) {
    const auto& row = (*rows_)[i];
    const auto& top = (*rows_)[index].fields;
    if (row.width() == width_ && row.cell(column) != Cell::Empty &&
        !std::equal(top.begin() + (top.size() > 2 ? 1 : 0), top.end(),
                    row.fields.begin() + (top.size() > 2 ? 1 : 0), row.fields.end())) {
      texts.push_back(trim(row.fields[column]));
    }
  }
  return texts;
}

size_t RowJudge::count_misfits(size_t index) const {
  const auto& row = (*rows_)[index];
  size_t count = 0;
  for (size_t column = 0; column < std::min(row.width(), width_); ++column) {
    if (row.cell(column) != Cell::Word || !is_typed(column, index)) continue;
    const auto recurs = [&](const SampleRow& later) {
      return column < later.width() && later.fields[column] == row.fields[column] &&
             later.count(Cell::Value) > 0;
    };
    count += std::none_of(rows_->begin() + index + 1, rows_->end(), recurs) ? 1 : 0;
  }
  return count;
}

Role RowJudge::role_of(size_t index) const {
  const auto& row = (*rows_)[index];
  const size_t misfits = count_misfits(index);
  if (const size_t values = row.count(Cell::Value); values > 0) {
    const auto labels = find_labels(*rows_, index);
    const bool has_name = misfits > 0 || std::ranges::any_of(row.fields, is_header_word);
    if (labels == Labels::Certain || (has_name && labels == Labels::Possible) || misfits > values) {
      return Role::Header;
    }
    // Sample,400,450 has a column's name where the rows below have a sample's.
    const bool has_corner = is_header_word(row.fields[0]) &&
                            std::ranges::none_of(texts_below(index, 0), is_header_word);
    // A header that is repeated may have a line's number or time, as each record has.
    std::set<std::string_view> words;
    for (size_t column = 0; column < std::min(row.width(), width_); ++column) {
      if (row.cell(column) == Cell::Word && is_typed(column, index)) {
        words.insert(row.fields[column]);
      }
    }
    return misfits > 0 || words.size() > values || labels == Labels::Possible || has_corner
               ? Role::Unsure
               : Role::Data;
  }
  if (misfits > row.count(Cell::Missing)) return Role::Header;
  const auto role = role_of_words(index);
  return misfits > 0 && role == Role::Data ? Role::Unsure : role;
}

// For a row that has no value, above columns whose types do not tell.
Role RowJudge::role_of_words(size_t index) const {
  const auto& row = (*rows_)[index];
  size_t names = 0;
  size_t oddities = 0;
  size_t likenesses = 0;
  size_t data_signs = row.count(Cell::Missing);
  for (size_t column = 0; column < std::min(row.width(), width_); ++column) {
    if (row.cell(column) != Cell::Word) continue;
    const auto field = trim(row.fields[column]);
    const auto below = texts_below(index, column);
    if (std::ranges::count(below, field) > 0 || field.find('@', 1) != std::string_view::npos ||
        field.find("://") != std::string_view::npos) {
      ++data_signs;
    } else if (is_name_among(field, below)) {
      ++names;
    } else if (below.size() >= few_rows && stands_out(field, below)) {
      oddities += below.size() >= telling_rows ? 2 : 1;
    } else if (is_like_values(field, below)) {
      ++likenesses;
    }
  }
  // Two columns seldom have one name, and two values of a record are often the same.
  const bool has_twins = row.width() == 2 && row.fields[0] == row.fields[1];
  if (!has_twins && (names > data_signs || (data_signs + likenesses == 0 && oddities >= 2) ||
                     (data_signs == 0 && counts_up(row)))) {
    return Role::Header;
  }
  return data_signs + likenesses > 0 && names == 0 && oddities < 2 ? Role::Data : Role::Unsure;
}

}  // namespace convoy::sniff
