#pragma once

// The jobs of the C++ library's Loader and Exporter. An error in one names the argument of the
// call.

#include "coordinator/script/syntax.h"

namespace convoy::library {

// `type` is Load, Update or Stream. The rows come as delimited text, with NULL alone unquoted.
script::Job loader_job(const std::string& type, const std::vector<std::string>& dml,
                       const std::vector<std::string>& fields);
// The rows go in the same form, after one that names the columns.
script::Job exporter_job(const std::string& query);
// An entry of Settings::variables.
script::Text variable(const std::string& name, std::string value);

}  // namespace convoy::library
