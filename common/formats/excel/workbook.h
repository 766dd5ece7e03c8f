#pragma once

// What the sheets of a workbook share. Calls throw Failure.

#include <optional>

#include "common/formats/excel/xml_part.h"

namespace convoy::excel {

// What a cell's format makes of its number.
enum class Shown : uint8_t { Number, Date, Time, Duration };

struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
  };

  explicit Workbook(InputFile& file);

  std::vector<Sheet> sheets;  // Without those that are only a chart.
  std::vector<Shown> styles;
  std::string strings_part;  // Empty if there is none.
  bool counts_from_1904 = false;
};

// The texts that cells name by number. All but the first few megabytes are kept in a file.
class SharedStrings {
 public:
  SharedStrings(InputFile& file, const std::string& part);

  // It lives until the next call. Nothing if there is no such text.
  std::optional<std::string_view> at(uint64_t number);

 private:
  void add(std::string_view text);

  std::vector<uint32_t> starts_{0};  // And the end of the last.
  Buffer first_;
  std::optional<File> rest_;
  Buffer block_;
};

// Collects the text of an <si> or an <is>, which may come in runs, less the hints on how to say it.
class RichText {
 public:
  void start(XmlPart& part, std::string_view element);
  void end(XmlPart& part, std::string_view element);

  std::string text;

 private:
  bool is_phonetic_ = false;
};

// Whether the text starts with an escape such as _x000D_, which stands for a UTF-16 unit.
bool starts_with_escape(std::string_view text);
std::string without_escapes(std::string_view text);

}  // namespace convoy::excel
