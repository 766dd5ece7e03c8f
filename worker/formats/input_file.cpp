#include "worker/formats/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "common/clock.h"
#include "common/hash.h"
#include "common/text.h"

namespace convoy {

InputFile::InputFile(const Scan& scan, std::function<void()> while_waiting)
    : name_(scan.path),
      is_spool_(!scan.origin.empty()),
      file_(is_spool_ ? scan.origin : path_to_open(scan), O_RDONLY),
      stamp_(file_.stamp()),
      while_waiting_(std::move(while_waiting)) {}

bool InputFile::is_complete() const {
  if (!is_spool_) return true;
  struct stat status {};
  if (::fstat(fd(), &status) != 0) throw file_failure(name_, "examine");
  return (status.st_mode & S_IWUSR) == 0;
}

bool InputFile::read(uint64_t byte_offset, size_t wanted, Buffer& out) {
  // Asked first, since the last bytes may arrive between the two calls.
  const bool was_complete = is_complete();
  const size_t count = file_.read_at(out.room(wanted), wanted, byte_offset);
  out.grow(count);
  is_dry_ = count == 0 && !was_complete;
  return count > 0 || is_dry_;
}

void InputFile::wait() const {
  if (!is_dry_) return;
  std::this_thread::sleep_for(Milliseconds(5));
  if (while_waiting_) while_waiting_();
}

void InputFile::wait_until_complete() {
  while ((is_dry_ = !is_complete())) wait();
}

bool InputFile::starts_with(std::string_view bytes) {
  Buffer start;
  while (start.size() < bytes.size() && bytes.starts_with(start.view()) &&
         read(start.size(), bytes.size() - start.size(), start)) {
    wait();
  }
  return start.view() == bytes;
}

void InputFile::check_unchanged() const {
  if (!is_spool_ && file_.stamp() != stamp_) throw changed_while_read(name_);
}

Buffer read_split(File& file, const Split& split) {
  Buffer bytes;
  bytes.grow(file.read_at(bytes.room(split.bytes), split.bytes, split.id.byte_offset));
  if (hash_bytes(bytes.view()) != split.hash) throw changed_while_read(split.path);
  return bytes;
}

Failure changed_while_read(const std::string& path) {
  return Failure(printable(path) + ": the file changed while it was being read",
                 "run the job again once the file has been written");
}

}  // namespace convoy
