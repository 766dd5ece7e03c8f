#include "common/stores/input_file.h"

#include "common/hash.h"
#include "common/text.h"

namespace convoy {

bool InputFile::starts_with(std::string_view bytes) {
  Buffer start;
  while (start.size() < bytes.size() && bytes.starts_with(start.view()) &&
         read(start.size(), bytes.size() - start.size(), start)) {
    wait();
  }
  return start.view() == bytes;
}

void InputFile::read_range(uint64_t byte_offset, size_t count, Buffer& out) {
  for (const size_t start = out.size(); out.size() - start < count; wait()) {
    const size_t done = out.size() - start;
    if (!read(byte_offset + done, count - done, out)) throw changed_while_read(name());
  }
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
