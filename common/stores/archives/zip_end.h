#pragma once

#include <cstdint>

#include "common/stores/input_file.h"

namespace convoy {

// libarchive takes the last list of members that it finds, reads what it can of that, and passes in
// silence over all else. So this throws DamagedInput unless the record that ends the zip file
// accounts for the whole file, and for the `entries` that libarchive has given, folders included.
void check_zip_end(InputFile& file, uint64_t entries);

}  // namespace convoy
