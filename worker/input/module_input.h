#pragma once

#include "worker/input/input_file.h"

namespace convoy {

std::unique_ptr<InputFile> open_module(const std::string& name, const Module& module);

}  // namespace convoy
