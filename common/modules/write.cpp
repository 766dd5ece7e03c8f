#include "common/modules/write.h"

#include <fcntl.h>

#include <memory>

#include "common/file.h"
#include "common/modules/library.h"

namespace convoy {

void write_to_module(const Module& module, const std::string& name,
                     const std::string& staged_path) {
  Library library(module.library);
  auto* const write = library.find<decltype(convoy_sink_write)>("convoy_sink_write");
  auto* const finish = library.find<decltype(convoy_sink_finish)>("convoy_sink_finish");
  auto* const close = library.find<decltype(convoy_sink_close)>("convoy_sink_close");
  File file(staged_path, O_RDONLY);
  void* state = nullptr;
  library.check(library.find<decltype(convoy_sink_open)>("convoy_sink_open")(
      &state, name.c_str(), module.init.c_str(), library.message()));
  const std::shared_ptr<void> owner(state, close);
  std::string block(size_t{1} << 20, '\0');
  while (const size_t count = file.read(block.data(), block.size())) {
    library.check(write(state, block.data(), count, library.message()));
  }
  library.check(finish(state, library.message()));
}

}  // namespace convoy
