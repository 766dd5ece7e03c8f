#pragma once

#include "common/stores/store.h"

namespace convoy {

// A user's access module, which has every path of an operator that names it.
const Store& module_store();

}  // namespace convoy
