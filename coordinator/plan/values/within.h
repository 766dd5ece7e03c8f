#pragma once

#include "coordinator/script/source.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::plan {

// Runs `work`, and turns an sql::Error or sql::BindError into a Failure that points into the
// script.
template <class Work>
auto within(const script::Text& sql, Work work, ExitCode code = ExitCode::Usage) {
  try {
    return work();
  } catch (const sql::Error& error) {
    throw script::error_at(sql.location(error.byte_offset), error, code);
  } catch (const sql::BindError& error) {
    throw script::error_at(sql.location(error.byte_offset), error, code);
  }
}

}  // namespace convoy::plan
