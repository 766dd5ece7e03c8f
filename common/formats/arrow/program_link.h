#pragma once

#include "common/formats/arrow/channel.h"
#include "common/process.h"
#include "common/stores/input_file.h"

namespace convoy {

// A running convoy-arrow, which ends when this does. Calls throw Failure.
class ArrowProgram {
 public:
  // To read `file`, which must outlive this.
  ArrowProgram(const std::string& format, InputFile& file);
  // To write.
  ArrowProgram(const std::string& format, const Output& output);

  void send(arrow_channel::Kind kind, std::string_view body = {});
  // Appends the body of the next message, and meanwhile gives the program the bytes that it wants.
  arrow_channel::Kind receive(Buffer& out);

 private:
  void start(std::vector<std::string> arguments);

  std::string format_;
  std::string path_;
  InputFile* file_ = nullptr;
  Descriptor socket_;
  std::optional<arrow_channel::Channel> channel_;
  std::optional<process::Process> process_;
  Buffer bytes_;
};

}  // namespace convoy
