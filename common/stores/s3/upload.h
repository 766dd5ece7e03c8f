#pragma once

#include "common/stores/store.h"

namespace convoy::s3 {

// As Store::commit. A large file goes in pieces, side by side.
void upload(const S3Access& access, Output& output, const Publisher& publisher);

}  // namespace convoy::s3
