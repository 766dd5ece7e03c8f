#pragma once

#include "common/formats/byte_stream.h"

namespace convoy {

// The bytes of an input as its splits count them: decompressed, in UTF-8, as JSON Lines if it is
// a JSON document, and decoded if it has a FileFormat. Calls throw Failure.
class DecodedInput {
 public:
  enum class Wait : uint8_t { ForAll, Never };

  // `while_waiting` is called now and then while a pipe is dry, and may throw.
  DecodedInput(const ReaderPlan& plan, const Scan& scan,
               const std::function<void()>& while_waiting = {});

  DecodedInput(std::unique_ptr<InputFile> file, const ReaderPlan& plan, const Scan& scan);

  // The first `size` bytes that have not been dropped, or all of them, or all that a pipe has
  // yielded.
  std::string_view peek(size_t size, Wait wait = Wait::ForAll);
  bool starts_with(std::string_view mark);
  void drop(size_t bytes, uint64_t lines = 0);
  bool has_ended() const { return has_ended_; }
  // Of what `peek` has returned: whether nothing follows it.
  bool is_rest(std::string_view data) const { return has_ended_ && data.size() == buffer_.size(); }

  InputFile& file() { return *file_; }
  // Whether any worker can read these bytes from the file, by their position.
  bool is_as_stored() const { return is_as_stored_; }
  // The plan's, with the byte order settled.
  const std::string& charset() const { return charset_; }
  // The one that a byte order mark declares, if any.
  const std::string& marked_charset() const { return marked_charset_; }

 private:
  void settle_charset(const Scan& scan);
  // What has been read so far is then the start of another stream's input.
  Buffer hand_over();

  std::unique_ptr<InputFile> file_;
  std::unique_ptr<ByteStream> stream_;
  Buffer buffer_;
  std::string charset_;
  std::string marked_charset_;
  uint64_t line_;  // Of the first byte in the buffer; 0 if the input has no lines.
  bool is_as_stored_ = false;
  bool has_ended_ = false;
};

}  // namespace convoy
