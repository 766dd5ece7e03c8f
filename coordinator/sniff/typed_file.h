#pragma once

#include "coordinator/sniff/sniff.h"

namespace convoy::sniff {

// For a file that states its own schema. It completes the layout, and adds the findings and the
// readings. The rows are read only where the schema leaves something open. Throws Failure, which
// may be OpenQuestions.
void sniff_typed_file(Group& file, const Sniffer& sniffer);

}  // namespace convoy::sniff
