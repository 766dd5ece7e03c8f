#pragma once

#include "common/formats/arrow/channel.h"
#include "common/stores/input_file.h"

namespace convoy {

// One task of convoy-arrow. Starting that takes far longer than reading a small file, so a program
// that has done its task is kept for the next. Calls throw Failure.
class ArrowProgram {
 public:
  // To read `file`, which must outlive this.
  ArrowProgram(const std::string& format, InputFile& file);
  // To write.
  ArrowProgram(const std::string& format, const Output& output);

  ArrowProgram(const ArrowProgram&) = delete;
  ~ArrowProgram();

  void send(arrow_channel::Kind kind, std::string_view body = {});
  // Appends the body of the next message, and meanwhile gives the program the bytes that it wants.
  arrow_channel::Kind receive(Buffer& out);
  // Says that nothing more will come, and waits until the task is done.
  void finish();

 private:
  struct Running;

  void start(arrow_channel::Kind task, std::string_view argument);

  std::string format_;
  std::string path_;
  InputFile* file_ = nullptr;
  std::unique_ptr<Running> running_;
  bool is_done_ = false;
  Buffer bytes_;
};

}  // namespace convoy
