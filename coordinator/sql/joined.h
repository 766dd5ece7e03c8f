#pragma once

#include "coordinator/sql/node.h"

namespace convoy::sql {

// UPDATE t FROM or DELETE t FROM, in PostgreSQL's order. The cursor is after FROM.
Nodes translate_joined(bool is_delete, Span target, const Cursor& cursor, size_t at);

}  // namespace convoy::sql
