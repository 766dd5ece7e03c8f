#pragma once

#include "common/formats/record_writer.h"

namespace convoy {

// Writes each row as an object on a line, spelt as PostgreSQL's row_to_json would. The plan must
// outlive it.
std::unique_ptr<FormatWriter> make_json_writer(const WriterPlan& plan, Conversions conversions);

}  // namespace convoy
