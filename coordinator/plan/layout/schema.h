#pragma once

// From the columns of a schema, declared or generated, to the fields of a record.

#include <optional>

#include "common/messages/layout.h"
#include "coordinator/script/syntax.h"

namespace convoy::plan {

std::string_view name_of(RecordFormat format);

// ADJUST UNICODE takes an empty `charset` for UTF8. Throws Failure at a column that is wrong.
std::vector<SchemaField> fields_of(const script::Schema& with_columns, RecordFormat format,
                                   const std::string& charset);

struct GeneratedTypes {
  std::string charset;
  bool ansi_dates = false;
  uint64_t max_decimal_digits = 38;
};
// For a column of a table or query.
SchemaField field_for(const std::string& name, const ValueType& type, RecordFormat format,
                      const GeneratedTypes& generated);

// The PostgreSQL type that holds its values.
ValueType value_type_of(const script::ColumnType& type);

// Why a file of `format` cannot hold the field, if it cannot.
std::optional<Failure> find_misfit(const SchemaField& field, RecordFormat format);

}  // namespace convoy::plan
