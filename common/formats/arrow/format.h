#pragma once

// Apache Arrow needs other versions of the C++ runtime and of OpenSSL than Debian's libpq does. So
// it lives in the program convoy-arrow, which is started when such a file is first opened.

#include "common/formats/file_format.h"

namespace convoy {

FileFormat parquet_format();
FileFormat arrow_format();

}  // namespace convoy
