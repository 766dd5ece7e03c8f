#pragma once

#include <functional>
#include <string>

namespace convoy::test {

// Runs each case of a file in tests/cases, and reports a mismatch at the case's own line.
//
//   == what it shows
//   input
//   -- gives
//   what `run` returns, or the message and hint of the Failure that it throws
void run_cases(const std::string& name,
               const std::function<std::string(const std::string& input)>& run);

}  // namespace convoy::test
