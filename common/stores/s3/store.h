#pragma once

#include "common/stores/store.h"

namespace convoy {

// S3-compatible storage, for paths that start with s3://.
const Store& s3_store();

}  // namespace convoy
