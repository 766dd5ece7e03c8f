#pragma once

// A store is where the bytes of files are kept. The table in store.cpp lists them all, and the rest
// of Convoy knows none of them by name. Calls throw Failure.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/stores/input_file.h"

namespace convoy {

// It is called now and then during a long wait, and may throw. It may be empty.
using WhileWaiting = std::function<void()>;

struct Publisher {
  std::function<void()> store = [] {};  // Must put the outputs, as they are now, on disk.
  WhileWaiting while_waiting = [] {};
};

// A store has no state, so any thread may use it. A job keeps what it needs in its StoreOptions.
class Store {
 public:
  virtual ~Store() = default;

  virtual bool has(const std::string& path, const StoreOptions& options) const = 0;
  // A local path may also be a pipe or an archive, and its file may be claimed by a farm.
  virtual bool is_local() const { return false; }
  // Whether a file can be read for a look at it, and then again to load it.
  virtual bool can_read_again() const { return true; }

  // Takes a name as the user wrote it, and adds to `options` what workers need to reach it. Returns
  // the path by which the job knows it, which has no secret in it.
  virtual std::string admit(const std::string& name, StoreOptions& /*options*/) const {
    return name;
  }
  // The parts of that name which no message or log may show.
  virtual std::vector<std::string> secrets_in(const std::string& /*name*/) const { return {}; }
  // Before each attempt, since workers cannot renew credentials.
  virtual void renew(StoreOptions& /*options*/, const WhileWaiting& /*while_waiting*/) const {}

  // Whether `list` is to expand it. Local patterns are left to NameExpander, which knows archives.
  virtual bool is_pattern(const std::string& /*path*/) const { return false; }
  // In order of name.
  virtual std::vector<std::string> list(const std::string& pattern, const StoreOptions& /*options*/,
                                        const WhileWaiting& /*while_waiting*/) const {
    return {pattern};
  }
  // The stamp changes when the file does.
  virtual FileStamp stat(const std::string& path, const StoreOptions& options,
                         const WhileWaiting& while_waiting) const = 0;
  virtual std::unique_ptr<InputFile> open(const Scan& scan, const StoreOptions& options,
                                          const WhileWaiting& while_waiting) const = 0;

  // These three are for the output of a store that is not local. The first throws if `path` is no
  // place to write to. It runs when the job is compiled, and so makes no request.
  virtual void check_output_name(const std::string& path) const;
  // Throws if what is there already would be taken for a part of the new output.
  virtual void check_output(const std::string& /*path*/, const StoreOptions& /*options*/,
                            const WhileWaiting& /*while_waiting*/) const {}
  // Makes the staged file appear under its path. It can be repeated after a crash at any point.
  virtual void commit(Output& output, const StoreOptions& /*options*/,
                      const Publisher& /*publisher*/) const {
    check_output_name(output.path);
  }
};

const Store& store_of(const std::string& path, const StoreOptions& options = {});
// As Store::admit, by the store that has the name.
std::string admit_path(const std::string& name, StoreOptions& options);
void renew_credentials(StoreOptions& options, const WhileWaiting& while_waiting);

// A path such as data.zip/a.csv opens that member.
std::unique_ptr<InputFile> open_input_file(const Scan& scan, const StoreOptions& options = {},
                                           const WhileWaiting& while_waiting = {});

}  // namespace convoy
