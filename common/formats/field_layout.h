#pragma once

// Facts about record formats and field layouts that both planning and working need.

#include <optional>
#include <string>
#include <vector>

#include "common/formats/record_format.h"

namespace convoy {

// Whether the whole file is text in one character set, as opposed to only some of its fields.
template <class Plan>
bool is_text_file(const Plan& plan) {
  return is_made_of_lines(plan.format) && !plan.has_indicators;
}
constexpr uint64_t most_header_rows = 10;

// Of the length before each record.
constexpr size_t length_bytes(RecordFormat format) {
  if (format == RecordFormat::Binary || format == RecordFormat::Formatted) return 2;
  return format == RecordFormat::Binary4 || format == RecordFormat::Formatted4 ? 4 : 0;
}
constexpr bool is_formatted(RecordFormat format) {
  return format == RecordFormat::Formatted || format == RecordFormat::Formatted4;
}
// Teradata's limit on a record.
constexpr uint64_t longest_body(RecordFormat format) {
  if (length_bytes(format) == 0) return unlimited;
  return length_bytes(format) == 2 ? 64'260 : 1'000'000;
}

constexpr bool is_character(FieldKind kind) { return kind <= FieldKind::ClobByName; }
constexpr bool is_bytes(FieldKind kind) {
  return kind >= FieldKind::VarByte && kind <= FieldKind::BlobByName;
}
constexpr bool is_by_name(FieldKind kind) {
  return kind == FieldKind::ClobByName || kind == FieldKind::BlobByName;
}
// Text that blanks pad to a fixed width.
constexpr bool is_padded(FieldKind kind) {
  return kind == FieldKind::Char || (kind >= FieldKind::AnsiDate && kind <= FieldKind::Interval);
}
// Of the count before a field's data; 0 if the field has a fixed width.
constexpr size_t count_bytes(FieldKind kind) {
  using enum FieldKind;
  if (kind == Clob || kind == Blob) return 8;
  if (kind == VarChar || kind == VarByte || kind == PeriodTimestamp || is_by_name(kind)) return 2;
  return kind == Number ? 1 : 0;
}

// `charset` with its byte order settled, for when no mark tells it.
std::string ordered_charset(const std::string& charset);
// ASCII text as a file in `charset` has it.
std::string in_charset(std::string_view text, const std::string& charset);
// Whether text that ends in these bytes stops in the middle of a line.
bool lacks_line_end(std::string_view last_bytes, const std::string& charset);
// What Teradata allows for each character of a CHAR column.
uint64_t character_bytes(const std::string& charset);

// The layout that stands for `layout` in the Text format, where every field is padded text.
FieldLayout as_padded(const FieldLayout& layout, const std::string& charset);

// Ignoring case.
std::optional<size_t> find_field(const std::vector<SchemaField>& fields, std::string_view name);
// Those that a file holds: all but METADATA.
std::vector<SchemaField> stored_fields(std::vector<SchemaField> fields);

}  // namespace convoy
