#include "common/stores/module.h"

#include "common/clock.h"
#include "common/modules/library.h"
#include "common/process.h"
#include "common/text.h"

#include <fmt/core.h>
#include <thread>

namespace convoy {
namespace {

// Telling how an input is compressed takes several looks at its start.
constexpr size_t kept_bytes = size_t{2} << 20;
constexpr int most_crashes = 3;

class ModuleInput final : public InputFile {
 public:
  ModuleInput(const std::string& name, const Module& module)
      : InputFile(name),
        library_(module.library),
        read_(library_.find<decltype(convoy_source_read)>("convoy_source_read")) {
    auto* const close = library_.find<decltype(convoy_source_close)>("convoy_source_close");
    void* state = nullptr;
    library_.check(library_.find<decltype(convoy_source_open)>("convoy_source_open")(
        &state, name.c_str(), module.init.c_str(), library_.message()));
    state_.reset(state, close);
  }

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) override {
    if (byte_offset < start_.size()) {
      out.append(start_.view().substr(byte_offset, wanted));
      return true;
    }
    if (byte_offset != given_) throw not_in_order();
    if (has_ended_) return false;
    char* const bytes = out.room(wanted);
    const ptrdiff_t count = read_(state_.get(), bytes, wanted, library_.message());
    library_.check(count < 0 || count > static_cast<ptrdiff_t>(wanted) ? CONVOY_FAILED : CONVOY_OK);
    out.grow(count);
    if (given_ < kept_bytes) start_.append({bytes, static_cast<size_t>(count)});
    given_ += count;
    has_ended_ = count == 0;
    return !has_ended_;
  }

  uint64_t whole_size() override { throw not_in_order(); }

 private:
  Failure not_in_order() const {
    return Failure(printable(name()) + ": a module's bytes cannot be read as a zip or tar file",
                   "let it supply them plain, or as gzip, zstd, bzip2 or xz");
  }

  Library library_;
  decltype(convoy_source_read)* read_;
  std::shared_ptr<void> state_;  // Which closes even a null one.
  Buffer start_;
  uint64_t given_ = 0;
  bool has_ended_ = false;
};

// In a process of its own, which the module may take down with it.
void send_to_module(const Module& module, const Output& output, const Publisher& publisher) {
  for (int crashes = 1;; ++crashes) {
    const auto init = process::memory_file(module.init);
    const auto said = process::memory_file("");
    process::Process worker(
        {.arguments = {process::program_folder() + "/convoy-worker", "write-module", module.library,
                       output.path, output.staged_path},
         .input = init.get(),
         .output = said.get(),
         .ends_with_parent = true});
    auto end = worker.poll();
    for (; !end; end = worker.poll()) {
      std::this_thread::sleep_for(Milliseconds(5));
      publisher.while_waiting();
    }
    // Its exit code could be the module's own.
    const auto verdict = read_file(process::path_of(said));
    if (verdict == "\n") return;
    if (!verdict.empty()) throw Failure(std::string(trim(verdict)));
    if (crashes == most_crashes) {
      throw Failure(fmt::format("{}: the worker that ran the module {}, {} times",
                                printable(module.library), *end, crashes));
    }
  }
}

class ModuleStore final : public Store {
 public:
  bool has(const std::string& /*path*/, const StoreOptions& options) const override {
    return !options.module.library.empty();
  }
  bool can_read_again() const override { return false; }

  FileStamp stat(const std::string& path, const StoreOptions& /*options*/,
                 const WhileWaiting& /*while_waiting*/) const override {
    return {path};
  }
  std::unique_ptr<InputFile> open(const Scan& scan, const StoreOptions& options,
                                  const WhileWaiting& /*while_waiting*/) const override {
    return std::make_unique<ModuleInput>(scan.path, options.module);
  }

  void check_output_name(const std::string& path) const override {
    if (path.ends_with('/')) throw usage_failure(printable(path) + " names no file");
  }
  void commit(Output& output, const StoreOptions& options,
              const Publisher& publisher) const override {
    send_to_module(options.module, output, publisher);
  }
};

}  // namespace

const Store& module_store() {
  static const ModuleStore store;
  return store;
}

}  // namespace convoy
