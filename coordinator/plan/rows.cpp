#include "coordinator/plan/rows.h"

#include <fmt/core.h>

#include "common/convert/format_phrase.h"
#include "common/formats/field_layout.h"
#include "coordinator/plan/layout/reader.h"
#include "coordinator/plan/layout/writer.h"
#include "coordinator/plan/row_expression.h"
#include "coordinator/plan/values/char_width.h"
#include "coordinator/sql/emit/worker.h"

namespace convoy::plan {
namespace {

void declare(Column& column, const script::Column& declaration, const script::Schema& schema) {
  column.type = value_type_of(declaration.type);
  column.declared = declaration.type;
  column.adjust_unicode = schema.adjust_unicode;
}

// Text may be declared at several sizes, since it is never cut to any of them.
Column declared_in(const std::vector<script::Schema>& schemas, const script::Text& name) {
  Column column{.field = {name.value}};
  for (const auto& schema : schemas) {
    for (const auto& declaration : schema.columns) {
      if (!same_word(declaration.name.value, name.value)) continue;
      const auto type = value_type_of(declaration.type);
      const bool are_text = type.kind == TypeKind::Text && column.type.kind == TypeKind::Text;
      if (column.declared && !are_text && type.name != column.type.name) {
        throw script::error_at(
            declaration.name.location(),
            fmt::format("the derived column {} is declared with two types", name.value),
            "declare it alike everywhere, or give the consumer a schema that has it");
      }
      if (!column.declared ||
          static_cast<uint32_t>(type.modifier) > static_cast<uint32_t>(column.type.modifier)) {
        declare(column, declaration, schema);
      }
    }
  }
  return column;
}

Column derived_column(const script::Text& name, const Transfer& transfer) {
  std::vector<script::Schema> consumers;
  for (const auto& target : transfer.targets) consumers.push_back(target.schema);
  const auto column = declared_in(consumers, name);
  return column.declared ? column : declared_in(transfer.schemas, name);
}

Expression field_at(size_t index, const Source& source, const Columns& record) {
  Expression field{.operation = Operation::Field, .index = static_cast<int64_t>(index)};
  const auto* odbc = std::get_if<OdbcInput>(&source.input);
  const auto& type = record[index].type;
  if (odbc == nullptr || !odbc->cuts_text || type.kind != TypeKind::Text || type.modifier < 0) {
    return field;
  }
  auto cut = sql::wrap(Operation::Substring, std::move(field));
  cut.index = 1;
  cut.length = type.modifier - 4;
  return cut;
}

Columns project(const Source& source, const Columns& record, const Transfer& transfer,
                SourcePlan& plan) {
  if (source.items.empty()) {
    for (size_t i = 0; plan.kind == SourceKind::Odbc && i < record.size(); ++i) {
      plan.columns.push_back(field_at(i, source, record));
    }
    return record;
  }
  Columns row;
  for (const auto& [value, given_name] : source.items) {
    const auto name = given_name.value_or(value.text);
    if (value.kind == script::Expression::Kind::Column) {
      const size_t index = find_column(value.text, record);
      plan.columns.push_back(field_at(index, source, record));
      row.push_back(record[index]);
      row.back().field.name = name.value;
    } else {
      plan.columns.push_back(
          bind_value(value, record, row.emplace_back(derived_column(name, transfer))));
    }
  }
  return row;
}

// Replaces the record's columns by the filter's, whose values are plain text.
FilterPlan bind_filter(const Source& source, const Filter& filter, Columns& record) {
  if (const size_t taken = filter.schema.columns.size(); taken > 0 && taken != record.size()) {
    throw script::error_at(source.location,
                           fmt::format("the filter takes {} columns, and {} gives {}", taken,
                                       source.logger.name, record.size()));
  }
  if (!filter.output_schema.columns.empty()) {
    record = declared_columns(filter.output_schema, RecordFormat::Delimited, "");
  }
  auto plan = filter.plan;
  plan.columns = static_cast<uint32_t>(record.size());
  return plan;
}

// Where the sources differ, all that is sure of a value is that it is text.
void unite(Columns& columns, const Columns& more, const Source& source) {
  if (more.size() != columns.size()) {
    throw script::error_at(
        source.location, fmt::format("this side of UNION ALL has {} columns, and the first has {}",
                                     more.size(), columns.size()));
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    auto& type = columns[i].field.type;
    const auto& other = more[i].field.type;
    if (type.name != other.name) {
      type = is_number(type.kind) && is_number(other.kind)
                 ? ValueType{TypeKind::Numeric, -1, "numeric", true}
                 : SchemaField().type;
    }
    if (columns[i].field.format_out != more[i].field.format_out) {
      columns[i].field.format_out.clear();
    }
    columns[i].is_padded &= more[i].is_padded;
    unite_widths(columns[i], more[i]);
  }
}

}  // namespace

Columns declared_columns(const script::Schema& schema, RecordFormat format,
                         const std::string& charset) {
  Columns columns;
  for (auto& field : fields_of(schema, format, charset)) {
    const auto& declaration = schema.columns.at(columns.size());
    auto& column = columns.emplace_back(Column{std::move(field)});
    declare(column, declaration, schema);
    // A VARDATE is text in its FORMATOUT, unless that would lose the century.
    if (const auto& phrase = column.field.format_out;
        !phrase.empty() && format != RecordFormat::CopyText &&
        !DateFormat(phrase).has(DateFormat::Part::ShortYear)) {
      column.type = column.field.type = SchemaField().type;
    }
    column.is_padded = !is_untyped(format) && column.type.name.starts_with("character(");
    column.width = width_of(column, format, charset);
  }
  return columns;
}

Rows bind_rows(const Transfer& transfer, const std::vector<Columns>& records) {
  Rows rows;
  for (const auto& source : transfer.sources) {
    auto record = records.at(rows.sources.size());
    auto& plan = rows.sources.emplace_back(
        SourcePlan{static_cast<SourceKind>(source.input.index()), source.reader});
    plan.conversions = source.settings.conversions();
    for (const auto& column : record) plan.reader.fields.push_back(column.field);
    if (plan.kind == SourceKind::Files) check_fields(plan.reader);
    if (const auto* query = std::get_if<QueryInput>(&source.input)) {
      plan.most_rows = query->most_rows;
    }
    if (source.filter) plan.filter = bind_filter(source, *source.filter, record);
    if (source.where) plan.condition = bind_condition(*source.where, record);
    auto columns = project(source, record, transfer, plan);
    if (rows.sources.size() == 1) {
      rows.columns = std::move(columns);
      rows.are_selected = !source.items.empty();
    } else {
      unite(rows.columns, columns, source);
    }
  }
  return rows;
}

std::optional<Rows> declared_rows(const Transfer& transfer) {
  std::vector<Columns> records;
  for (const auto& source : transfer.sources) {
    if (source.schema.columns.empty()) return std::nullopt;
    records.push_back(
        declared_columns(source.schema, source.reader.format, transfer.types.charset));
  }
  return records.empty() ? std::nullopt : std::optional(bind_rows(transfer, records));
}

Columns columns_for(const Target& target, const Rows& rows) {
  auto columns = rows.columns;
  const auto& own = target.schema.columns;
  const bool is_file = std::holds_alternative<FileOutput>(target.output);
  if (own.size() != columns.size()) {
    if (own.empty() || !is_file) return columns;
    throw script::error_at(target.location,
                           fmt::format("the schema of {} has {} columns, and the rows have {}",
                                       target.logger.name, own.size(), columns.size()));
  }

  for (size_t i = 0; i < own.size(); ++i) {
    if (!rows.are_selected) columns[i].field.name = own[i].name.value;
    if (is_file) declare(columns[i], own[i], target.schema);
  }
  return columns;
}

Expression bind_branch(const Target& target, const Columns& columns) {
  if (target.conditions.empty() || !target.conditions[0]) return TargetPlan().branch;
  Expression choice{Operation::Case};
  for (size_t i = 0; i < target.conditions.size(); ++i) {
    if (const auto& condition = target.conditions[i]) {
      choice.operands.push_back(bind_condition(*condition, columns));
    }
    choice.operands.push_back({Operation::Literal, {}, std::to_string(i)});
  }
  if (target.conditions.back()) choice.operands.emplace_back();
  return choice;
}

void adapt_fields(const Columns& columns, Expression& value, const ValueType& type) {
  const auto operation = value.operation;
  if (operation == Operation::Cast || operation == Operation::ColumnFormat) {
    return adapt_fields(columns, value.operands[0], value.type);
  }
  if (operation == Operation::Coalesce || operation == Operation::Case) {
    for (auto& operand : value.operands) adapt_fields(columns, operand, type);
  }
  if (operation != Operation::Field) return;
  const auto& column = columns.at(value.index);
  const auto& field = column.field;
  if (column.is_padded && type.kind == TypeKind::Text && !type.name.starts_with("character(")) {
    value = sql::wrap(Operation::TrimTrailing, std::move(value), " ");
  } else if (is_temporal(type.kind) && field.type.kind == TypeKind::Text &&
             !field.format_out.empty()) {
    value =
        sql::wrap(Operation::Format, std::move(value), field.format_out,
                  {DateFormat(field.format_out).has_date() ? TypeKind::Timestamp : TypeKind::Time,
                   -1, type.name});
  } else if (type.kind == TypeKind::Date && is_integer(field.type.kind)) {
    // Teradata's integer dates count from 1900, and 19000000 more is a date in ISO's short form.
    value = {Operation::Calculate, {std::move(value), {Operation::Literal, {}, "19000000"}}, "+"};
  }
}

WriterPlan bind_writer(const Target& target, const Columns& columns, const GeneratedTypes& types) {
  auto writer = std::get<FileOutput>(target.output).writer;
  for (const auto& column : columns) {
    const auto& name = column.field.name;
    if (!column.declared) {
      writer.fields.push_back(field_for(name, column.type, writer.format, types));
      continue;
    }
    script::Schema schema{.columns = {{{name, target.location}, *column.declared}},
                          .adjust_unicode = column.adjust_unicode};
    // By now it is a value like any other.
    schema.columns[0].type.metadata.clear();
    // Text pads what it could not read.
    auto& field = writer.fields.emplace_back(
        fields_of(schema,
                  writer.format == RecordFormat::Text ? RecordFormat::CopyText : writer.format,
                  types.charset)
            .at(0));
    if (!field.format_out.empty() && field.format_out == column.field.format_out) {
      field.type = column.field.type;
    }
  }
  // Other delimited files need no types, but a spreadsheet's -5 is a number in some columns alone.
  for (size_t i = 0; writer.is_for_spreadsheet && i < columns.size(); ++i) {
    if (is_number(columns[i].type.kind)) writer.fields[i].type = columns[i].type;
  }
  for (size_t i = 0; writer.format == RecordFormat::JsonLines && i < columns.size(); ++i) {
    // The writer checks numbers and booleans. Of other values it must know that every source has
    // made them in that form, above all of JSON, which goes unquoted.
    const auto& column = columns[i];
    if (is_number(column.type.kind) || column.type.kind == TypeKind::Bool) {
      writer.fields[i].type = column.type;
    } else if (!column.declared || column.field.type.kind != TypeKind::Other) {
      writer.fields[i].type = column.field.type;
    }
  }
  check_fields(writer);
  return writer;
}

}  // namespace convoy::plan
