#pragma once

#include "common/formats/file_format.h"

namespace convoy::excel {

// A record for each row, and an empty line for a blank one. With no option Sheet, that is of the
// only one that has data.
std::unique_ptr<ByteStream> read_sheet(InputFile& file, const ReaderPlan& plan,
                                       const FilePart& whole);

}  // namespace convoy::excel
