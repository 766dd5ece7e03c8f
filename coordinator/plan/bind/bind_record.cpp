#include "coordinator/plan/bind/bind_record.h"
#include "coordinator/plan/values/bind_values.h"

#include <fmt/core.h>

#include "common/formats/field_layout.h"
#include "coordinator/catalog/names.h"
#include "coordinator/plan/bind/bind_query.h"
#include "coordinator/plan/rows.h"
#include "coordinator/plan/values/char_width.h"

namespace convoy::plan {
namespace {

Columns describe_schema(pg::Connection& session, const script::Schema& schema,
                        const sql::Settings& settings) {
  const auto& text = schema.text;
  if (schema.kind == script::Schema::Kind::Table) {
    return columns_of(catalog::require_table(
        session, within(text, [&] { return sql::parse_table_name(text.value); })));
  }
  const auto statements = within(text, [&] { return sql::parse_statements(text.value, settings); });
  if (statements.empty()) throw script::error_at(text.location(), "a schema needs a SELECT");
  return within(
      text, [&] { return describe_query(session, statements[0]); }, ExitCode::Failed);
}

Columns find_schema(const Source& source, const OpenSession& open) {
  for (size_t i = 0;; ++i) {
    try {
      return describe_schema(open(source.schema_places.at(i)), source.schema, source.settings);
    } catch (const pg::Error& error) {
      if (i + 1 == source.schema_places.size() ||
          !is_one_of(error.fields.sqlstate, {"42P01", "3F000"})) {
        throw;
      }
    }
  }
}

}  // namespace

Columns columns_of(const catalog::Table& table) {
  Columns columns;
  for (const auto* column : table.insertable_columns()) {
    columns.push_back({{column->name}, column->type});
  }
  return columns;
}

Columns generated_columns(const Source& source, Columns model, const GeneratedTypes& types) {
  const auto& reader = source.reader;
  for (auto& column : model) {
    const bool is_text = column.type.kind == TypeKind::Text;
    if (source.schema.delimited && !is_text) column.type = SchemaField().type;
    column.is_padded = !is_untyped(reader.format) && column.type.name.starts_with("character(");
    if (!is_untyped(reader.format)) {
      column.field = field_for(column.field.name, column.type, reader.format, types);
      column.width = width_of(column, reader.format, types.charset);
      continue;
    }
    // Sizes are left to the target, so that a value that is too long is a reject like any other,
    // unless the script asks for such values to be cut.
    const bool cuts =
        reader.long_fields != Tolerance::Refuse && is_text && column.type.modifier >= 0;
    column.field = {column.field.name,
                    cuts ? static_cast<uint64_t>(column.type.modifier - 4) : unlimited};
  }
  return model;
}

Columns schema_columns(const Source& source, const GeneratedTypes& types, const OpenSession& open) {
  switch (source.schema.kind) {
    case script::Schema::Kind::Deferred: return {};
    case script::Schema::Kind::Columns:
      return declared_columns(source.schema, source.reader.format, types.charset);
    default: return generated_columns(source, find_schema(source, open), types);
  }
}

Columns query_columns(const Source& source, Columns declared, const Columns& described) {
  const auto* query = std::get_if<QueryInput>(&source.input);
  const bool yields_text = query != nullptr && query->yields_text;
  // An ODBC driver is not asked for types when there is a schema, whose scales may be too small.
  const bool may_round = !declared.empty() && std::holds_alternative<OdbcInput>(source.input);
  if (declared.empty()) declared = described;
  if (declared.size() != described.size()) {
    throw script::error_at(source.location,
                           fmt::format("the SelectStmt yields {} columns and the schema has {}",
                                       described.size(), declared.size()),
                           "", ExitCode::Failed);
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    auto& column = declared[i];
    column.field = {column.field.name};
    column.is_padded = described[i].is_padded;
    if (!yields_text) column.field.type = described[i].field.type;
    if (may_round) column.field.type = unbounded(column.field.type);
    if (yields_text && !column.declared) column.type = column.field.type;
  }
  return declared;
}

}  // namespace convoy::plan
