#include "coordinator/state/lock_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace convoy::state {

std::unique_ptr<LockFile> LockFile::try_take(const std::string& path) {
  while (true) {
    File file(path, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (!file.try_lock()) return nullptr;
    // The last holder may have removed it between the open and the lock.
    struct stat status {};
    if (::fstat(file.fd(), &status) != 0) throw file_failure(path, "examine");
    if (status.st_nlink > 0) return std::make_unique<LockFile>(std::move(file));
  }
}

LockFile::~LockFile() { ::unlink(file_.path().c_str()); }

}  // namespace convoy::state
