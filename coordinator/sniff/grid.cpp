#include "coordinator/sniff/grid.h"

#include <algorithm>
#include <map>

#include "common/text.h"

namespace convoy::sniff {
namespace {

struct Word {
  size_t left;
  size_t right;
};

// In characters. None if a tab or a quote hides where they stand.
std::vector<Word> words_in(std::string_view row) {
  std::vector<Word> words;
  if (row.find_first_of("\t\"") != std::string_view::npos) return words;
  size_t place = 0;
  for (const char c : row) {
    if (continues_character(c)) continue;
    if (c != ' ' && (words.empty() || words.back().right != place)) words.push_back({place, place});
    ++place;
    if (c != ' ') words.back().right = place;
  }
  return words;
}

std::optional<size_t> shared_edge(const std::vector<std::vector<Word>>& rows, size_t column,
                                  size_t Word::*edge) {
  std::map<size_t, size_t> counts;
  for (const auto& row : rows) ++counts[row[column].*edge];
  const auto most = std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second);
  return most->second > 1 && most->second * 3 >= rows.size() * 2 ? std::optional(most->first)
                                                                 : std::nullopt;
}

// The same few blanks before each word but the first are a separator, and leave no room for an
// empty value.
bool is_evenly_spaced(const std::vector<Word>& words) {
  if (words.size() < 3 || words[0].left > 0) return false;
  const size_t gap = words[1].left - words[0].right;
  const auto is_other_gap = [&](Word one, Word next) { return next.left - one.right != gap; };
  return gap > 1 && std::ranges::adjacent_find(words, is_other_gap) == words.end();
}

}  // namespace

Grid::Grid(const SampleRows& rows, size_t first, size_t width) {
  std::vector<std::vector<Word>> full;
  for (size_t i = first; i < rows.size(); ++i) {
    if (auto words = words_in(rows[i].text); words.size() == width) {
      full.push_back(std::move(words));
    }
  }
  for (size_t column = 0; column < width && !full.empty(); ++column) {
    columns_.push_back(
        {shared_edge(full, column, &Word::left), shared_edge(full, column, &Word::right)});
  }
}

bool Grid::is_shifted(std::string_view row) const {
  if (columns_.empty()) return false;
  const auto words = words_in(row);
  if (words.size() != columns_.size() || is_evenly_spaced(words)) return false;
  const auto stands_in = [&](size_t word, size_t column) {
    return columns_[column].left == words[word].left || columns_[column].right == words[word].right;
  };
  for (size_t i = 0; i < words.size(); ++i) {
    if (stands_in(i, i)) continue;
    // A value that is too wide pushes the next ones to the right, with just one blank before each.
    const bool follows_closely = i > 0 && words[i].left == words[i - 1].right + 1;
    if (!follows_closely && i + 1 < words.size() && stands_in(i, i + 1)) return true;
    const auto edge = columns_[i].left ? columns_[i].left : columns_[i].right;
    const bool is_padded = row.find("  ") != std::string_view::npos;
    if (follows_closely && is_padded && edge && words[i].right < *edge) return true;
  }
  return false;
}

}  // namespace convoy::sniff
