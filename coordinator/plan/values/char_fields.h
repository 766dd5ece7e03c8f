#pragma once

#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// SQL in which a CHAR field, although read without its padding, is measured and compared as in
// Teradata. `x || ''` asks for the padding of x, and a bpchar compares without any.
sql::Nodes with_char_meanings(sql::Span nodes, const Fields& fields);

}  // namespace convoy::plan
