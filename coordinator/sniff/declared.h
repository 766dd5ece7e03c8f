#pragma once

#include <map>
#include <optional>

#include "common/messages/layout.h"

namespace convoy::sniff {

enum class Format : uint8_t { Csv, JsonLines, Json, Text };

// What the user has said of the files, which is not looked into.
struct Declared {
  std::string charset;  // iconv's name; empty for UTF-8.
  std::optional<Format> format;
  FileFormatPlan file;  // It may have options and no name.
  std::optional<std::string> delimiter;
  std::optional<std::string> quote;  // Empty for none.
  std::optional<std::string> escape;
  std::optional<uint64_t> header_rows;
  std::optional<uint64_t> skipped_rows;  // Before the header, or the data.
  std::optional<bool> has_row_names;
  std::optional<bool> trims;
  std::vector<std::string> names;  // Of the fields, in place of the header's.
  std::vector<std::string> null_texts;
  bool has_no_null_text = false;
  bool keeps_all_rows = false;
  bool pads_rows = false;
  bool quotes_mark_text = false;
  bool drops_surplus = false;
  JsonPlan json;
  uint64_t max_record_bytes = ReaderPlan().max_record_bytes;
  StoreOptions store;
  // By a pipe's name, the path of the copy that is read in its place.
  std::map<std::string, std::string> pipe_copies;

  // By its path, the name of each file whose name has more in it, such as a password.
  std::map<std::string, std::string> full_names;

  const std::string& path_to_open(const std::string& name) const {
    const auto copy = pipe_copies.find(name);
    return copy == pipe_copies.end() ? name : copy->second;
  }
  // All that is known of a file before it is opened.
  ReaderPlan reader() const {
    return {.charset = charset, .max_record_bytes = max_record_bytes, .store = store};
  }
};

// These stand for the delimiter of a file with one column, and for that of aligned columns.
constexpr std::string_view no_delimiter = "\x1F";
constexpr std::string_view any_blanks = "blanks";

}  // namespace convoy::sniff
