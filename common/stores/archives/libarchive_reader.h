#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "common/stores/input_file.h"
#include "common/stores/stream.h"

struct archive;
struct archive_entry;

namespace convoy {

// A libarchive handle that reads an InputFile, and waits for a spool that is dry. Calls throw
// Failure. `file` must outlive it.
class LibarchiveReader {
 public:
  // `format` names the data in messages. With `decompressed`, the bytes come from that stream of
  // the file.
  LibarchiveReader(InputFile& file, std::string format,
                   std::unique_ptr<ByteStream> decompressed = nullptr);
  LibarchiveReader(const LibarchiveReader&) = delete;

  // For choosing formats and filters, before `open`, and for asking about positions.
  archive* handle() const { return handle_.get(); }
  // False if the data is not in a chosen format.
  bool open();
  // Null at the end.
  archive_entry* next_entry();
  // Appends up to `wanted` bytes of the entry. False at its end.
  bool read(Buffer& out, size_t wanted);
  // What libarchive has last complained of.
  DamagedInput damage() const;
  // Whether libarchive has used all of the file.
  bool has_used_all();
  // Reads the blocks that libarchive has left, once it has given its last entry.
  void read_to_end();

  // Is called before each block is read, and may throw.
  std::function<void()> while_reading;
  // Is given each block before libarchive is, and may throw.
  std::function<void(uint64_t byte_offset, std::string_view bytes)> on_block;

 private:
  int64_t read_block(const void** bytes);
  int64_t seek(int64_t offset, int whence);
  int64_t guarded(const std::function<int64_t()>& callback);
  void rethrow() const;

  InputFile* file_;
  std::string format_;
  std::unique_ptr<ByteStream> decompressed_;
  uint64_t byte_offset_ = 0;
  bool has_reached_end_ = false;  // libarchive has asked for more than there is.
  Buffer block_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

}  // namespace convoy
