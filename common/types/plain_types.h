#pragma once

#include "common/messages/value_type.h"

namespace convoy {

// The type that PostgreSQL's format_type() calls so, as far as that is known with no server. Of
// modifiers it keeps only that of a numeric.
ValueType type_called(const std::string& name);

// For the OID of a type that is no domain.
TypeKind kind_of(int64_t oid);

}  // namespace convoy
