#pragma once

#include <functional>

#include "common/messages/file_operation.h"

namespace convoy {

// `while_working` is called now and then, and may throw what is not a Failure.
Findings run_file_operation(const FileOperation& operation,
                            const std::function<void()>& while_working);

}  // namespace convoy
