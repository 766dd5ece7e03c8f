#pragma once

#include <string>

namespace convoy::plan {

// iconv's name for one of Teradata's character sets, or for one of its own; empty for UTF-8.
// Throws Failure if there is none.
std::string iconv_name(const std::string& character_set);

}  // namespace convoy::plan
