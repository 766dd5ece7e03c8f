#pragma once

#include "worker/changes/scene.h"

namespace convoy::changes {

// Applies the operations on a table that `turns` lists with a turn above 0. A loop in the server
// holds each key's rows in variables, checks every change as the server would, and writes the
// result once. So neither a key that recurs nor a bad row costs more than any other operation.
void fold(Scene& scene, size_t table, const std::string& turns);

}  // namespace convoy::changes
