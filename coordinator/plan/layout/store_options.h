#pragma once

// Where a file operator's bytes come from or go to, if not files.

#include "common/messages/layout.h"
#include "coordinator/plan/operators/operators.h"

namespace convoy::plan {

struct NamedStore {
  StoreOptions store;
  std::vector<std::string>
      paths;  // Of the names in FileName, or of what a module has in its place.
  std::vector<std::string> secrets;
  uint64_t max_object_bytes = unlimited;
};

// Throws Failure.
NamedStore compile_store(const Operator& file_operator, const std::string& wallet_path);

}  // namespace convoy::plan
