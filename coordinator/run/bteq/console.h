#pragma once

// BTEQ's lines. Wrappers search them for the words Failure and Error.

#include "coordinator/program/session_options.h"
#include "coordinator/run/bteq/session.h"
#include "coordinator/script/source.h"

namespace convoy::run {

// The options must outlive it.
class BteqConsole {
 public:
  explicit BteqConsole(const program::SessionOptions& options) : options_(&options) {}

  void echo(const std::string& text) const;
  // A line that starts with stars, and perhaps one with the time that it took.
  void tell(const std::string& text, std::optional<double> seconds = {}) const;
  void warn(const std::string& text) const;
  // `place` says where in the script, or at which record.
  void tell_failure(const pg::Error& error, size_t statement_number,
                    const std::string& place) const;
  void tell_error(const Failure& failure) const;
  void show(const report::Answer& answer) const;

 private:
  void write_error(const std::string& lines) const;

  const program::SessionOptions* options_;
};

}  // namespace convoy::run
