#pragma once

#include "worker/sources/source.h"

namespace convoy {

// The rows of queries, in held splits of COPY's text form: from PostgreSQL, and through ODBC.
decltype(open_source) open_query;
decltype(open_source) open_odbc;

}  // namespace convoy
