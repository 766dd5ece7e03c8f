#pragma once

// How a file is laid out, as far as its start shows.

#include "common/formats/field_layout.h"
#include "coordinator/sniff/grid.h"

namespace convoy::sniff {

// What the table, or the user, leads one to expect of a file.
struct Expected {
  struct Column {
    std::string name;
    bool holds_values = false;  // Numbers or dates.
  };
  std::vector<Column> columns;           // None for a table that is yet to be made.
  std::vector<std::string> other_names;  // That a header may have.
};

struct Layout {
  ReaderPlan reader;          // Without fields.
  size_t width = 0;           // 0 for JSON, and for a file with no rows.
  uint64_t skipped_rows = 0;  // With the header.
  SampleRows header;
  SampleRows repeatable;           // The rows of the header that no record could be like.
  std::vector<std::string> names;  // Those in the header or the file's schema, one for each field.
  bool is_header_unsure = false;   // The first row is taken for data, and may be a header.
  SampleRows titles;               // The other rows that are skipped, unless they are blank.
  std::string marked_charset;
  // The file starts with a comment, or each record with a number or a date. So a line that starts
  // with # and a blank is no record.
  bool may_have_comments = false;
  std::vector<bool> hold_values;  // For each field, whether it has mostly numbers or dates.
  Grid grid;
  std::string totals_label;  // Of a last row that adds up.

  bool is_json() const { return reader.format == RecordFormat::JsonLines; }
  bool has_named_fields() const { return convoy::has_named_fields(reader.format); }
  std::string header_text() const;
  // Whether one reader can read both files, once it finds their fields by name.
  bool has_form_of(const Layout& other) const;
  // The same, with the very same header and rows to reject.
  bool is_like(const Layout& other) const;
};

// Throws Failure, which may be OpenQuestions.
Layout find_layout(const std::string& path, const Declared& declared, const Expected& expected);

}  // namespace convoy::sniff
