#pragma once

#include "common/formats/file_format.h"

namespace convoy::excel {

// A workbook of one sheet. A value that no cell would hold exactly is written as text.
std::unique_ptr<FileEncoder> write_sheet(const WriterPlan& plan, const Output& output);

}  // namespace convoy::excel
