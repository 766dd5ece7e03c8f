#include "common/stores/store.h"

#include <array>

#include "common/stores/file.h"
#include "common/stores/http.h"
#include "common/stores/module.h"
#include "common/stores/s3/store.h"
#include "common/text.h"

namespace convoy {
namespace {

// The first that has a path serves it. The last has every path.
constexpr std::array stores{module_store, s3_store, http_store, file_store};

}  // namespace

void Store::check_output_name(const std::string& path) const {
  throw usage_failure(printable(path) + ": Convoy can read from such a place, but not write to it",
                      "write a file, and send it with another program");
}

const Store& store_of(const std::string& path, const StoreOptions& options) {
  return (*std::ranges::find_if(stores, [&](auto store) { return store().has(path, options); }))();
}

std::string admit_path(const std::string& name, StoreOptions& options) {
  const auto& store = store_of(name, options);
  options.is_remote |= !store.is_local();
  return store.admit(name, options);
}

void renew_credentials(StoreOptions& options, const WhileWaiting& while_waiting) {
  for (const auto store : stores) store().renew(options, while_waiting);
}

std::unique_ptr<InputFile> open_input_file(const Scan& scan, const StoreOptions& options,
                                           const WhileWaiting& while_waiting) {
  return store_of(scan.path, options).open(scan, options, while_waiting);
}

}  // namespace convoy
