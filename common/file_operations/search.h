#pragma once

#include <functional>

#include "common/messages/file_operation.h"

namespace convoy {

Sighting sight(const std::string& path);
// With its content, or with the problem that keeps it from being read.
Sighting sight_content(const std::string& path, const std::function<void()>& while_working);

}  // namespace convoy
