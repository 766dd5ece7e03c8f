#include "coordinator/sniff/header.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/delimited/header.h"
#include "common/formats/names.h"
#include "coordinator/sniff/alignment.h"
#include "coordinator/sniff/header_words.h"
#include "coordinator/sniff/labels.h"
#include "coordinator/sniff/question.h"
#include "coordinator/sniff/top_rows.h"

namespace convoy::sniff {
namespace {

class HeaderSearch {
 public:
  HeaderSearch(const std::string& path, const SampleRows& sample, const TopRows& rows,
               NamingRow naming, const Declared& declared, const Expected& expected)
      : path_(printable(path)),
        sample_(&sample),
        rows_(&rows),
        naming_(naming),
        declared_(&declared),
        columns_(&expected.columns) {}

  std::optional<size_t> find() {
    if (rows_->top() >= sample_->size() || declared_->header_rows == 0U) return std::nullopt;
    if (declared_->header_rows) return rows_->top();
    if (naming_.matches > 0) {
      check_titles(naming_.index);
      check_single_match();
      check_second_row(naming_.index);
      return naming_.index;
    }
    const auto header = find_unnamed();
    if (header) {
      check_second_row(*header);
      check_fuller_header(*header);
    }
    return header;
  }

  bool is_unsure() const { return is_unsure_; }

 private:
  OpenQuestions doubt(const SampleRow& row, std::string_view problem,
                      std::vector<Answer> answers) const {
    return {fmt::format("{}:{}: {} {}", path_, row.line, show_value(row.text), problem),
            std::move(answers)};
  }

  OpenQuestions doubt_titles(size_t header) const {
    std::vector<Answer> answers{
        {"--skip", std::to_string(header), "they are titles, and are not loaded"}};
    if (header == rows_->top() + 1 && !has_value((*rows_)[rows_->top()])) {
      answers.push_back({"--header", "yes", "the first row is the header, and this one is data"});
      answers.push_back({"--header", "2", "both rows are the header"});
    } else {
      answers.push_back({"--skip", "0", "the file starts with its header or its data"});
    }
    if ((*rows_)[rows_->top()].width() == 1 && rows_->width() > 1) {
      const bool is_prose = (*rows_)[header].text.find(", ") != std::string::npos;
      answers.insert(is_prose ? answers.begin() : answers.end(),
                     {"--delimiter", "none", "the file has a single column"});
    }
    return doubt((*rows_)[header], "may be the header, but the rows before it may not be titles",
                 std::move(answers));
  }

  // Among words, one may be a column's name by chance.
  void check_single_match() const {
    const auto& row = (*rows_)[naming_.index];
    if (naming_.matches == 1 && row.filled() > 1 && rows_->used() == columns_->size() &&
        rows_->judge().count_misfits(naming_.index) == 0) {
      throw doubt(row, "names only one column of the table",
                  {{"--header", "yes", "it is the header"}, {"--header", "no", "it is data"}});
    }
  }

  void check_titles(size_t header) const {
    if (!rows_->has_only_titles_above(header, naming_.matches > 0)) throw doubt_titles(header);
  }

  bool names_own_column(const SampleRow& row) const {
    for (size_t i = 0; i < std::min(row.width(), columns_->size()); ++i) {
      if (row.cell(i) == Cell::Word && key_of(row.fields[i]) == key_of((*columns_)[i].name)) {
        return true;
      }
    }
    return false;
  }

  // With no name of the table to go by.
  std::optional<size_t> find_unnamed() {
    const size_t candidate = rows_->find_candidate();
    const auto& row = (*rows_)[candidate];
    // One that is a name short is judged together with the fields that it may name.
    const bool is_short =
        row.width() < rows_->used() && row.width() > 1 && row.count(Cell::Word) == row.filled();
    const auto role = is_short && rows_->judge().role_of(candidate) == Role::Unsure &&
                              rows_->judge().count_typed(candidate) > 0
                          ? Role::Header
                          : rows_->judge().role_of(candidate);
    // A dump seldom has a header, so words alone do not make one.
    if (declared_->format == Format::Text && !rows_->has_misfits(candidate)) return std::nullopt;
    const bool goes_by_position = !columns_->empty() && declared_->names.empty();
    if (goes_by_position && has_value(row)) {
      if (find_labels(*sample_, candidate) == Labels::None && !names_own_column(row) &&
          role != Role::Header) {
        return std::nullopt;
      }
      // As a header, it might fill only the columns that it names.
      throw doubt(row, "may be a header or data",
                  {{"--skip", std::to_string(candidate + 1),
                    "it is skipped, and the fields fill the columns in order"},
                   {"--header", "no", "it is data"}});
    }
    if (role == Role::Header && !goes_by_position) {
      check_titles(candidate);
      check_evidence(candidate);
      return candidate;
    }
    if (role == Role::Data || (role == Role::Unsure && !columns_->empty())) {
      is_unsure_ = role == Role::Unsure;
      check_other_headers(candidate);
      return std::nullopt;
    }
    std::vector<Answer> answers{
        {"--header", "yes",
         goes_by_position ? "it is skipped, and the fields fill the columns in order"
                          : "it is the header"},
        {"--header", "no", "it is data"}};
    // The answers speak of the first row, so the titles must be settled before them.
    if (candidate > rows_->top()) throw doubt_titles(candidate);
    throw doubt(row,
                goes_by_position ? "looks like a header, but names no column of the table"
                                 : "may be a header or data",
                std::move(answers));
  }

