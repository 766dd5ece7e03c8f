#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "common/buffer.h"
#include "common/file.h"
#include "common/messages/control.h"

namespace convoy {

// What a scan reads: a file, the spool of a pipe, an object in storage, a member of an archive,
// or what a module supplies. Calls throw Failure.
class InputFile {
 public:
  explicit InputFile(std::string name) : name_(std::move(name)) {}
  virtual ~InputFile() = default;

  // Appends up to `wanted` bytes from `byte_offset`, and none if a spool is dry. False at the end.
  // All but files are best read in order.
  virtual bool read(uint64_t byte_offset, size_t wanted, Buffer& out) = 0;
  // Whether it can be read in any order, at little cost.
  virtual bool can_seek() const { return false; }
  // Appends just these bytes, which must be there, and does not read ahead.
  virtual void read_range(uint64_t byte_offset, size_t count, Buffer& out);
  // Whether the last read found a spool at its present end.
  virtual bool is_dry() const { return false; }
  // Pauses briefly if so.
  virtual void wait() const {}
  // Waits until all of it is there.
  virtual uint64_t whole_size() = 0;
  // Throws if it is not as it was when it was opened.
  virtual void check_unchanged() {}
  // Whether any worker can read its splits again by position, at little cost.
  virtual bool is_ordinary() const { return false; }
  virtual bool is_member() const { return false; }

  // Waits no longer than it takes to tell.
  bool starts_with(std::string_view bytes);
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

// The bytes of a split that is not held. Throws Failure if they are not those that were cut.
Buffer read_split(File& file, const Split& split);
Failure changed_while_read(const std::string& path);

}  // namespace convoy
