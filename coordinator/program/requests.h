#pragma once

#include "coordinator/program/instruction.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::program {

// Parses a request and binds it with no database, with NULL for each field of its USING. Throws
// sql::Error, or Failure for its import.
sql::Statements compile_request(const Request& request, const sql::Settings& settings);

}  // namespace convoy::program
