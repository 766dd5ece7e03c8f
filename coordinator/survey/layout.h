#pragma once

// How a file is laid out, as far as its start shows.

#include <map>
#include <optional>

#include "coordinator/catalog/catalog.h"
#include "coordinator/survey/sample.h"

namespace convoy::survey {

// Stands for the delimiter of a file with one column.
constexpr std::string_view no_delimiter = "\x1F";

// What the user has said, which is not looked into.
struct Declared {
  std::string charset;  // iconv's name; empty for UTF-8.
  std::optional<RecordFormat> format;
  std::optional<std::string> delimiter;
  std::optional<std::string> quote;  // Empty for none.
  std::optional<std::string> escape;
  std::optional<bool> has_header;
  std::optional<uint64_t> skipped_rows;  // Before the header, or the data.
  std::optional<bool> trims;
  std::vector<std::string> names;  // Of the fields, in place of the header's.
  std::vector<std::string> null_texts;
  bool has_no_null_text = false;
  bool keeps_all_rows = false;
  uint64_t max_record_bytes = ReaderPlan().max_record_bytes;
  Supply supply;
  // By a pipe's name, the path of the copy that is read in its place.
  std::map<std::string, std::string> pipe_copies;

  const std::string& path_to_open(const std::string& name) const {
    const auto copy = pipe_copies.find(name);
    return copy == pipe_copies.end() ? name : copy->second;
  }
};

struct Layout {
  ReaderPlan reader;          // Without fields.
  size_t width = 0;           // 0 for JSON Lines, and for a file with no rows.
  uint64_t skipped_rows = 0;  // With the header.
  std::optional<SampleRow> header;
  bool is_header_unsure = false;  // The values do not tell a header from data.
  SampleRows titles;              // The other rows that are skipped, unless they are blank.

  // Whether one reader can read both files.
  bool is_like(const Layout& other) const;
};

// `columns` are those of the table, if it exists. Throws Failure, which may be an OpenQuestion.
Layout find_layout(const std::string& path, const Declared& declared,
                   const std::vector<const catalog::Column*>& columns);

// Says in the command's terms what a reader has said in those of a script.
Failure with_options(const Failure& failure);

}  // namespace convoy::survey
