#pragma once

#include "common/messages/state.h"
#include "coordinator/plan/operators/operators.h"

namespace convoy::plan {

// Of a file reader or writer. `compile_format` also refuses an access module that Convoy lacks.
RecordFormat compile_format(const Operator& file_operator);
FileFormatPlan compile_file_format(const Operator& file_operator);
Dialect compile_dialect(const Operator& file_operator, const std::string& charset);

// Without its fields.
ReaderPlan compile_reader(const Operator& reader, const std::string& charset);
// Throws Failure if the format cannot hold them.
void check_fields(const ReaderPlan& plan);

// Of the format and the layouts. There are none for plain delimited fields.
std::vector<Fingerprint> fingerprints_of(const ReaderPlan& plan);

}  // namespace convoy::plan
