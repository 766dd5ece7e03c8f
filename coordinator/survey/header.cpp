#include "coordinator/survey/header.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/survey/labels.h"
#include "coordinator/survey/names.h"
#include "coordinator/survey/question.h"

namespace convoy::survey {
namespace {

constexpr size_t most_titles = 50;

bool has_value(const SampleRow& row) { return std::ranges::any_of(row.fields, is_value); }

bool is_underline(const SampleRow& row) {
  return row.text.find("--") != std::string::npos &&
         std::ranges::all_of(row.fields, [](const auto& field) {
           return field.find_first_not_of("-+: ") == std::string::npos;
         });
}

bool is_comment(const SampleRow& row) {
  return row.text.starts_with("```") || row.text.starts_with("# ") || row.text.starts_with("//");
}

class HeaderSearch {
 public:
  HeaderSearch(const std::string& path, const SampleRows& rows, size_t first,
               const Declared& declared, const std::vector<const catalog::Column*>& columns)
      : path_(printable(path)),
        rows_(&rows),
        first_(first),
        declared_(&declared),
        columns_(&columns),
        width_(usual_width(rows, first)) {
    for (size_t i = first; i < rows.size(); ++i) {
      if (rows[i].width() == width_) used_ = std::max(used_, rows[i].used_width());
    }
    for (size_t column = 0; column < width_; ++column) typed_.push_back(is_typed(column));
  }

  void run(NamingRow naming, Layout& layout) const {
    const auto& rows = *rows_;
    std::optional<size_t> header;
    if (declared_->has_header != false && naming.matches > 0) {
      header = naming.index;
      check_titles(naming.index);
      check_single_match(naming);
    } else if (declared_->has_header != false) {
      header = find_unnamed(layout);
    }
    size_t data = header ? *header + 1 : first_row_of_data();
    if (header && data < rows.size() && is_underline(rows[data])) ++data;
    layout.skipped_rows = data;
    for (size_t i = declared_->skipped_rows ? 0 : first_; i < std::min(data, rows.size()); ++i) {
      if (i != header && !rows[i].is_blank()) layout.titles.push_back(rows[i]);
    }
    layout.width = width_;
    if (!header) return;
    layout.header = rows[*header];
    layout.width = width_under(rows[*header], data);
    if (!declared_->keeps_all_rows && data < rows.size() && gives_units(rows[data], data)) {
      layout.reader.tidying.rejected_records.push_back(rows[data].text);
    }
  }

 private:
  // By the table if the fields are to go by position, and otherwise by the later rows.
  bool is_typed(size_t column) const {
    if (declared_->names.empty() && column < columns_->size() && used_ == columns_->size()) {
      const auto kind = (*columns_)[column]->type.kind;
      return is_number(kind) || (is_temporal(kind) && kind != TypeKind::Time);
    }
    int balance = 0;
    bool is_first = true;
    for (size_t i = first_; i < rows_->size(); ++i) {
      const auto& row = (*rows_)[i];
      if (row.width() != width_ || !row.fills(used_) || std::exchange(is_first, false)) continue;
      if (!trim(row.fields[column]).empty()) balance += is_value(row.fields[column]) ? 1 : -1;
    }
    return balance > 0;
  }

  size_t count_words_over_values(const SampleRow& row) const {
    size_t count = 0;
    for (size_t i = 0; i < std::min(row.width(), width_); ++i) {
      const auto field = trim(row.fields[i]);
      count += typed_[i] && !field.empty() && !is_value(field) ? 1 : 0;
    }
    return count;
  }

  bool is_full(const SampleRow& row) const {
    return row.width() >= used_ && row.fills(used_) && !row.text.starts_with("```");
  }

  OpenQuestion doubt(const SampleRow& row, std::string_view problem,
                     std::vector<OpenQuestion::Answer> answers) const {
    return {fmt::format("{}:{}: {} {}", path_, row.line, show_value(row.text), problem),
            std::move(answers)};
  }

  OpenQuestion doubt_titles(size_t header) const {
    std::vector<OpenQuestion::Answer> answers{
        {"--skip", std::to_string(header), "they are titles, and are not loaded"}};
    if ((*rows_)[first_].width() == 1 && width_ > 1) {
      answers.push_back({"--delimiter", "none", "the file has a single column"});
    } else {
      answers.push_back({"--skip", "0", "the file starts with its header or its data"});
    }
    return doubt((*rows_)[header], "may be the header, but the rows before it may be data",
                 std::move(answers));
  }

  // Among words, one may be a column's name by chance.
  void check_single_match(NamingRow naming) const {
    const auto& row = (*rows_)[naming.index];
    if (naming.matches == 1 && row.filled() > 1 && used_ == columns_->size() &&
        !declared_->has_header && count_words_over_values(row) == 0) {
      throw doubt(row, "names only one column of the table",
                  {{"--header", "yes", "it is the header, and the other fields are left out"},
                   {"--header", "no", "it is data"}});
    }
  }

