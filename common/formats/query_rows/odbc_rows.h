#pragma once

// Typed rows, with the values that odbc::Query gives. The plans must outlive what these make.

#include "common/formats/record_reader.h"

namespace convoy {

std::unique_ptr<RecordReader> make_odbc_row_reader(const ReaderPlan& plan);
std::unique_ptr<RecordPrinter> make_odbc_row_printer(const ReaderPlan& plan);

}  // namespace convoy
