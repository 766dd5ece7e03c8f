#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace convoy {

enum class ExitCode : uint8_t { Done = 0, Warning = 4, Usage = 8, Failed = 12 };

// Ends a task. The message says where and what, the hint what to try. Bad rows are values, not
// failures.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string advice = {},
                   ExitCode exit_code = ExitCode::Failed)
      : std::runtime_error(message), hint(std::move(advice)), code(exit_code) {}

  std::string hint;
  ExitCode code;
};

inline Failure usage_failure(const std::string& message, std::string hint = {}) {
  return Failure(message, std::move(hint), ExitCode::Usage);
}

}  // namespace convoy
