#pragma once

#include "common/stores/store.h"

namespace convoy {

// Files at http:// and https:// addresses, for reading.
const Store& http_store();

}  // namespace convoy
