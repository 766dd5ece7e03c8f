#pragma once

// Where a file operator's bytes come from or go to, if not files.

#include "common/messages/layout.h"
#include "coordinator/plan/operators/operators.h"

namespace convoy::plan {

struct NamedSupply {
  Supply supply;
  std::string name;  // In place of DirectoryPath and FileName, unless it is empty.
  uint64_t max_object_bytes = unlimited;
};

// Throws Failure.
NamedSupply compile_supply(const Operator& file_operator, const std::string& wallet_path);

}  // namespace convoy::plan
