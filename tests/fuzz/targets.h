#pragma once

// Each parser, fed any bytes. Refusing them with a Failure is fine; any other exception, and any
// crash, is a fault.

#include <map>
#include <string>

namespace convoy::fuzz {

using Target = void (*)(std::string_view bytes);

// By the name of their folder of inputs.
const std::map<std::string, Target>& targets();
void feed(Target target, std::string_view bytes);

}  // namespace convoy::fuzz
