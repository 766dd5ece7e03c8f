#include "coordinator/sniff/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

constexpr auto usual_delimiters = std::to_array<std::string_view>({",", ";", "\t", "|", "\x01"});
// These are more often part of a value, so they must part nearly every row alike.
constexpr auto rare_delimiters =
    std::to_array<std::string_view>({"~|~", "|~|", "|^|", "^|^", "::", "^", "~"});

auto merit(const Trial& trial) {
  return std::tuple(trial.naming.matches, trial.fits_table, trial.regular_rows);
}

// But for a header, which may be a name short, and one damaged row in ten.
bool is_regular(const Trial& trial) {
  const size_t top_width = trial.rows.at(trial.top).width();
  const size_t odd_rows =
      trial.counted_rows - trial.regular_rows - (top_width + 1 == trial.width ? 1 : 0);
  return trial.width > 1 && odd_rows * 10 <= trial.counted_rows;
}

size_t count_value_columns(const Trial& trial) {
  size_t count = 0;
  for (size_t column = 0; column < trial.width; ++column) {
    const auto values = std::ranges::count(trial.rows, Cell::Value,
                                           [&](const SampleRow& row) { return row.cell(column); });
    count += static_cast<size_t>(values) * 2 >= trial.counted_rows ? 1 : 0;
  }
  return count;
}

// Whether the other trial's delimiter is only inside this one's numbers and quotes, or else in its
// prose. Titles do not count.
bool explains(const Trial& trial, const Trial& other, bool counts_prose) {
  const auto& inner = other.dialect.delimiter;
  if (trial.dialect.delimiter.find(inner) != std::string::npos) return true;
  size_t unexplained = 0;
  for (const auto& row : trial.rows) {
    for (size_t i = 0; row.width() == trial.width && i < row.width(); ++i) {
      const auto text =
          counts_prose && inner == "," ? replace_all(row.fields[i], ", ", "") : row.fields[i];
      if (text.find(inner) != std::string::npos && !row.are_quoted[i] &&
          row.cell(i) != Cell::Value) {
        ++unexplained;
      }
    }
  }
  return trial.regular_rows * 3 >= trial.counted_rows * 2 && unexplained * 10 < trial.regular_rows;
}