  void check_titles(size_t header) const {
    const auto& rows = *rows_;
    const bool has_types = std::ranges::count(typed_, true) > 0;
    const bool is_set_off = header > first_ && rows[header - 1].is_blank();
    for (size_t i = first_; i < header && !is_set_off; ++i) {
      if (rows[i].width() == rows[header].width() && rows[i].fills(rows[header].filled()) &&
          !is_comment(rows[i]) && (has_value(rows[i]) || !has_types)) {
        throw doubt_titles(header);
      }
    }
  }

  // With no name of the table to go by: the first row that is wide enough, unless it has gaps or
  // stands apart, and a fuller one of words follows.
  std::optional<size_t> find_candidate() const {
    const auto& rows = *rows_;
    std::optional<size_t> best;
    for (size_t i = first_; i < std::min(rows.size(), first_ + most_titles); ++i) {
      const auto& row = rows[i];
      if (declared_->skipped_rows) return i;
      const bool is_sparse_header = row.width() >= used_ && row.filled() >= 2 && !has_value(row);
      if (!is_full(row) && !is_sparse_header) continue;
      if (!best) {
        best = i;
        if (has_value(row)) break;
        continue;
      }
      const auto& earlier = rows[*best];
      const bool has_gaps = earlier.filled() + (trim(earlier.fields[0]).empty() ? 1 : 0) < used_;
      const bool is_apart = rows[i - 1].is_blank() && count_words_over_values(row) > 0;
      const bool is_data = has_value(row) && (!has_gaps || find_labels(rows, i) == Labels::None);
      if (is_data || (!is_apart && (!has_gaps || row.filled() <= earlier.filled()))) break;
      best = i;
    }
    return best;
  }

  // Whether it lacks what all the values below it have.
  bool stands_out(size_t index) const {
    for (size_t column = 0; column < std::min(width_, (*rows_)[index].width()); ++column) {
      for (const auto& [marks, fewest] : {std::pair{"@", 2}, {"0123456789", 10}}) {
        const auto has_mark = [&, wanted = marks](const SampleRow& row) {
          return column < row.width() &&
                 row.fields[column].find_first_of(wanted) != std::string::npos;
        };
        if (!has_mark((*rows_)[index]) &&
            std::ssize(*rows_) > static_cast<ptrdiff_t>(index) + fewest &&
            std::all_of(rows_->begin() + index + 1, rows_->end(), has_mark)) {
          return true;
        }
      }
    }
    return false;
  }

  // Of a row of words above nothing but words.
  bool resembles_data(size_t index) const {
    const auto& row = (*rows_)[index];
    for (size_t column = 0; column < row.width(); ++column) {
      const auto& field = row.fields[column];
      const auto recurs = [&](const SampleRow& later) {
        return column < later.width() && later.fields[column] == field && later.text != row.text;
      };
      if (field.find('@') != std::string::npos || field.find("://") != std::string::npos ||
          (!field.empty() && std::any_of(rows_->begin() + index + 1, rows_->end(), recurs))) {
        return true;
      }
    }
    return false;
  }

  bool names_own_column(const SampleRow& row) const {
    for (size_t i = 0; i < std::min(row.width(), columns_->size()); ++i) {
      const auto key = key_of(row.fields[i]);
      if (!key.empty() && !is_value(row.fields[i]) && key == key_of((*columns_)[i]->name)) {
        return true;
      }
    }
    return false;
  }

  std::optional<size_t> find_unnamed(Layout& layout) const {
    const auto& rows = *rows_;
    const auto candidate = find_candidate();
    if (!candidate || declared_->has_header) return candidate;
    const auto& row = rows[*candidate];
    const size_t words =
        count_words_over_values(row) + (!has_value(row) && stands_out(*candidate) ? 1 : 0);
    const bool goes_by_position = !columns_->empty() && declared_->names.empty();
    const std::vector<OpenQuestion::Answer> answers{
        {"--header", "yes",
         goes_by_position ? "it is skipped, and the fields fill the columns in order"
                          : "it is the header"},
        {"--header", "no", "it is data"}};
    if (has_value(row)) {
      const auto labels = find_labels(rows, *candidate);
      if (columns_->empty() && labels == Labels::Certain) return candidate;
      if (goes_by_position && (labels != Labels::None || names_own_column(row))) {
        // As a header, it might fill only the columns that it names.
        throw doubt(row, "may be a header or data",
                    {{"--skip", std::to_string(*candidate + 1), answers[0].meaning}, answers[1]});
      }
      if (labels != Labels::None || (words > 0 && columns_->empty())) {
        throw doubt(row, "may be a header or data", answers);
      }
      check_later_header(*candidate);
      return std::nullopt;
    }
    if (words > 0 && goes_by_position) {
      throw doubt(row, "looks like a header, but names no column of the table", answers);
    }
    if (words > 0) return candidate;
    if (resembles_data(*candidate)) return std::nullopt;
    layout.is_header_unsure = true;
    if (!columns_->empty()) return std::nullopt;
    if (*candidate > first_ && !rows[*candidate - 1].is_blank() &&
        !is_comment(rows[*candidate - 1])) {
      throw doubt_titles(*candidate);
    }
    return candidate;
  }

