#include "common/stores/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "common/clock.h"
#include "common/stores/archives/archive_members.h"
#include "common/text.h"

namespace convoy {
namespace {

std::string location_of(const Scan& scan) {
  return scan.origin.empty() ? path_to_open(scan) : scan.origin;
}

// A spool grows until it loses its write permission.
class DiskFile final : public InputFile {
 public:
  DiskFile(const Scan& scan, std::function<void()> while_waiting)
      : InputFile(scan.path),
        is_spool_(!scan.origin.empty()),
        file_(location_of(scan), O_RDONLY),
        stamp_(file_.stamp()),
        while_waiting_(std::move(while_waiting)) {}

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) override {
    // Asked first, since the last bytes may arrive between the two calls.
    const bool was_complete = is_complete();
    const size_t count = file_.read_at(out.room(wanted), wanted, byte_offset);
    out.grow(count);
    is_dry_ = count == 0 && !was_complete;
    return count > 0 || is_dry_;
  }

  bool is_dry() const override { return is_dry_; }

  void wait() const override {
    if (!is_dry_) return;
    std::this_thread::sleep_for(Milliseconds(5));
    if (while_waiting_) while_waiting_();
  }

  uint64_t whole_size() override {
    while ((is_dry_ = !is_complete())) wait();
    return file_.stamp().size;
  }

  void check_unchanged() override {
    if (!is_spool_ && file_.stamp() != stamp_) throw changed_while_read(name());
  }

  bool can_seek() const override { return true; }
  bool is_ordinary() const override { return !is_spool_; }

 private:
  bool is_complete() const {
    if (!is_spool_) return true;
    struct stat status {};
    if (::fstat(file_.fd(), &status) != 0) throw file_failure(name(), "examine");
    return (status.st_mode & S_IWUSR) == 0;
  }

  bool is_spool_;
  File file_;
  FileStamp stamp_;
  std::function<void()> while_waiting_;
  bool is_dry_ = false;
};

class FileStore final : public Store {
 public:
  bool has(const std::string& /*path*/, const StoreOptions& /*options*/) const override {
    return true;
  }
  bool is_local() const override { return true; }

  FileStamp stat(const std::string& path, const StoreOptions& /*options*/,
                 const WhileWaiting& /*while_waiting*/) const override {
    const File file(path, O_RDONLY | O_NONBLOCK);
    struct stat status {};
    if (::fstat(file.fd(), &status) != 0 || !S_ISREG(status.st_mode)) {
      throw Failure(printable(path) + (S_ISDIR(status.st_mode)
                                           ? ": this is a folder, not a file"
                                           : ": devices are not supported as input"));
    }
    return file.stamp();
  }

  std::unique_ptr<InputFile> open(const Scan& scan, const StoreOptions& /*options*/,
                                  const WhileWaiting& while_waiting) const override {
    if (const auto member = split_member_path(location_of(scan))) {
      return open_member(scan.path, *member, while_waiting);
    }
    return std::make_unique<DiskFile>(scan, while_waiting);
  }
};

}  // namespace

const Store& file_store() {
  static const FileStore store;
  return store;
}

}  // namespace convoy
