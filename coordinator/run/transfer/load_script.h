#pragma once

#include <string>

#include "common/messages/layout.h"

namespace convoy::run {

// A MultiLoad script that makes a table for the writer's file, and loads the file into it.
std::string load_script_for(const WriterPlan& writer);

}  // namespace convoy::run
