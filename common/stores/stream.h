#pragma once

#include <string>

#include "common/buffer.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy {

// A stream cannot go on. Whoever counts the lines says where.
class DamagedInput : public Failure {
 public:
  DamagedInput(std::string_view file_name, const std::string& what_is_wrong,
               std::string advice = {})
      : Failure(printable(file_name) + ": " + what_is_wrong, std::move(advice)),
        problem(what_is_wrong) {}

  // `format` is a name such as "gzip".
  static DamagedInput cut_off(std::string_view file_name, const std::string& format) {
    return {file_name, "the " + format + " data is cut off",
            "the file is incomplete; fetch it again, or wait until it has been written"};
  }
  static DamagedInput unreadable(std::string_view file_name, const std::string& format,
                                 std::string_view reason) {
    return {file_name, "the " + format + " data cannot be read: " + printable(trim(reason))};
  }

  std::string problem;
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Appends about `wanted` bytes: perhaps none, perhaps a few times more. False at the end.
  // Throws Failure, which may be a DamagedInput.
  virtual bool read(Buffer& out, size_t wanted) = 0;
};

}  // namespace convoy
