#pragma once

#include "common/stores/input_file.h"

namespace convoy {

// A whole copy of an input that cannot itself be read in any order.
class CopiedInput : public InputFile {
 public:
  CopiedInput(std::string name, File copy) : InputFile(std::move(name)), copy_(std::move(copy)) {}

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) override {
    const size_t count = copy_.read_at(out.room(wanted), wanted, byte_offset);
    out.grow(count);
    return count > 0;
  }
  bool can_seek() const override { return true; }
  uint64_t whole_size() override { return copy_.stamp().size; }

 private:
  File copy_;
};

}  // namespace convoy
