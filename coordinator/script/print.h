#pragma once

#include <string>
#include <vector>

#include "coordinator/script/syntax.h"

namespace convoy::script {

// A script that parse_job reads back as the same job. It shows every value that the job holds, so a
// secret must be left to a variable.
std::string print(const Job& job);

// 'text'. A script is UTF-8 throughout, so a file name in Latin-1 is 'caf' || 'E9'XB || '.csv'.
std::string string_literal(std::string_view text);
// The items with `separator` between them, on as many lines of a step as they take.
std::string wrapped(const std::vector<std::string>& items, std::string_view separator = ",");

}  // namespace convoy::script
