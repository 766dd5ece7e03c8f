#include "common/modules/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>

#include "common/text.h"

namespace convoy {

Library::Library(std::string path)
    : path_(std::move(path)), handle_(::dlopen(path_.c_str(), RTLD_NOW)) {
  if (handle_ != nullptr) return;
  throw Failure(fmt::format("the module cannot be loaded: {}", printable(::dlerror())),
                "give its path, such as ./name.so, or put its folder in LD_LIBRARY_PATH");
}

void* Library::symbol(const char* name) const {
  if (void* found = ::dlsym(handle_, name)) return found;
  throw Failure(
      fmt::format("{}: the module has no function {}", printable(path_), name),
      "modules are written to convoy/module.h; those for Teradata's interface do not run");
}

std::string Library::said() const {
  const auto text = printable({message_.data(), ::strnlen(message_.data(), message_.size())});
  return text.empty() ? "no reason is given" : text;
}

void Library::check(int result) const {
  if (result != CONVOY_OK) throw Failure(fmt::format("{}: {}", printable(path_), said()));
}

}  // namespace convoy
