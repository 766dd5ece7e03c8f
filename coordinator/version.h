#pragma once

#include <string_view>

namespace convoy {

std::string_view version();

}  // namespace convoy
