#include "common/formats/excel/sheet_reader.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <deque>

#include "common/batch/typed_text.h"
#include "common/formats/excel/workbook.h"
#include "common/short_list.h"

namespace convoy::excel {
namespace {

using typed::Tag;

constexpr int64_t most_rows = 1'048'576;
constexpr size_t most_columns = 16'384;
constexpr size_t most_row_bytes = size_t{64} << 20;
// The rows at the top, up to these limits, decide how many fields a record has.
constexpr size_t top_rows = 1000;
constexpr size_t top_bytes = size_t{4} << 20;
constexpr int64_t milliseconds_a_day = typed::microseconds_a_day / 1000;

template <class Data>
std::string text_of(Tag tag, Data data) {
  Buffer text;
  typed::append_text({tag, {reinterpret_cast<const char*>(&data), sizeof data}}, text);
  return std::string(text.view());
}

// Excel counts days, to the millisecond. Empty if the number is no day of the calendar.
std::string time_text(double days, Shown shown, bool counts_from_1904) {
  if (std::abs(days) > 2'958'466) return "";
  const int64_t count = std::llround(days * milliseconds_a_day);
  const int64_t day = count / milliseconds_a_day;
  // A sum of times may come to some days, which are not those of January 1900.
  const bool is_time = shown == Shown::Time ? day < 366 : day == 0 && !counts_from_1904;
  if (shown == Shown::Duration || (is_time && count >= 0)) {
    return text_of(Tag::Time, typed::Moment{count * 1000, 0});
  }
  // Its day 60 is 29 February 1900, which there never was.
  if (count < 0 || (day == 60 && !counts_from_1904)) return "";
  const int64_t day_of_1970 = counts_from_1904 ? 24'107 : day < 60 ? 25'568 : 25'569;
  if (count % milliseconds_a_day == 0) {
    return text_of(Tag::Date, static_cast<int32_t>(day - day_of_1970));
  }
  return text_of(Tag::Timestamp,
                 typed::Moment{(count - day_of_1970 * milliseconds_a_day) * 1000, 0});
}

// With no exponent, and no more digits than it takes to tell it from its neighbours.
std::string number_text(double number) {
  std::array<char, 400> room{};
  const auto text_in = [&](std::chars_format form) {
    return std::string(room.data(), std::to_chars(room.begin(), room.end(), number, form).ptr);
  };
  auto text = text_in(std::chars_format::fixed);
  if (std::abs(number) < 1e16) return text;
  // The fixed form of 1e23 is the double's exact value, 99999999999999991611392.
  const auto shortest = text_in(std::chars_format::scientific);
  const size_t mark = shortest.find('e');
  text = replace_all(shortest.substr(0, mark), ".", "");
  text.resize(std::stoul(shortest.substr(mark + 1)) + (number < 0 ? 2 : 1), '0');
  return text;
}

// Of a reference such as AB12, from 0. Nothing if it has no letters.
std::optional<size_t> column_of(std::string_view reference) {
  size_t number = 0;
  for (; !reference.empty() && is_letter(reference[0]) && number <= most_columns;
       reference.remove_prefix(1)) {
    number = number * 26 + (to_lower(reference[0]) - 'a' + 1);
  }
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

class SheetStream final : public ByteStream {
 public:
  SheetStream(InputFile& file, Workbook book, const std::string& part)
      : file_(&file), book_(std::move(book)), strings_(file, book_.strings_part), xml_(file, part) {
    xml_.on_start = [this](const XmlPart::Element& element) { start(element); };
    xml_.on_end = [this](std::string_view element) { end(element); };
    size_t bytes = 0;
    for (size_t i = 0; i < top_rows && bytes < top_bytes && has_row(i); ++i) {
      width_ = std::max(width_, rows_[i].fields);
      bytes += rows_[i].text.size();
    }
  }

  bool read(Buffer& out, size_t wanted) override {
    const size_t start = out.size();
    for (; out.size() - start < wanted && has_row(0); out.append('\n')) {
      if (++lines_ < rows_.front().number) continue;
      out.append(rows_.front().text);
      for (size_t i = rows_.front().fields; i < width_; ++i) out.append(',');
      waiting_bytes_ -= rows_.front().text.size();
      rows_.pop_front();
    }
    return out.size() > start;
  }

 private:
  // One that has some value.
  struct Row {
    int64_t number = 0;
    std::string text;
    size_t fields = 0;
  };
  struct Cell {
    std::string reference;
    std::string type;
    Shown shown = Shown::Number;
    bool has_formula = false;
    bool has_value = false;
    std::string value;
  };

  bool has_row(size_t index) {
    while (rows_.size() <= index && xml_.read_block()) {
    }
    return index < rows_.size();
  }

  void start(const XmlPart::Element& element) {
    if (element.name == "c") {
      const size_t column = column_of(element["r"]).value_or(next_column_);
      if (column < next_column_ || column >= most_columns) {
        throw xml_.damage("its cells are out of order");
      }
      next_column_ = column + 1;
      const auto style = static_cast<size_t>(parse_integer(element["s"]).value_or(0));
      cell_ = {std::string(element["r"]), std::string(element["t"]),
               style < book_.styles.size() ? book_.styles[style] : Shown::Number};
      is_in_cell_ = true;
    } else if (element.name == "row") {
      const int64_t number = parse_integer(element["r"]).value_or(row_.number + 1);
      if (number <= row_.number || number > most_rows) {
        throw xml_.damage("its rows are out of order, or too many");
      }
      row_ = {number};
      next_column_ = 0;
    } else if (is_in_cell_) {
      if (element.name == "v") xml_.text = &cell_.value;
      cell_.has_value |= element.name == "v" || element.name == "is";
      cell_.has_formula |= element.name == "f";
      inline_text_.start(xml_, element.name);
    }
  }

  void end(std::string_view element) {
    inline_text_.end(xml_, element);
    if (element == "c") {
      is_in_cell_ = false;
      add_field(field_text());
    } else if (element == "row" && row_.fields > 0) {
      rows_.push_back(std::exchange(row_, {row_.number}));
      // A few bytes of XML may name the longest of texts.
      waiting_bytes_ += rows_.back().text.size();
      if (waiting_bytes_ > top_bytes) xml_.pause();
    }
  }

  void add_field(const std::string& text) {
    if (text.empty()) return;
    row_.text.append(next_column_ - std::max<size_t>(row_.fields, 1), ',').append(text);
    row_.fields = next_column_;
    if (row_.text.size() > most_row_bytes) {
      throw xml_.damage("a row has more than the limit of 64 MB");
    }
  }

  static std::string quoted(std::string_view text) {
    return text.empty() ? "" : '"' + replace_all(text, "\"", "\"\"") + '"';
  }

  std::string field_text() {
    const auto& [reference, type, shown, has_formula, has_value, value] = cell_;
    const auto own_text = std::exchange(inline_text_.text, {});
    const bool is_text = type == "inlineStr" || type == "str";
    const auto text = trim(value);
    if (has_formula && (is_text ? !has_value : text.empty())) {
      throw DamagedInput(
          file_->name(),
          fmt::format("cell {} has a formula, but no stored value", printable(reference)),
          "open the workbook in a spreadsheet and save it, which computes the values");
    }
    if (is_text) return quoted(without_escapes(own_text.empty() ? value : own_text));
    if (text.empty()) return "";
    if (type == "b") return is_one_of(text, {"0", "false"}) ? "false" : "true";
    if (type == "e" || type == "d") return quoted(text);
    if (type == "s") {
      const auto shared = strings_.at(parse_integer(text).value_or(-1));
      if (!shared) throw xml_.damage("cell " + reference + " names a text that is not there");
      return quoted(*shared);
    }
    double number = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
    if (stop != text.end() || error != std::errc() || !std::isfinite(number)) {
      throw xml_.damage("cell " + reference + " is no number");
    }
    if (shown != Shown::Number) {
      if (auto time = time_text(number, shown, book_.counts_from_1904); !time.empty()) return time;
    }
    // Other programs than Excel may store more digits than a double has.
    const auto whole = parse_integer(text);
    return whole ? std::to_string(*whole) : number_text(number);
  }

  InputFile* file_;
  Workbook book_;
  SharedStrings strings_;
  XmlPart xml_;
  std::deque<Row> rows_;
  Row row_;
  Cell cell_;
  RichText inline_text_;
  bool is_in_cell_ = false;
  size_t next_column_ = 0;
  size_t width_ = 0;
  size_t waiting_bytes_ = 0;
  int64_t lines_ = 0;
};

bool has_data(InputFile& file, const Workbook::Sheet& sheet) {
  XmlPart xml(file, sheet.part);
  bool has_value = false;
  xml.on_start = [&](const XmlPart::Element& element) {
    has_value |= element.name == "v" || element.name == "is";
  };
  while (!has_value && xml.read_block()) {
  }
  return has_value;
}

std::string choose_part(InputFile& file, std::vector<Workbook::Sheet> sheets,
                        const std::string& wanted) {
  if (sheets.empty()) throw DamagedInput(file.name(), "the workbook has no sheet");
  const auto first = sheets[0].part;
  if (wanted.empty()) {
    std::erase_if(sheets, [&](const auto& sheet) { return !has_data(file, sheet); });
  }
  if (wanted.empty() && sheets.size() <= 1) return sheets.empty() ? first : sheets[0].part;
  std::vector<std::string> names;
  for (const auto& [name, part] : sheets) {
    if (same_word(name, wanted)) return part;
    names.push_back(name);
  }
  if (!wanted.empty()) {
    throw usage_failure(
        fmt::format("{}: the workbook has no sheet {}", printable(file.name()), show_value(wanted)),
        "it has " + short_list(names, printable));
  }
  throw OptionNeeded(fmt::format("{}: {} sheets have data", printable(file.name()), names.size()),
                     "the attribute Sheet names one of " + short_list(names, printable), "sheet",
                     names);
}

}  // namespace

std::unique_ptr<ByteStream> read_sheet(InputFile& file, const ReaderPlan& plan,
                                       const FilePart& /*whole*/) {
  Workbook book(file);
  for (const auto& [field, notation] : plan.tidying.spellings) {
    if (!book.counts_from_1904 || notation.spelling != Spelling::Serial) continue;
    throw Failure(
        fmt::format("{}: the workbook counts its days from 1904, and serial dates count from 1900",
                    printable(file.name())),
        fmt::format("give the cells of {} the format of a date", field));
  }
  const auto part = choose_part(file, book.sheets, option_of(plan.file, "Sheet"));
  return std::make_unique<SheetStream>(file, std::move(book), part);
}

}  // namespace convoy::excel
