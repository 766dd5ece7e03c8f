#pragma once

// Publishing to where no file can be renamed: object storage, or an access module.

#include "coordinator/run/transfer/publishing.h"

namespace convoy::run {

// As `publish`, for a store that is not local.
std::vector<std::string> deliver(const StoreOptions& options, const WriterPlan& plan,
                                 std::vector<Output>& outputs, const Publisher& publisher);

}  // namespace convoy::run
