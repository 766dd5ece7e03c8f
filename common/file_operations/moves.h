#pragma once

#include <functional>

#include "common/messages/file_operation.h"

namespace convoy {

// How the names of the folders start in which claimed files wait. They go when they are empty.
constexpr std::string_view claim_prefix = ".convoy-claimed-";

std::vector<Sighting> move_files(const Moves& operation,
                                 const std::function<void()>& while_working);

}  // namespace convoy
