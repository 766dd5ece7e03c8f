#include "coordinator/report/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "common/buffer.h"
#include "common/environment.h"

namespace convoy::report {
namespace {

constexpr size_t most_bytes_in_memory = size_t{1} << 20;

File unnamed_file() {
  const auto folder = environment("TMPDIR");
  auto path = (folder.empty() ? "/tmp" : folder) + "/convoy-report-XXXXXX";
  const Descriptor made(::mkostemp(path.data(), O_CLOEXEC));
  if (made.get() < 0) {
    auto failure = file_failure(path, "create");
    failure.hint = "set TMPDIR to a folder with room for the query's rows";
    throw std::move(failure);
  }
  File file(path, O_RDWR);
  ::unlink(path.c_str());
  return file;
}

}  // namespace

void Spool::add(std::string_view block) {
  const size_t size = block.size();
  bytes_ += size;
  if (bytes_ <= most_bytes_in_memory) {
    first_blocks_.emplace_back(block);
    return;
  }
  if (!file_) file_ = unnamed_file();
  file_->write({reinterpret_cast<const char*>(&size), sizeof size});
  file_->write(block);
}

void Spool::replay(const BlockSink& out) {
  for (const auto& block : first_blocks_) out(block);
  Buffer block;
  size_t size = 0;
  for (uint64_t at = 0;
       file_ && file_->read_at(reinterpret_cast<char*>(&size), sizeof size, at) > 0;
       at += sizeof size + size) {
    char* const bytes = block.room(size);
    if (file_->read_at(bytes, size, at + sizeof size) < size) {
      throw Failure(file_->path() + ": the file has been cut short");
    }
    out({bytes, size});
  }
}

}  // namespace convoy::report
