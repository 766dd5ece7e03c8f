#pragma once

#include "worker/sources/source.h"

namespace convoy {

// Files of any format, in any store.
decltype(open_source) open_files;

}  // namespace convoy
