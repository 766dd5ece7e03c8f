#pragma once

#include <optional>
#include <vector>

#include "common/messages/layout.h"
#include "coordinator/script/syntax.h"

namespace convoy::plan {

// A value of a record or a row.
struct Column {
  SchemaField field;
  ValueType type;  // As the schema declares it, or else as a database describes it.
  std::optional<script::ColumnType> declared;
  bool adjust_unicode = false;  // Of the schema that declares it.
  bool is_padded = false;       // The blanks at its end are no part of the value.
  int64_t width = 0;            // Of a fixed layout's CHAR(n), which is read without its padding.
};

using Columns = std::vector<Column>;

}  // namespace convoy::plan
