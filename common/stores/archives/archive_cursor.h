#pragma once

#include <optional>
#include <unordered_set>

#include "common/stores/archives/container.h"
#include "common/stores/archives/libarchive_reader.h"
#include "common/stores/archives/tar_check.h"

namespace convoy {

// A file inside an archive.
struct Member {
  std::string name;  // With no empty part, and no part that is ".".
  uint64_t size = 0;
  std::string problem;  // Why it cannot be an input.
};

// Goes once through the members of a zip or tar file, in their order. It passes over folders and
// what macOS adds. Calls throw Failure, after which the cursor is of no more use. `file` must
// outlive it.
class ArchiveCursor {
 public:
  // Waits for the whole of a spool that holds a zip file, whose list of members is at its end.
  ArchiveCursor(InputFile& file, Container container);

  // `callback` may throw.
  void call_while_reading(std::function<void()> callback) {
    reader_.while_reading = std::move(callback);
  }

  // Moves to the next member. False at the end, which proves that no member is lost.
  bool next();
  // Moves on to the member of this name, unless it is there. False if there is none.
  bool find(const std::string& name);
  const Member& member() const { return member_; }
  // As InputFile::read, for an offset that `can_reach` allows.
  bool read(uint64_t byte_offset, size_t wanted, Buffer& out);

  bool has_passed(const std::string& name) const;
  // The start of the present member can be read any number of times, and all else only once.
  bool can_reach(const std::string& name, uint64_t byte_offset) const;

 private:
  bool read_on(size_t wanted, Buffer& out);

  InputFile* file_;
  ArchiveFormat format_;
  TarCheck tar_check_;
  LibarchiveReader reader_;
  std::unordered_set<size_t> passed_;  // Hashes of names.
  Member member_;
  Buffer start_;
  uint64_t bytes_read_ = 0;
  bool has_member_ended_ = false;
};

bool is_whole_zip(InputFile& file);

// As Member::name has it: "./a//b" is "a/b".
std::string normal_member_name(std::string_view name);

}  // namespace convoy
