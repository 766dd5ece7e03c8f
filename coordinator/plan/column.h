#pragma once

#include <optional>
#include <vector>

#include "common/messages/layout.h"
#include "coordinator/script/syntax.h"

namespace convoy::plan {

// A value of a record or a row.
struct Column {
  static constexpr int64_t uneven = -1;  // As a width: some rows have padding, of no one length.

  bool has_padding() const { return is_padded || width != 0; }

  SchemaField field;
  ValueType type;  // As the schema declares it, or else as a database describes it.
  std::optional<script::ColumnType> declared;
  bool adjust_unicode = false;  // Of the schema that declares it.
  bool is_padded = false;       // The blanks at its end are no part of the value.
  int64_t width = 0;            // Of a fixed layout's CHAR(n), which is read without its padding.
  int64_t least_length = 0;     // Of a constant, which needs no padding up to there.
};

using Columns = std::vector<Column>;

}  // namespace convoy::plan
