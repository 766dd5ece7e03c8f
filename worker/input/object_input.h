#pragma once

#include "worker/input/input_file.h"

namespace convoy {

// Reads ahead, with several ranges on their way at once.
std::unique_ptr<InputFile> open_object(const std::string& path, const S3Access& access,
                                       const std::function<void()>& while_waiting);

}  // namespace convoy
