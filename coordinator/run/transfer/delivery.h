#pragma once

// Publishing to where no file can be renamed: object storage, or an access module.

#include "coordinator/run/transfer/publishing.h"

namespace convoy::run {

// Throws Failure if parts of an earlier export would be read as parts of this one.
void check_no_later_parts(const S3Access& access, const std::string& path,
                          const std::function<void()>& while_waiting);

// The objects that look like further parts of this output, as far as the bucket may be listed.
std::vector<std::string> stale_objects(const S3Access& access, const WriterPlan& plan,
                                       const std::vector<Output>& outputs,
                                       const std::function<void()>& while_waiting);

// Can be repeated after a crash at any point. Throws Failure.
void deliver(const Supply& supply, std::vector<Output>& outputs, const Publisher& publisher);

}  // namespace convoy::run
