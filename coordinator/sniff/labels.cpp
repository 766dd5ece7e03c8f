#include "coordinator/sniff/labels.h"

#include <algorithm>
#include <set>

#include "common/text.h"

namespace convoy::sniff {
namespace {

// Few, since ids that start among the years soon leave them.
constexpr size_t rows_compared = 10;

bool is_among_years(int64_t number) { return number >= 1900 && number <= 2100; }
bool is_year(std::string_view field) {
  return is_among_years(parse_integer(trim(field)).value_or(0));
}

bool is_whole(std::string_view field) { return parse_integer(trim(field)).has_value(); }

std::vector<size_t> places_of_values(const SampleRow& row) {
  std::vector<size_t> places;
  for (size_t i = 0; i < row.width(); ++i) {
    if (row.cell(i) == Cell::Value) places.push_back(i);
  }
  return places;
}

// The first of the row's values, if each of them is one more than the last.
std::optional<int64_t> start_of_count(const SampleRow& row) {
  std::optional<int64_t> start;
  std::optional<int64_t> last;
  for (const size_t i : places_of_values(row)) {
    const auto number = parse_integer(trim(row.fields[i]));
    if (!number || *number < 0 || (last && *number - 1 != *last)) return std::nullopt;
    if (!start) start = number;
    last = number;
  }
  return start;
}

// From each of its whole numbers to the next. Wavelengths or depths have just one.
std::set<double> steps_of(const SampleRow& row) {
  std::set<double> steps;
  const auto places = places_of_values(row);
  const auto number = [&](size_t i) {
    return static_cast<double>(parse_integer(trim(row.fields[places[i]])).value_or(0));
  };
  for (size_t i = 1; i < places.size(); ++i) steps.insert(number(i) - number(i - 1));
  return steps;
}

bool is_in_order(const SampleRow& row) {
  const auto steps = steps_of(row);
  return *steps.begin() > 0 || *steps.rbegin() < 0;
}

// Whether there are rows below, and each has something in its first field.
bool has_row_labels(const SampleRows& rows, size_t index) {
  return index + 1 < rows.size() &&
         std::all_of(rows.begin() + index + 1, rows.end(), [](const SampleRow& row) {
           return row.is_blank() || !trim(row.fields[0]).empty();
         });
}

// Whether the row's values are of this sort and all differ, while most of those below are not.
bool stands_over_others(const SampleRows& rows, size_t index,
                        bool (*is_of_sort)(std::string_view)) {
  std::set<std::string_view> seen;
  int balance = 0;
  for (const size_t column : places_of_values(rows[index])) {
    const auto& field = rows[index].fields[column];
    if (!is_of_sort(field) || !seen.insert(field).second) return false;
    for (size_t i = index + 1; i < std::min(rows.size(), index + 1 + rows_compared); ++i) {
      if (column < rows[i].width() && !trim(rows[i].fields[column]).empty()) {
        balance += is_of_sort(rows[i].fields[column]) ? -1 : 1;
      }
    }
  }
  return balance > 0;
}

}  // namespace

Labels find_labels(const SampleRows& rows, size_t index) {
  const auto& row = rows[index];
  const size_t values = places_of_values(row).size();
  const auto start = start_of_count(row);
  const bool has_corner = !is_value(row.fields[0]);
  // A lone value before words is an id.
  if (values == 1 && !has_corner) return Labels::None;
  if (row.cell(0) == Cell::Empty && values + 1 == row.width() && has_row_labels(rows, index)) {
    // A data frame's ,0,1,2 or a matrix's, whose rows have the same labels.
    const bool is_frame = (start == 0 && values >= 2) || rows[index + 1].fields[0] == row.fields[1];
    return is_frame ? Labels::Certain : Labels::Possible;
  }
  if (stands_over_others(rows, index, is_year)) {
    const bool is_series =
        values >= 2 &&
        (start || (is_in_order(row) && (values >= 3 || stands_over_others(rows, index, is_whole))));
    return is_series && has_corner ? Labels::Certain : Labels::Possible;
  }
  if (stands_over_others(rows, index, is_date)) {
    return values >= 2 ? Labels::Certain : Labels::Possible;
  }
  if (values >= 3 && stands_over_others(rows, index, is_whole) && steps_of(row).size() == 1) {
    if (start == 0) return Labels::Certain;
    if (has_corner) return Labels::Possible;
  }
  if (!start || index + 1 == rows.size() || start_of_count(rows[index + 1])) return Labels::None;
  // 1,2,3 is too common as data, unless it goes on and has a word before it.
  const bool counts = *start == 1 ? values >= 4 && has_corner
                                  : values >= 3 && (*start == 0 || is_among_years(*start));
  return counts ? Labels::Possible : Labels::None;
}

}  // namespace convoy::sniff
