#pragma once

// What each column type of a script means.

#include "common/messages/layout.h"
#include "coordinator/script/syntax.h"

namespace convoy::plan {

// A type that is unknown or has impossible sizes gets 0 bytes. Delimited data does not mind that.
FieldLayout layout_of(const script::ColumnType& type, const std::string& charset);
// Text for the character types.
ValueType type_of(const FieldLayout& layout);

}  // namespace convoy::plan
