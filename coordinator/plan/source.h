#pragma once

#include "coordinator/plan/job_plan.h"
#include "coordinator/plan/operators.h"

namespace convoy::plan {

// iconv's name for one of Teradata's character sets, or for one of its own; empty for UTF-8.
// Throws Failure if there is none.
std::string iconv_name(const std::string& character_set);

// `consumer_schema` serves if the reader has none of its own.
Source compile_source(const script::Query& query, const Operator& reader,
                      const script::Schema& consumer_schema, const std::string& charset);

std::vector<Fingerprint> fingerprints_of(const Source& source);

}  // namespace convoy::plan