  // One odd word is too little to skip both its row and a sparse one just above it.
  void check_evidence(size_t header) const {
    const auto& rows = *rows_;
    if (header > rows_->top() && rows[header - 1].width() == rows_->width() && rows_->width() > 1 &&
        !rows[header - 1].is_blank() && !rows[header - 1].is_comment() &&
        !has_value(rows[header]) && rows_->judge().count_misfits(header) < 2 &&
        std::ranges::none_of(rows[header].fields, has_header_word)) {
      throw doubt_titles(header);
    }
  }

  // The data may have a header after all: one with too few names just above it, or one below the
  // details of an export, which have as many fields as its table.
  void check_other_headers(size_t data) const {
    const auto& rows = *rows_;
    if (declared_->skipped_rows || !columns_->empty()) return;
    if (data == rows_->top() + 1 && rows_->first_row_of_data() < data &&
        !has_value(rows[rows_->top()]) && rows[rows_->top()].width() < rows_->used()) {
      std::vector<Answer> answers{{"--skip", std::to_string(data), "it is a title"},
                                  {"--header", "yes", "it is the header"},
                                  {"--header", "no", "it is a damaged record"}};
      if (rows[rows_->top()].width() > 1) std::swap(answers[0], answers[1]);
      throw doubt(rows[rows_->top()], "has fewer fields than the rows below it",
                  std::move(answers));
    }
    for (size_t i = data + 1; i < rows_->end(); ++i) {
      if (rows[i - 1].is_blank() && rows_->is_full(rows[i]) && !has_value(rows[i]) &&
          rows_->judge().count_misfits(i) > rows[i].count(Cell::Missing)) {
        throw doubt_titles(i);
      }
    }
  }

  // The details above a table may be padded to its width, and so pass for a header with gaps.
  void check_fuller_header(size_t header) const {
    const auto& rows = *rows_;
    for (size_t i = header + 2; !declared_->skipped_rows && i < rows.end(); ++i) {
      if (rows[i].filled() > rows[header].filled() && !has_value(rows[i]) &&
          rows.judge().count_misfits(i) > 1) {
        throw doubt_titles(i);
      }
    }
  }

  // As data, a second row of the header would turn a new table's numbers into text. A table that
  // has numbers or dates rejects it by itself.
  void check_second_row(size_t header) const {
    const auto& rows = *rows_;
    const size_t count = std::ranges::any_of(*columns_, &Expected::Column::holds_values)
                             ? 1
                             : rows.count_header_rows(header);
    if (count == 1) return;
    if (header > rows_->top()) throw doubt_titles(header);
    throw doubt(
        rows[header + 1], "may be a second row of the header",
        {{"--header", std::to_string(count), fmt::format("the header has {} rows", count)},
         {"--header", "yes", "it is data"},
         {"--skip", std::to_string(header + 1), "it is the header, and the first row is a title"}});
  }

  std::string path_;
  const SampleRows* sample_;
  const TopRows* rows_;
  NamingRow naming_;
  const Declared* declared_;
  const std::vector<Expected::Column>* columns_;
  bool is_unsure_ = false;
};

}  // namespace

void find_header(const std::string& path, const Trial& trial, size_t first,
                 const Declared& declared, const Expected& expected, Layout& layout) {
  auto rows = trial.rows;
  for (auto& row : rows) {
    for (const auto& text : declared.null_texts) {
      std::ranges::replace(row.fields, text, std::string("NULL"));
    }
    if (starts_with_comment_mark(row.fields, trial.dialect)) row.fields.erase(row.fields.begin());
    row.cells.clear();
  }
  const bool may_go_by_position = trial.naming.matches == 0 && declared.names.empty();
  const TopRows top(rows, first, declared,
                    may_go_by_position ? expected.columns : std::vector<Expected::Column>());
  HeaderSearch search(path, rows, top, trial.naming, declared, expected);
  const auto header = search.find();
  const size_t data = header ? *header + declared.header_rows.value_or(1) : top.first_row_of_data();
  if (header && data > rows.size()) {
    throw usage_failure(
        fmt::format("{}: the file has fewer rows than --header says", printable(path)));
  }
  layout.is_header_unsure = search.is_unsure();
  layout.skipped_rows = data;
  layout.width = top.width();
  for (size_t column = 0; column < top.width(); ++column) {
    layout.hold_values.push_back(top.judge().is_typed(column, header.value_or(top.top())));
  }
  layout.may_have_comments = !declared.keeps_all_rows &&
                             (top.judge().is_typed(0, top.top()) ||
                              (top.top() < rows.size() && rows[top.top()].text.starts_with("# ")));
  for (size_t i = 0; i < std::min(data, rows.size()); ++i) {
    if (header && i >= *header) {
      layout.header.push_back(trial.rows[i]);
      if (i == *header ? rows[i].count(Cell::Word) > 0 : top.has_misfits(i)) {
        layout.repeatable.push_back(trial.rows[i]);
      }
    } else if (!rows[i].is_blank()) {
      layout.titles.push_back(trial.rows[i]);
    }
  }
  if (!header) return;
  auto& tidying = layout.reader.tidying;
  const bool has_underline = data < rows.size() && !declared.keeps_all_rows &&
                             is_underline(rows[data]) && rows[data].count(Cell::Word) > 0;
  if (has_underline) tidying.skipped_records.push_back(rows[data].text);
  const size_t records = data + (has_underline ? 1 : 0);
  if (!declared.keeps_all_rows && records < rows.size() && top.gives_units(records)) {
    tidying.rejected_records.push_back(rows[records].text);
  }
  rows.erase(rows.begin(), rows.begin() + records);
  align_header(path, rows, declared, expected, layout);
}

}  // namespace convoy::sniff
