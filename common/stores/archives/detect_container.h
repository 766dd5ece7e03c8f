#pragma once

#include "common/stores/archives/container.h"
#include "common/stores/input_file.h"

namespace convoy {

// What the file's records are. Binary ones may start with a magic number by chance.
enum class Content : uint8_t { Text, AnyBytes };

// By the file's first bytes, or else by its name. Waits for no more of a spool than it takes to
// tell. Damage is left for whoever reads the file to report.
Container detect_container(InputFile& file, Content content);

}  // namespace convoy