// Logs write 10:00:01,123 INFO, where the comma is the decimal mark of the seconds.
bool splits_seconds(const Trial& trial, const SampleRow& row) {
  for (size_t i = 1; trial.dialect.delimiter == "," && i < row.width(); ++i) {
    const std::string_view before = row.fields[i - 1];
    const std::string_view after = row.fields[i];
    // A time that a comma starts is ended by one too.
    if (i > 1 && is_value(before)) continue;
    if (!row.are_quoted[i] && before.size() >= 8 && before[before.size() - 3] == ':' &&
        before[before.size() - 6] == ':' && is_value(before.substr(before.size() - 8)) &&
        after.size() > 3 && std::ranges::all_of(after.substr(0, 3), is_digit) &&
        std::string_view(" \t]|;:").find(after[3]) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

// Whether its commas are no separators, since most rows have one in a time, and no header has one.
bool splits_times(const Trial& trial) {
  const auto splits = [&](const SampleRow& row) { return splits_seconds(trial, row); };
  const auto top = trial.rows.begin() + static_cast<ptrdiff_t>(trial.top);
  const auto first =
      std::find_if(top, trial.rows.end(), [](const SampleRow& row) { return row.width() > 1; });
  if (first == trial.rows.end()) return false;
  const bool may_be_header =
      first == top || (first->width() == trial.width && first->count(Cell::Value) == 0);
  return (splits(*first) || !may_be_header) &&
         static_cast<size_t>(std::ranges::count_if(trial.rows, splits)) * 2 >= trial.regular_rows;
}

Answer answer_for(const Trial& trial) {
  return {"--delimiter", delimiter_name(trial.dialect),
          trial.width == 1 ? "the file has a single column"
                           : fmt::format("each row has {} fields", trial.width)};
}

class DialectSearch {
 public:
  DialectSearch(const std::string& path, const Sample& sample, const Trials& trials)
      : path_(printable(path)),
        sample_(&sample),
        trials_(&trials),
        expected_(trials.expected_width()) {}

  Trial best() const {
    auto alone = trials_->with(no_delimiter);
    if (alone.counted_rows == 0) return alone;
    const auto all = candidates(alone);
    // One damaged row must not let the commas in a file's numbers outdo its semicolons.
    std::vector<Trial> trials;
    std::ranges::copy_if(all, std::back_inserter(trials), [&](const Trial& trial) {
      return std::ranges::none_of(all, [&](const Trial& other) {
        return &other != &trial && other.naming.matches >= trial.naming.matches &&
               explains(other, trial, false) && !explains(trial, other, false);
      });
    });
    if (trials.empty()) return unless_blanks(std::move(alone));
    std::ranges::stable_sort(trials, std::greater(), merit);
    std::erase_if(trials,
                  [best = merit(trials[0])](const Trial& trial) { return merit(trial) != best; });
    for (const auto& trial : trials) {
      const auto is_rival = [&](const Trial& other) {
        return &other != &trial && !explains(trial, other, true);
      };
      if (std::ranges::none_of(trials, is_rival)) return unless_blanks(trial);
    }
    throw OpenQuestions(path_ + ": two separators fit every row",
                        {answer_for(trials[0]), answer_for(trials[1])});
  }

 private:
  std::vector<Trial> candidates(const Trial& alone) const {
    std::vector<Trial> trials;
    const auto consider = [&](const auto& delimiters, bool must_be_regular) {
      for (const auto delimiter : delimiters) {
        if (sample_->text.find(delimiter) == std::string::npos) continue;
        auto trial = trials_->with(delimiter);
        if (divides(trial, alone) &&
            (!must_be_regular || trial.naming.matches > 1 || is_table(trial))) {
          trials.push_back(std::move(trial));
        }
      }
    };
    consider(usual_delimiters, false);
    consider(rare_delimiters, true);
    return trials;
  }

  // Whether the separator parts fields, and is not just in some values of a single column.
  bool divides(const Trial& trial, const Trial& alone) const {
    if (trial.width == 1 || trial.counted_rows == 0 || splits_times(trial)) return false;
    // One that only ends each line may leave another in the single field before it.
    const auto is_only_end = [](const SampleRow& row) { return row.used_width() <= 1; };
    if (trial.dialect.delimiter != "," && std::ranges::all_of(trial.rows, is_only_end) &&
        trial.rows[trial.top].text.find(',') != std::string::npos &&
        !is_value(trial.rows[trial.top].fields[0])) {
      return false;
    }
    if (trial.naming.matches > 0 && trial.rows[trial.naming.index].width() > 1) return true;
    if (alone.naming.matches > 0 && !trial.fits_table) return false;
    const auto top = trial.rows.begin() + trial.top;
    if (top->width() == 1 && expected_ == 1) return false;
    const bool are_values = std::all_of(top + 1, trial.rows.end(), [](const SampleRow& row) {
      return row.is_blank() || is_value(row.text);
    });
    if (are_values && (expected_ == 1 || (expected_ == 0 && top->width() == 1))) return false;
    return top->width() > 1 || trial.fits_table ||
           (trial.regular_rows >= 2 && trial.regular_rows * 3 >= trial.counted_rows);
  }

  // Whether most rows are regular, below any titles that are a single field.
  static bool is_table(Trial trial) {
    for (; trial.top + 2 < trial.rows.size() && trial.rows[trial.top].width() == 1; ++trial.top) {
      trial.counted_rows -= trial.rows[trial.top].is_blank() ? 0 : 1;
    }
    return trial.rows[trial.top].width() > 1 && trial.regular_rows * 3 >= trial.counted_rows * 2;
  }

  // One blank between fields, unless columns are aligned with several.
  Trial with_blanks() const {
    auto single = trials_->with(" ");
    if (single.counted_rows == 0) return single;
    auto aligned = trials_->with(any_blanks);
    const bool is_better =
        aligned.regular_rows != single.regular_rows
            ? aligned.regular_rows > single.regular_rows
            : single.rows[single.top].filled() < single.width && aligned.width != single.width;
    return is_better ? aligned : single;
  }

  // Blanks are in most text, so they part fields only where they do it better than anything else.
  Trial unless_blanks(Trial otherwise) const {
    const bool is_single = otherwise.width == 1;
    const bool is_sound =
        !is_single && otherwise.rows[otherwise.top].width() > 1 && is_regular(otherwise);
    if ((is_sound && (otherwise.dialect.delimiter != "," ||
                      otherwise.rows[otherwise.top].text.find(' ') == std::string::npos)) ||
        sample_->text.find(' ') == std::string::npos || (is_single && expected_ == 1)) {
      return otherwise;
    }
    auto blanks = with_blanks();
    if (blanks.width == 1 || otherwise.naming.matches > blanks.naming.matches) return otherwise;
    if (blanks.naming.matches > std::max<size_t>(otherwise.naming.matches, 1)) return blanks;
    const auto last = std::find_if_not(otherwise.rows.rbegin(), otherwise.rows.rend(),
                                       std::mem_fn(&SampleRow::is_blank));
    const bool has_numbers_with_commas = !is_single && last->text.find(", ") == std::string::npos &&
                                         explains(blanks, otherwise, false);
    // 100 200 may be one number, unless the header has as many words.
    const bool is_one_value = is_value(last->text);
    const auto& top = blanks.rows[blanks.top];
    if ((is_one_value && (top.width() != blanks.width || top.count(Cell::Value) > 0)) ||
        (!is_single && !has_numbers_with_commas &&
         (is_sound || blanks.regular_rows <= otherwise.regular_rows))) {
      return otherwise;
    }
    const size_t values = count_value_columns(blanks);
    // Blanks in values make rows irregular, but leave some columns of numbers in their places.
    const bool may_be_table = values > 0 && (is_single || has_numbers_with_commas) &&
                              (is_table(blanks) || top.width() > 1);
    if (!is_regular(blanks) && !may_be_table) return otherwise;
    const bool is_sure =
        !is_one_value && (values == blanks.width ||
                          (values >= 2 && (top.count(Cell::Value) == 0 || blanks.width >= 5)) ||
                          std::ranges::count(top.are_quoted, true) > 1);
    if (is_single && is_regular(blanks) && (is_sure || blanks.fits_table)) return blanks;
    throw OpenQuestions(fmt::format("{}:{}: blanks may part the fields of {}", path_, last->line,
                                    show_value(last->text)),
                        values > 0 ? std::vector{answer_for(blanks), answer_for(otherwise)}
                                   : std::vector{answer_for(otherwise), answer_for(blanks)});
  }

  std::string path_;
  const Sample* sample_;
  const Trials* trials_;
  size_t expected_;
};

}  // namespace

Trial find_dialect(const std::string& path, const Sample& sample, size_t first,
                   const std::optional<std::string>& delimiter, const Declared& declared,
                   const Expected& expected) {
  const Trials trials(path, sample, first, declared, expected);
  const DialectSearch search(path, sample, trials);
  auto trial = delimiter                         ? trials.with(*delimiter)
               : declared.format == Format::Text ? trials.with("\t")
                                                 : search.best();
  // Only MySQL's users choose another delimiter than the tab, and they most often quote too.
  if (!delimiter && declared.format == Format::Text && trial.width == 1 &&
      sample.text.find('"') != std::string::npos) {
    trial = search.best();
  }
  if (const auto& doubt = trial.doubt_about_quotes) {
    throw OpenQuestions(doubt->problem, doubt->answers);
  }
  return trial;
}

std::string delimiter_name(const Dialect& dialect) {
  if (dialect.merges_delimiters) return std::string(any_blanks);
  if (dialect.delimiter == no_delimiter) return "none";
  return dialect.delimiter == "\t" ? "tab" : dialect.delimiter;
}

}  // namespace convoy::sniff
