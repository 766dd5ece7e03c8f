#pragma once

#include "common/formats/record_reader.h"
#include "common/text.h"

namespace convoy {

// `reader`, less the records and with the spellings of the plan's Tidying. The plan must outlive
// it.
std::unique_ptr<RecordReader> tidied(std::unique_ptr<RecordReader> reader, const ReaderPlan& plan);

// Whether a delimited record has nothing but delimiters and blanks.
inline bool is_blank_row(const RecordReader::Record& record, const Dialect& dialect) {
  const std::string_view delimiter = dialect.delimiter;
  // Nearly every record fails at its first byte, which is not worth a call to search.
  for (const char c : record.text) {
    if (!is_blank(c) &&
        (delimiter.size() == 1 ? c != delimiter[0] : delimiter.find(c) == std::string_view::npos)) {
      return false;
    }
  }
  return true;
}
// Whether this value of a delimited record was in double quotes.
bool is_quoted(std::string_view value, const RecordReader::Record& record);
inline bool is_comment(const RecordReader::Record& record) { return record.text.starts_with("# "); }

// The first value that is not blank.
std::string_view label_of(std::span<const Value> fields);

}  // namespace convoy
