#pragma once

// BTEQ's settings, with its defaults. docs/bteq.md describes them.

#include <map>
#include <optional>

#include "common/clock.h"
#include "coordinator/report/answer.h"

namespace convoy::program {

struct SessionOptions {
  report::Style style;
  report::Mode mode = report::Mode::Report;  // Of answers that go to no file.
  std::string charset;                       // Of exports, as iconv names it.
  bool has_ansi_dates = false;

  // An object exists already, or a request has had no effect.
  std::map<int64_t, int64_t> severities{{2580, 4}, {2667, 4}, {3534, 4}, {3666, 4}, {3737, 4},
                                        {3747, 4}, {3803, 4}, {3804, 4}, {3805, 4}};
  int64_t other_severity = 8;
  bool has_error_levels = true;
  std::optional<int64_t> max_error;
  bool stops_repeating = false;  // At the first error.
  bool retries = true;           // After a deadlock.

  std::optional<Seconds> longest_request;
  int64_t delay_exit_code = 12;

  bool echoes = true;
  bool is_quiet = false;
  bool tells_time = true;
  bool has_errors_on_standard_output = false;
};

}  // namespace convoy::program
