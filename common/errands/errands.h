#pragma once

#include <functional>

#include "common/messages/errand.h"

namespace convoy {

// `while_working` is called now and then, and may throw what is not a Failure.
Findings run_errand(const Errand& errand, const std::function<void()>& while_working);

}  // namespace convoy
