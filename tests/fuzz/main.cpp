// libFuzzer's way in. CONVOY_FUZZ names the target.
#include <cstdint>

#include "common/environment.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const auto target = convoy::fuzz::targets().at(convoy::environment("CONVOY_FUZZ"));
  convoy::fuzz::feed(target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
