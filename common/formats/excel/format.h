#pragma once

#include "common/formats/file_format.h"

namespace convoy {

// Workbooks in .xlsx. A sheet is decoded to delimited records, so that its titles and its header
// are found as those of a CSV file are.
FileFormat excel_format();

}  // namespace convoy
