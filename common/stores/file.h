#pragma once

#include "common/stores/store.h"

namespace convoy {

// This machine's files, the members of its archives, and the spools of its pipes.
const Store& file_store();

}  // namespace convoy
