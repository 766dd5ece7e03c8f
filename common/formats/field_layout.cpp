#include "common/formats/field_layout.h"

#include <fmt/core.h>

#include "common/charset.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr uint64_t width_of_unlimited = 1000;

// Of the longest text of a value.
uint64_t characters_of(const FieldLayout& layout) {
  switch (layout.kind) {
    case FieldKind::Integer:
      return layout.bytes < 4 ? layout.bytes * 2 + 2 : layout.bytes * 9 / 4 + 2;
    case FieldKind::Decimal: return layout.precision + 3;
    case FieldKind::Number: return 48;
    case FieldKind::Float: return 24;
    case FieldKind::IntDate: return 10;
    case FieldKind::PeriodDate: return 23;
    case FieldKind::PeriodTime:
    case FieldKind::PeriodTimestamp: return 71;
    default: break;
  }
  const bool is_short = layout.kind == FieldKind::Byte || layout.kind == FieldKind::VarByte;
  return is_short && layout.bytes != unlimited ? 2 + layout.bytes * 2 : width_of_unlimited;
}

}  // namespace

std::string ordered_charset(const std::string& charset) {
  return charset == "UTF-16" || charset == "UTF-32" ? charset + "LE" : charset;
}

std::string in_charset(std::string_view text, const std::string& charset) {
  return charset.empty() ? std::string(text) : Charset(ordered_charset(charset)).encode(text);
}

bool lacks_line_end(std::string_view last_bytes, const std::string& charset) {
  const auto line_end = in_charset("\n", charset);
  // EBCDIC has a second line end. A byte order mark alone is an empty file.
  return !last_bytes.empty() && !last_bytes.ends_with(line_end) &&
         !(line_end == "\x25" && last_bytes.ends_with('\x15')) &&
         last_bytes != in_charset(utf8_mark, charset);
}

uint64_t character_bytes(const std::string& charset) {
  // A set of single bytes has no such character, and drops it.
  return std::max<uint64_t>(1, in_charset("中", charset).size());
}

FieldLayout as_padded(const FieldLayout& layout, const std::string& charset) {
  if (is_padded(layout.kind)) return layout;
  uint64_t bytes = characters_of(layout) * in_charset(" ", charset).size();
  if (layout.kind == FieldKind::VarChar && layout.precision > 0) {
    bytes = layout.precision * character_bytes(charset);
  } else if (layout.kind == FieldKind::VarChar && layout.bytes != unlimited) {
    bytes = layout.bytes;
  }
  return {layout.kind == FieldKind::IntDate ? FieldKind::AnsiDate : FieldKind::Char,
          fmt::format("CHAR({})", bytes), bytes};
}

std::optional<size_t> find_field(const std::vector<SchemaField>& fields, std::string_view name) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (same_word(fields[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<SchemaField> stored_fields(std::vector<SchemaField> fields) {
  std::erase_if(fields, [](const SchemaField& field) { return field.metadata != Metadata::None; });
  return fields;
}

}  // namespace convoy
