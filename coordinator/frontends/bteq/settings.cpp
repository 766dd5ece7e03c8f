#include "coordinator/frontends/bteq/settings.h"

#include "coordinator/frontends/bteq/report_settings.h"

namespace convoy::bteq {
namespace {

using legacy::Statement;
using program::Configure;
using program::SessionOptions;

constexpr uint64_t largest = 1'000'000'000;

int64_t read_number(Statement& statement) {
  statement.accept("=");
  return static_cast<int64_t>(std::min(statement.number(), largest));
}

bool read_switch(Statement& statement) {
  return statement.accept_any({"ON", "OFF", "ALL", "ERRORONLY"}) != "OFF";
}

template <class Value>
Configure assign(Value SessionOptions::*member, Value value) {
  return {[=](SessionOptions& options) { options.*member = value; }};
}

// 2168 SEVERITY 4, (2173, 3342) SEVERITY 8, UNKNOWN SEVERITY 16
Configure read_error_levels(Statement& statement) {
  if (statement.is_at({"ON", "OFF"})) {
    return assign(&SessionOptions::has_error_levels, read_switch(statement));
  }
  std::map<int64_t, int64_t> severities;
  std::optional<int64_t> other;
  do {
    std::vector<int64_t> errors;
    if (statement.is_at({"("})) {
      for (auto list = statement.parentheses(); !list.is_done(); list.accept(",")) {
        errors.push_back(read_number(list));
      }
    } else if (!statement.accept("UNKNOWN")) {
      do {
        errors.push_back(read_number(statement));
      } while (statement.accept(","));
    }
    statement.expect("SEVERITY");
    const int64_t severity = read_number(statement);
    if (errors.empty()) other = severity;
    for (const int64_t error : errors) severities[error] = severity;
    statement.accept(",");
  } while (!statement.is_done());
  return {[=](SessionOptions& options) {
    for (const auto& [error, severity] : severities) options.severities[error] = severity;
    options.other_severity = other.value_or(options.other_severity);
  }};
}

Configure read_exit_on_delay(Statement& statement) {
  const bool is_on = read_switch(statement);
  const auto limit = statement.accept("MAXREQTIME") ? std::optional(Seconds(read_number(statement)))
                                                    : std::nullopt;
  const auto code = statement.accept("RC") ? std::optional(read_number(statement)) : std::nullopt;
  return {[=](SessionOptions& options) {
    options.longest_request = is_on && limit != Seconds(0) ? limit : std::nullopt;
    options.delay_exit_code = code.value_or(options.delay_exit_code);
  }};
}

// They tune Teradata's own client, or only tell of it.
bool skip_idle_setting(Statement& statement) {
  if (!statement.accept_any({"SESSIONS", "PACK", "LOGONPROMPT", "RETCANCEL", "REPORTALIGN",
                             "BRANCHMSG", "FULLYEAR", "EXPORTEJECT", "LARGEDATAMODE", "SHOW",
                             "HELP"}) &&
      !statement.accept({"AUTOKEYRETRIEVE", "OFF"}) &&
      !statement.accept({"TRIMTRAILINGBLANKS", "ON"}) && !statement.accept({"NOTIFY", "OFF"}) &&
      !statement.accept({"SESSION", "RESPBUFLEN"}) &&
      !statement.accept({"SESSION", "TWORESPBUFS"}) && !statement.accept({"SESSION", "SQLFLAG"}) &&
      !statement.accept({"DECIMALDIGITS", "38"})) {
    return false;
  }
  while (!statement.is_done()) statement.take();
  return true;
}

}  // namespace

std::optional<Configure> read_setting(Statement& statement) {
  if (statement.accept("ERRORLEVEL")) return read_error_levels(statement);
  if (statement.accept("EXITONDELAY")) return read_exit_on_delay(statement);
  if (statement.accept("MAXERROR")) {
    return assign(&SessionOptions::max_error, {read_number(statement)});
  }
  if (statement.accept("REPEATSTOP")) {
    return assign(&SessionOptions::stops_repeating, read_switch(statement));
  }
  if (statement.accept("RETRY")) return assign(&SessionOptions::retries, read_switch(statement));
  if (statement.accept("ECHOREQ")) {
    return assign(&SessionOptions::echoes,
                  !statement.accept("ERRORONLY") && read_switch(statement));
  }
  if (statement.accept("QUIET")) return assign(&SessionOptions::is_quiet, read_switch(statement));
  if (statement.accept("TIMEMSG")) {
    return assign(&SessionOptions::tells_time,
                  statement.accept_any({"DEFAULT", "QUERY", "NONE"}) != "NONE");
  }
  if (statement.accept("ERROROUT")) {
    return assign(&SessionOptions::has_errors_on_standard_output,
                  statement.accept_any({"STDOUT", "STDERR"}) == "STDOUT");
  }
  if (const auto word = statement.accept_any({"RECORDMODE", "INDICDATA"})) {
    using report::Mode;
    return assign(&SessionOptions::mode, !read_switch(statement) ? Mode::Report
                                         : word == "INDICDATA"   ? Mode::Indicators
                                                                 : Mode::Data);
  }
  if (skip_idle_setting(statement)) return Configure{[](SessionOptions&) {}};
  if (auto change = read_report_setting(statement)) {
    return Configure{[change](SessionOptions& options) { change(options.style); }};
  }
  return std::nullopt;
}

}  // namespace convoy::bteq
