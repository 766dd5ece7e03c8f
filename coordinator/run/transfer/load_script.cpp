#include "coordinator/run/transfer/load_script.h"

#include <fmt/core.h>

#include "common/formats/field_layout.h"
#include "common/pg/quote.h"
#include "common/text.h"

namespace convoy::run {
namespace {

std::string field_type(const FieldLayout& layout) {
  if (is_padded(layout.kind)) return fmt::format("CHAR({})", layout.bytes);
  return layout.kind == FieldKind::IntDate ? "DATE" : layout.name;
}

std::string column_type(const FieldLayout& layout) {
  if (layout.kind == FieldKind::Char) return field_type(layout);
  return layout.kind == FieldKind::IntDate || layout.kind == FieldKind::AnsiDate ? "DATE"
                                                                                 : layout.name;
}

std::string_view format_name(RecordFormat format) {
  if (format == RecordFormat::Text) return "TEXT";
  if (format == RecordFormat::Binary) return "BINARY";
  return format == RecordFormat::Unformatted ? "UNFORMAT" : "FASTLOAD";
}

}  // namespace

// The names are FastExport's. A query's own may repeat, or be missing.
std::string load_script_for(const WriterPlan& writer) {
  std::vector<std::string> columns;
  std::vector<std::string> values;
  std::string fields;
  for (const auto& field : writer.fields) {
    const auto name = fmt::format("COL{:03}", columns.size() + 1);
    columns.push_back(name + ' ' + column_type(field.layout));
    values.push_back(':' + name);
    fields += fmt::format(".FIELD {} * {};\n", name, field_type(field.layout));
  }
  return fmt::format(
      "/* Add a LOGON, and name the table in place of TABLE1. */\n"
      ".SET SESSION CHARSET '{}';\n"
      "CREATE MULTISET TABLE TABLE1 ({}) NO PRIMARY INDEX;\n"
      ".BEGIN IMPORT MLOAD TABLES TABLE1;\n.LAYOUT DATAIN_LAYOUT{};\n{}"
      ".DML LABEL INSERT_DML;\nINSERT INTO TABLE1 VALUES ({});\n"
      ".IMPORT INFILE {} FORMAT {} LAYOUT DATAIN_LAYOUT APPLY INSERT_DML;\n.END MLOAD;\n.LOGOFF;\n",
      writer.charset.empty() ? "UTF8" : writer.charset, join(columns),
      writer.has_indicators ? " INDICATORS" : "", fields, join(values),
      replace_all(pg::quote_literal(writer.path), "&", "&&"), format_name(writer.format));
}

}  // namespace convoy::run
