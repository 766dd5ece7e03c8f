#include "common/formats/excel/workbook.h"

#include <filesystem>
#include <map>

#include "common/charset.h"
#include "common/hex.h"

namespace convoy::excel {
namespace {

constexpr size_t strings_in_memory_bytes = size_t{16} << 20;
constexpr size_t most_strings = 16'000'000;
// Of sheets, and of styles. Excel itself allows 65,490 styles.
constexpr size_t most_entries = 250'000;
constexpr size_t escape_bytes = 7;

Shown shown_by_number(int64_t format) {
  if (format == 46) return Shown::Duration;
  if ((format >= 18 && format <= 21) || format == 32 || format == 33 || format == 45 ||
      format == 47) {
    return Shown::Time;
  }
  // From 27 on they are the dates of East Asia and Thailand.
  return (format >= 14 && format <= 22) || (format >= 27 && format <= 36) ||
                 (format >= 50 && format <= 58) || (format >= 71 && format <= 81)
             ? Shown::Date
             : Shown::Number;
}

// As in dd/mm/yyyy or [h]:mm. Letters in quotes, in other brackets or after \, _ or * are only
// text.
Shown shown_by_code(std::string_view given) {
  const auto code = replace_all(lower(given), "general", "");
  std::string letters;
  for (size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    if (code[i] == '"' || code[i] == '[') {
      const size_t end = std::min(code.find(code[i] == '"' ? '"' : ']', i + 1), code.size());
      if (code[i] == '[' && end > i + 1 && code.find_first_not_of("hms", i + 1) == end) {
        return Shown::Duration;
      }
      i = end;
    } else if (code[i] == '\\' || code[i] == '_' || code[i] == '*') {
      ++i;
    } else {
      letters += code[i];
    }
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  if (has("dy")) return Shown::Date;
  return has("hs") ? Shown::Time : has("m") ? Shown::Date : Shown::Number;
}

std::vector<Shown> read_styles(InputFile& file, const std::string& name) {
  XmlPart part(file, name);
  std::map<int64_t, Shown> own_formats;
  std::vector<Shown> styles;
  std::string list;
  part.on_start = [&](const XmlPart::Element& element) {
    if (styles.size() + own_formats.size() > most_entries) {
      throw part.damage("it has too many styles");
    }
    const int64_t format = parse_integer(element["numFmtId"]).value_or(0);
    if (element.name == "numFmts" || element.name == "cellXfs") list = element.name;
    if (element.name == "numFmt" && list == "numFmts") {
      own_formats[format] = shown_by_code(element["formatCode"]);
    }
    if (element.name == "xf" && list == "cellXfs") {
      styles.push_back(own_formats.contains(format) ? own_formats.at(format)
                                                    : shown_by_number(format));
    }
  };
  part.on_end = [&](std::string_view element) {
    if (element == list) list.clear();
  };
  part.read_all();
  return styles;
}

}  // namespace

Workbook::Workbook(InputFile& file) {
  std::map<std::string, std::string, std::less<>> sheet_parts;
  std::string styles_part;
  XmlPart links(file, "xl/_rels/workbook.xml.rels");
  links.on_start = [&](const XmlPart::Element& link) {
    if (sheet_parts.size() > most_entries) throw links.damage("it has too many sheets");
    const auto target =
        (std::filesystem::path("/xl") / link["Target"]).lexically_normal().string().substr(1);
    if (link["Type"].ends_with("/worksheet")) sheet_parts.emplace(link["Id"], target);
    if (link["Type"].ends_with("/sharedStrings")) strings_part = target;
    if (link["Type"].ends_with("/styles")) styles_part = target;
  };
  links.read_all();
  XmlPart book(file, "xl/workbook.xml");
  book.on_start = [&](const XmlPart::Element& element) {
    if (element.name == "workbookPr") {
      counts_from_1904 |= is_one_of(element["date1904"], {"1", "true"});
    }
    if (const auto found = sheet_parts.find(element["id"]);
        element.name == "sheet" && found != sheet_parts.end()) {
      sheets.push_back({without_escapes(element["name"]), sheet_parts.extract(found).mapped()});
    }
  };
  book.read_all();
  if (!styles_part.empty()) styles = read_styles(file, styles_part);
}

SharedStrings::SharedStrings(InputFile& file, const std::string& part) {
  if (part.empty()) return;
  XmlPart xml(file, part);
  RichText item;
  xml.on_start = [&](const XmlPart::Element& element) { item.start(xml, element.name); };
  xml.on_end = [&](std::string_view element) {
    item.end(xml, element);
    if (element != "si") return;
    if (starts_.size() > most_strings || item.text.size() > UINT32_MAX - starts_.back()) {
      throw xml.damage("it has more than the limit of 16 million different texts, or 4 GB");
    }
    add(without_escapes(std::exchange(item.text, {})));
  };
  xml.read_all();
  if (rest_) rest_->write(block_.view());
}

void SharedStrings::add(std::string_view text) {
  starts_.push_back(starts_.back() + static_cast<uint32_t>(text.size()));
  if (starts_.back() <= strings_in_memory_bytes) return first_.append(text);
  if (!rest_) rest_ = temporary_file();
  block_.append(text);
  if (block_.size() < strings_in_memory_bytes / 16) return;
  rest_->write(block_.view());
  block_.truncate(0);
}

std::optional<std::string_view> SharedStrings::at(uint64_t number) {
  if (number >= starts_.size() - 1) return std::nullopt;
  const size_t start = starts_[number];
  const size_t size = starts_[number + 1] - start;
  if (!rest_ || start < first_.size()) return first_.view().substr(start, size);
  block_.truncate(0);
  block_.grow(rest_->read_at(block_.room(size), size, start - first_.size()));
  return block_.view();
}

void RichText::start(XmlPart& part, std::string_view element) {
  if (element == "rPh") is_phonetic_ = true;
  if (element == "t" && !is_phonetic_) part.text = &text;
}

void RichText::end(XmlPart& part, std::string_view element) {
  if (element == "rPh") is_phonetic_ = false;
  part.text = nullptr;
}

bool starts_with_escape(std::string_view text) {
  return text.size() >= escape_bytes && text.starts_with("_x") && text[escape_bytes - 1] == '_' &&
         std::ranges::all_of(text.substr(2, 4), [](char c) { return hex_value(c) >= 0; });
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    const auto start = text;
    std::string units;
    for (; starts_with_escape(text); text.remove_prefix(escape_bytes)) {
      units += from_hex(text.substr(2, 4));
    }
    if (units.empty()) text.remove_prefix(1);
    // Half of a pair is no character, and stays as it is written.
    const auto decoded = Charset("UTF-16BE").decode(units);
    const bool is_whole = !units.empty() && is_storable(replace_all(decoded, {"\0", 1}, ""));
    plain += is_whole ? decoded : start.substr(0, start.size() - text.size());
  }
  return plain += text;
}

}  // namespace convoy::excel
