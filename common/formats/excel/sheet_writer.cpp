#include "common/formats/excel/sheet_writer.h"

#include <fmt/core.h>
#include <xlsxwriter.h>

#include <charconv>
#include <cmath>

#include "common/batch/typed_text.h"
#include "common/formats/excel/workbook.h"
#include "common/take.h"

namespace convoy::excel {
namespace {

using typed::Tag;

constexpr size_t most_digits = 15;
constexpr size_t most_characters = 32'767;
// Excel's counts of 1970-01-01, of the first day that it has right, and of the day after its last.
constexpr int64_t day_of_1970 = 25'569;
constexpr int64_t first_day = 61;
constexpr int64_t end_day = 2'958'466;

// Nothing if Excel would round it.
std::optional<double> exact_number(std::string_view text) {
  double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc() ||
      (!std::isnormal(number) && number != 0) || std::abs(number) >= 1e308) {
    return std::nullopt;
  }
  std::string digits;
  std::ranges::copy_if(text.substr(0, text.find_first_of("eE")), std::back_inserter(digits),
                       is_digit);
  const bool fits =
      number == 0 || digits.find_last_not_of('0') - digits.find_first_not_of('0') < most_digits;
  return fits ? std::optional(number) : std::nullopt;
}

// The library escapes control characters, but not text that already looks like an escape. It also
// takes text that starts with <r> for XML of its own.
std::string escaped(std::string_view text) {
  std::string safe = take(text, "<r>") ? "_x003C_r>" : "";
  for (; !text.empty(); text.remove_prefix(1)) {
    // The escape of a control character would supply the last _ of one.
    text[0] == '_' && starts_with_escape(std::string(text.substr(0, 6)) + '_') ? safe += "_x005F_"
                                                                               : safe += text[0];
  }
  // XML cannot hold these two.
  return replace_all(replace_all(safe, "\uFFFE", "_xFFFE_"), "\uFFFF", "_xFFFF_");
}

class SheetWriter final : public FileEncoder {
 public:
  SheetWriter(const WriterPlan& plan, const Output& output)
      : plan_(&plan), path_(output.path), folder_(plan.staging) {
    if (plan.fields.size() > LXW_COL_MAX) throw failure("a sheet has at most 16,384 columns");
    lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = folder_.data()};
    book_.reset(workbook_new_opt(output.staged_path.c_str(), &options));
    sheet_ = book_ ? workbook_add_worksheet(book_.get(), nullptr) : nullptr;
    if (sheet_ == nullptr) throw file_failure(path_, "write");
    date_ = format_of("yyyy-mm-dd");
    time_ = format_of("hh:mm:ss");
    timestamp_ = format_of("yyyy-mm-dd hh:mm:ss");
    for (size_t i = 0; i < plan.fields.size(); ++i) {
      column_ = static_cast<lxw_col_t>(i);
      // A date that does not fit its column shows as ####.
      if (is_temporal(plan.fields[column_].type.kind)) {
        worksheet_set_column(sheet_, column_, column_, 20, nullptr);
      }
      if (plan.has_header) put_text(plan.fields[column_].name);
    }
    row_ = plan.has_header ? 1 : 0;
  }

  void write(std::string_view rows) override {
    for (; !rows.empty(); ++row_) {
      if (row_ == LXW_ROW_MAX) {
        throw failure("there are too many rows, since a sheet has at most 1,048,576",
                      "export fewer rows, or write CSV or Parquet");
      }
      auto values = typed::values_of(typed::take_row(rows));
      for (column_ = 0; !values.empty(); ++column_) put(typed::take(values));
    }
  }

  void finish() override { check(workbook_close(book_.release())); }

 private:
  Failure failure(const std::string& problem, std::string hint = {}) const {
    return Failure(printable(path_) + ": " + problem, std::move(hint));
  }
  void check(lxw_error error) const {
    if (error != LXW_NO_ERROR) throw failure(fmt::format("cannot write: {}", lxw_strerror(error)));
  }

  lxw_format* format_of(const char* code) const {
    auto* const format = workbook_add_format(book_.get());
    if (format == nullptr) throw std::bad_alloc();
    format_set_num_format(format, code);
    return format;
  }

  void put_text(std::string_view text) {
    const auto safe = escaped(text);
    if (count_characters(safe) > most_characters) {
      throw failure(fmt::format("row {}, column {}: a cell holds at most 32,767 characters",
                                row_ + 1, plan_->fields[column_].name),
                    "leave the column out, or write CSV or Parquet");
    }
    check(worksheet_write_string(sheet_, row_, column_, safe.c_str(), nullptr));
  }

  // False if a cell cannot hold it.
  bool put_time(int64_t days, typed::Moment since, lxw_format* format) {
    const double count = static_cast<double>(days) +
                         static_cast<double>(since.microseconds) / typed::microseconds_a_day;
    if (since.microseconds % 1000 != 0 ||
        (format != time_ && (count < first_day || count >= end_day))) {
      return false;
    }
    check(worksheet_write_number(sheet_, row_, column_, count, format));
    return true;
  }

  void put(typed::Value value) {
    const auto tag = value.tag;
    if (tag == Tag::Null) return;
    if (tag == Tag::Bool) {
      return check(worksheet_write_boolean(sheet_, row_, column_, value.data[0], nullptr));
    }
    if ((tag == Tag::Date && put_time(day_of_1970 + value.as<int32_t>(), {}, date_)) ||
        (tag == Tag::Time && put_time(0, value.as<typed::Moment>(), time_)) ||
        (tag == Tag::Timestamp && put_time(day_of_1970, value.as<typed::Moment>(), timestamp_))) {
      return;
    }
    text_.truncate(0);
    typed::append_text(value, text_);
    const bool is_number = (tag >= Tag::Integer && tag <= Tag::Decimal) || tag == Tag::Number;
    const auto number = is_number ? exact_number(text_.view()) : std::nullopt;
    number ? check(worksheet_write_number(sheet_, row_, column_, *number, nullptr))
           : put_text(text_.view());
  }

  const WriterPlan* plan_;
  std::string path_;
  std::string folder_;
  std::unique_ptr<lxw_workbook, void (*)(lxw_workbook*)> book_{nullptr, lxw_workbook_free};
  lxw_worksheet* sheet_ = nullptr;
  lxw_format* date_ = nullptr;
  lxw_format* time_ = nullptr;
  lxw_format* timestamp_ = nullptr;
  lxw_row_t row_ = 0;
  lxw_col_t column_ = 0;
  Buffer text_;
};

}  // namespace

std::unique_ptr<FileEncoder> write_sheet(const WriterPlan& plan, const Output& output) {
  return std::make_unique<SheetWriter>(plan, output);
}

}  // namespace convoy::excel
