#include "coordinator/run/bteq/console.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdio>

#include "coordinator/log/console.h"

namespace convoy::run {
namespace {

constexpr std::string_view ruler =
    "+---------+---------+---------+---------+---------+---------+---------+----";
constexpr std::string_view indent = "\n                ";

std::string hint_line(const Failure& failure) {
  const auto hint = wording_for(Audience::Utility, failure.hint);
  return hint.empty() ? "" : fmt::format("{}hint: {}", indent, hint);
}

}  // namespace

void BteqConsole::echo(const std::string& text) const {
  if (options_->echoes && !text.empty()) log::print(fmt::format("{}\n{}", ruler, text));
}

void BteqConsole::tell(const std::string& text, std::optional<double> seconds) const {
  if (!seconds || !options_->tells_time) return log::print(" *** " + text);
  const auto whole = std::max<int64_t>(std::llround(*seconds), 1);
  log::print(fmt::format(" *** {}\n *** Total elapsed time was {} second{}.\n", text, whole,
                         whole == 1 ? "" : "s"));
}

void BteqConsole::write_error(const std::string& lines) const {
  log::console_style().warns_on_standard_output = options_->has_errors_on_standard_output;
  log::warn(lines);
}

void BteqConsole::warn(const std::string& text) const { write_error(" *** Warning: " + text); }

void BteqConsole::tell_failure(const pg::Error& error, size_t statement_number,
                               const std::string& place) const {
  write_error(fmt::format(" *** Failure {} {}{}Statement# {}, Info =0{}at {} (SQLSTATE {}){}",
                          error.fields.code, error.fields.message, indent, statement_number, indent,
                          place, error.fields.sqlstate, hint_line(error)));
}

void BteqConsole::tell_error(const Failure& failure) const {
  write_error(fmt::format(" *** Error: {}{}", failure.what(), hint_line(failure)));
}

// Rows are the user's data, in which nothing is masked.
void BteqConsole::show(const report::Answer& answer) const {
  if (options_->is_quiet || answer.rows() == 0) return;
  answer.write([](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); });
  if (std::fflush(stdout) != 0) throw file_failure("standard output", "write");
}

}  // namespace convoy::run
