#pragma once

#include "common/messages/control.h"

namespace convoy {

// Serves the coordinator until `lifeline`, a descriptor, has input or closes.
void serve_coordinator(const Bootstrap& bootstrap, int lifeline);

}  // namespace convoy
