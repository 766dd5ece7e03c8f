#pragma once

#include "common/messages/layout.h"

namespace convoy {

// Gives all of a file to a module that takes bytes. Throws Failure.
void write_to_module(const Module& module, const std::string& name, const std::string& staged_path);

}  // namespace convoy