  // Details of an export may have as many fields as the table below them.
  void check_later_header(size_t start) const {
    const auto& rows = *rows_;
    for (size_t i = start + 1;
         columns_->empty() && !declared_->skipped_rows && i < std::min(rows.size(), most_titles);
         ++i) {
      if (rows[i - 1].is_blank() && is_full(rows[i]) && !has_value(rows[i]) &&
          count_words_over_values(rows[i]) > 0) {
        throw doubt_titles(i);
      }
    }
  }

  // Without a header, a short first row may be a damaged record, unless a blank one sets it off.
  size_t first_row_of_data() const {
    const auto& rows = *rows_;
    size_t data = first_;
    for (size_t i = first_; !declared_->skipped_rows && i < std::min(rows.size(), most_titles);
         ++i) {
      const bool is_note = is_comment(rows[i]) && rows[i].width() != width_ && i == data;
      const bool is_row = is_full(rows[i]) || (rows[i].width() == width_ && rows[i].filled() > 1) ||
                          (!rows[i].is_blank() && is_value(rows[i].fields[0]));
      if (is_row && !is_note) break;
      if (is_note || (rows[i].is_blank() && i > data)) data = i + 1;
    }
    return data;
  }

  // The header or the rows may end in separators that the other lacks.
  size_t width_under(const SampleRow& header, size_t data) const {
    const auto& rows = *rows_;
    size_t usual = usual_width(rows, data);
    if (usual == 1 && (header.used_width() > 1 || data == rows.size())) usual = header.width();
    int balance = 0;
    for (size_t i = data; i < rows.size(); ++i) {
      if (rows[i].width() == usual) balance += rows[i].used_width() <= header.width() ? 1 : -1;
    }
    return usual >= header.used_width() && balance > 0 ? usual : header.width();
  }

  bool gives_units(const SampleRow& row, size_t index) const {
    if (width_ < 2 || row.width() != width_ || index + 2 >= rows_->size() || has_value(row)) {
      return false;
    }
    for (size_t i = 0; i < width_; ++i) {
      const auto field = trim(row.fields[i]);
      const bool is_unit =
          typed_[i] ? std::ranges::none_of(field, is_digit) &&
                          !is_one_of(field, {"n/a", "NA", "NaN", "null", "none", "-", "?"})
                    : field.empty() || field.starts_with('(') || field.starts_with('[');
      if (!is_unit) return false;
    }
    return count_words_over_values(row) > 0;
  }

  std::string path_;
  const SampleRows* rows_;
  size_t first_;
  const Declared* declared_;
  const std::vector<const catalog::Column*>* columns_;
  size_t width_;
  size_t used_ = 0;  // Of `width_`, less the columns at the end that are always empty.
  std::vector<bool> typed_;
};

}  // namespace

NamingRow find_naming_row(const SampleRows& rows, size_t first, bool must_be_first,
                          const std::vector<std::string>& keys) {
  const std::set<std::string_view> known(keys.begin(), keys.end());
  NamingRow best;
  bool has_passed_data = false;
  const size_t end = std::min(rows.size(), first + (must_be_first ? 1 : most_titles));
  for (size_t i = first; i < end && !keys.empty(); ++i) {
    const auto& row = rows[i];
    std::set<std::string> found;
    for (const auto& field : row.fields) {
      if (auto key = key_of(field); !key.empty() && known.contains(key)) {
        found.insert(std::move(key));
      }
    }
    // One value that happens to be a column's name does not make a header.
    const bool is_sure =
        found.size() >= 2 && found.size() * 2 >= std::min(row.filled(), keys.size());
    if (found.size() > best.matches && (is_sure || (!has_value(row) && !has_passed_data))) {
      best = {i, found.size()};
    }
    has_passed_data |= row.filled() >= rows.back().filled() && !row.is_blank() && !is_comment(row);
  }
  return best;
}

void find_header(const std::string& path, const SampleRows& rows, size_t first, NamingRow naming,
                 const Declared& declared, const std::vector<const catalog::Column*>& columns,
                 Layout& layout) {
  auto with_nulls = rows;
  for (auto& row : with_nulls) {
    for (const auto& text : declared.null_texts) {
      std::ranges::replace(row.fields, text, std::string());
    }
  }
  HeaderSearch(path, with_nulls, first, declared, columns).run(naming, layout);
  if (layout.header) {
    layout.header = *std::ranges::find(rows, layout.header->line, &SampleRow::line);
  }
}

}  // namespace convoy::survey
