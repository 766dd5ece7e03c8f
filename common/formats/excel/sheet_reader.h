#pragma once

#include "common/formats/file_format.h"

namespace convoy::excel {

// A record for each row. With no `sheet`, that is of the only one that has data.
std::unique_ptr<ByteStream> read_sheet(InputFile& file, const std::string& sheet);

}  // namespace convoy::excel
