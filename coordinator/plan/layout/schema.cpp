#include "coordinator/plan/layout/schema.h"

#include <fmt/core.h>

#include <array>

#include "common/convert/format_phrase.h"
#include "common/formats/field_layout.h"
#include "common/text.h"
#include "coordinator/plan/layout/column_layout.h"

namespace convoy::plan {
namespace {

using Part = DateFormat::Part;

// The type of what FORMATOUT describes; text if that is not a whole date or time.
ValueType vardate_type(const std::string& format_out) {
  const DateFormat out(format_out);
  const bool has_month =
      out.has(Part::Month) || out.has(Part::MonthAbbreviation) || out.has(Part::MonthName);
  const bool has_day = out.has(Part::DayOfYear) || (has_month && out.has(Part::Day));
  const bool is_whole =
      out.has_date() ? has_day : !has_month && !out.has(Part::Day) && out.has(Part::Hour);
  if (!is_whole) return SchemaField().type;
  const auto timed = out.has_date() ? FieldKind::Timestamp : FieldKind::Time;
  return type_of({.kind = out.has(Part::Hour) ? timed : FieldKind::IntDate,
                  .scale = 6,
                  .has_zone = out.has(Part::Zone)});
}

void set_vardate(const script::ColumnType& type, SchemaField& field) {
  if (type.format_in.empty() || type.format_out.empty()) {
    throw Failure("VARDATE needs FORMATIN and FORMATOUT",
                  "for example VARDATE(10) FORMATIN('MM/DD/YYYY') FORMATOUT('YYYY-MM-DD')");
  }
  const DateFormat out(type.format_out);
  for (const auto& phrase : {type.format_in, type.format_out}) {
    const InputFormat checked(phrase, out.has_date() ? TypeKind::Date : TypeKind::Time);
  }
  field.format_in = type.format_in;
  field.format_out = type.format_out;
  field.type = vardate_type(type.format_out);
}

Metadata metadata_of(const script::ColumnType& type) {
  if (type.metadata.empty()) return Metadata::None;
  if (type.metadata == "FILENAME") return Metadata::FileName;
  if (type.metadata == "JOBID") return Metadata::JobId;
  throw Failure(fmt::format("METADATA({}) is unknown", type.metadata), "write FILENAME or JOBID");
}

SchemaField field_of(const script::Column& column, RecordFormat format, const std::string& charset,
                     uint64_t character_bytes) {
  const auto& type = column.type;
  SchemaField field{.name = column.name.value,
                    .layout = layout_of(type, charset),
                    .metadata = metadata_of(type),
                    .extension = type.extension};
  auto& layout = field.layout;
  if (type.deferred_by_name && !is_by_name(layout.kind)) {
    throw Failure("only a BLOB, CLOB, JSON or XML column can be DEFERRED BY NAME");
  }
  if (is_character(layout.kind) && layout.bytes != unlimited) {
    if (!type.sizes.empty() && layout.bytes > 0 && !is_one_of(type.name, {"VARDATE", "XML"})) {
      field.max_characters = layout.bytes;
    }
    layout.bytes = std::min<uint64_t>(layout.bytes, uint64_t{1} << 40) * character_bytes;
    if (character_bytes > 1) layout.name += " ADJUST UNICODE";
  }
  if (field.metadata != Metadata::None) return field;
  if (!is_untyped(format) || is_by_name(layout.kind)) field.type = type_of(layout);
  if (type.name == "VARDATE") set_vardate(type, field);
  if (type.name == "VARDATE" && format == RecordFormat::Text) layout = as_padded(layout, charset);
  if (auto misfit = find_misfit(field, format)) throw Failure(*misfit);
  return field;
}

// The column that Teradata would have for a type. Where none holds every value, it is its text.
script::ColumnType column_for(const ValueType& type, const GeneratedTypes& generated) {
  const int64_t size = int64_t{type.modifier} - 4;
  const int64_t fraction = type.modifier < 0 ? 6 : type.modifier;
  switch (type.kind) {
    case TypeKind::Bool: return {"CHAR", {std::ssize(in_charset("t", generated.charset))}};
    case TypeKind::Int2: return {"SMALLINT"};
    case TypeKind::Int4: return {"INTEGER"};
    case TypeKind::Int8: return {"BIGINT"};
    case TypeKind::Float4:
    case TypeKind::Float8: return {"FLOAT"};
    case TypeKind::Numeric: {
      const int64_t digits =
          std::min<int64_t>(size >> 16, std::min<uint64_t>(generated.max_decimal_digits, 38));
      const int64_t scale = size & 0x7FF;
      if (size < 0 || size >> 16 > 38 || digits < std::max<int64_t>(scale, 1)) break;
      return {"DECIMAL", {digits, scale}};
    }
    case TypeKind::Date: return {generated.ansi_dates ? "ANSIDATE" : "INTDATE"};
    case TypeKind::Time: return {"TIME", {fraction}};
    case TypeKind::Timestamp: return {"TIMESTAMP", {fraction}};
    case TypeKind::TimestampTz: return {"TIMESTAMP WITH TIME ZONE", {fraction}};
    case TypeKind::Bytea: return {"VARBYTE"};
    case TypeKind::Text:
      if (size < 1 || !type.name.starts_with("character(")) break;
      return {"CHAR", {size * static_cast<int64_t>(character_bytes(generated.charset))}};
    case TypeKind::Other:
      if (!type.name.starts_with("time") || !type.name.ends_with(" with time zone")) break;
      return {"TIME WITH TIME ZONE", {fraction}};
    case TypeKind::Uuid: break;
  }
  return {"VARCHAR"};
}

}  // namespace

std::string_view name_of(RecordFormat format) {
  constexpr auto names =
      std::to_array<std::string_view>({"Delimited", "Text", "Binary", "Binary4", "Formatted",
                                       "Formatted4", "Unformatted", "COPY", "JSONLines", "Typed"});
  return names.at(static_cast<size_t>(format));
}

std::optional<Failure> find_misfit(const SchemaField& field, RecordFormat format) {
  if (!is_fixed_layout(format)) return std::nullopt;
  const auto& layout = field.layout;
  const auto misfit = [&](std::string_view problem, std::string hint) {
    return Failure(fmt::format("column {}: {} {}", field.name, layout.name, problem),
                   std::move(hint));
  };
  if (layout.bytes == 0) {
    return misfit(
        "is not a type that a record can hold",
        "a DECIMAL has up to 38 digits, a fraction of a second 6, and an interval's first part 4");
  }
  if (format == RecordFormat::Text && !is_padded(layout.kind)) {
    return misfit("has no fixed width in the Text format", "declare it as CHAR(n)");
  }
  const uint64_t most = std::min<uint64_t>(longest_body(format), uint64_t{64} << 20);
  if (count_bytes(layout.kind) == 0 && layout.bytes > most) {
    return misfit(fmt::format("is wider than a record of the {} format", name_of(format)),
                  "declare it as VARCHAR or CLOB");
  }
  return std::nullopt;
}

std::vector<SchemaField> fields_of(const script::Schema& with_columns, RecordFormat format,
                                   const std::string& charset) {
  const bool adjusts =
      with_columns.adjust_unicode && (charset.empty() || charset.starts_with("UTF-16"));
  std::vector<SchemaField> fields;
  for (const auto& column : with_columns.columns) {
    const auto& name = column.name;
    for (const auto& earlier : fields) {
      if (!same_word(earlier.name, name.value)) continue;
      throw script::error_at(name.location(),
                             fmt::format("the schema has two columns named {}", name.value));
    }
    try {
      fields.push_back(field_of(column, format, charset, adjusts ? character_bytes(charset) : 1));
    } catch (const Failure& failure) {
      throw script::error_at(name.location(), failure);
    }
  }
  return fields;
}

SchemaField field_for(const std::string& name, const ValueType& type, RecordFormat format,
                      const GeneratedTypes& generated) {
  SchemaField field{.name = name,
                    .layout = layout_of(column_for(type, generated), generated.charset)};
  if (field.layout.kind == FieldKind::VarChar) {
    if (type.kind == TypeKind::Text) field.layout.precision = std::max(type.modifier - 4, 0);
    if (type.kind == TypeKind::Uuid) {
      field.layout.bytes = 36 * in_charset("-", generated.charset).size();
    }
  }
  if (format == RecordFormat::Text) field.layout = as_padded(field.layout, generated.charset);
  if (!is_untyped(format) && type.kind != TypeKind::Text) field.type = type;
  return field;
}

ValueType value_type_of(const script::ColumnType& type) {
  if (type.name == "VARDATE" && !type.format_out.empty()) return vardate_type(type.format_out);
  const auto layout = layout_of(type, "");
  constexpr uint64_t longest_varchar = 10'485'760;
  if ((layout.kind != FieldKind::Char && layout.kind != FieldKind::VarChar) || layout.bytes == 0 ||
      layout.bytes > longest_varchar) {
    return type_of(layout);
  }
  return {TypeKind::Text, static_cast<int32_t>(layout.bytes + 4),
          fmt::format("character varying({})", layout.bytes)};
}

}  // namespace convoy::plan
