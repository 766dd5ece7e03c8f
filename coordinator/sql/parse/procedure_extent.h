#pragma once

// Where a procedure ends, since its body holds semicolons of its own.

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

// Whether the tokens start a CREATE or REPLACE PROCEDURE of Teradata's, and not of PostgreSQL's.
bool starts_procedure(Span tokens);

// How many of the tokens belong to the procedure that they start, without the semicolon after it.
// Nothing if its body does not end.
std::optional<size_t> procedure_length(Span tokens);

// Whether the text starts such a procedure, and ends inside its body. It never throws.
bool is_unfinished_procedure(std::string_view text);

}  // namespace convoy::sql
