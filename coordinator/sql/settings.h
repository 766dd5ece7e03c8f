#pragma once

// The job variables that say what a script's SQL means. docs/sql.md describes them.

#include "common/messages/plan.h"

namespace convoy::sql {

struct Settings {
  bool is_postgres = false;       // SQLDialect = 'PostgreSQL'.
  bool is_case_specific = false;  // DefaultCaseSpec = 'Yes'.
  bool rounds_halves_up = false;  // RoundHalfwayMagUp = 'Yes'.
  bool has_default_index = true;  // PrimaryIndexDefault = 'P'.
  bool is_lossy = false;          // LossyConversions = 'Yes'.
  bool is_ansi = false;           // The session's mode.

  Conversions conversions() const {
    if (is_postgres) return {};
    return {.is_teradata = true, .rounds_to_even = !rounds_halves_up, .is_lossy = is_lossy};
  }
};

}  // namespace convoy::sql
