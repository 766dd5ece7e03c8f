#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace convoy {

enum class ExitCode : uint8_t { Done = 0, Warning = 4, Usage = 8, Failed = 12 };

// For the code that handles one cause of failure differently from the others. Such code never looks
// at the wording of a message or a hint.
enum class FailureKind : uint8_t {
  Other,
  UnclosedQuote,   // It has swallowed the lines after it.
  WrongEncoding,   // The input is not in the encoding that it is read in.
  NotJson,         // The input's brackets or quotes do not match, or text stands outside them.
  Unsupported,     // The script is right, and Convoy cannot do what it asks.
  OfficeDocument,  // It is a zip file, whose members are no inputs.
  Wallet           // The file of secrets, or an entry in it, cannot be had.
};

// Where in a script a failure lies.
struct FailurePosition {
  std::string file;
  size_t line = 0;
  size_t column = 0;
  std::string before;  // With `after`, the text of that line. Secrets are masked.
  std::string after;
  std::string problem;  // The message, less the position.
};

// Ends a task. The message says where and what, the hint what to try. Bad rows are values, not
// failures.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string advice = {},
                   ExitCode exit_code = ExitCode::Failed, FailureKind cause = FailureKind::Other)
      : std::runtime_error(message), hint(std::move(advice)), code(exit_code), kind(cause) {}

  std::string hint;
  ExitCode code;
  FailureKind kind;
  std::shared_ptr<const FailurePosition> position;  // Null if it has none.
};

// Something outside the job has ended a part of it, so another attempt may well succeed.
class Interruption : public Failure {
 public:
  using Failure::Failure;
};

inline Failure usage_failure(const std::string& message, std::string hint = {},
                             FailureKind kind = FailureKind::Other) {
  return Failure(message, std::move(hint), ExitCode::Usage, kind);
}

}  // namespace convoy
