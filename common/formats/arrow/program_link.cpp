#include "common/formats/arrow/program_link.h"

#include <fmt/core.h>
#include <unistd.h>

#include "common/stores/stream.h"

namespace convoy {

using arrow_channel::Kind;

ArrowProgram::ArrowProgram(const std::string& format, InputFile& file)
    : format_(format), path_(file.name()), file_(&file) {
  start({"read", format, std::to_string(file.whole_size())});
}

ArrowProgram::ArrowProgram(const std::string& format, const Output& output)
    : format_(format), path_(output.path) {
  start({"write", format, output.staged_path});
}

void ArrowProgram::start(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), process::program_folder() + "/convoy-arrow");
  if (::access(arguments[0].c_str(), X_OK) != 0) {
    throw Failure(
        fmt::format("{}: {} needs the program convoy-arrow, which is not beside Convoy's others",
                    printable(path_), format_),
        "install the package convoy-arrow on every host; to build it, install micromamba "
        "or Apache Arrow, and run scripts/build again");
  }
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw file_failure(arguments[0], "start");
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  const auto shared = process::memory_file("");
  if (::ftruncate(shared.get(), arrow_channel::Channel::shared_bytes) != 0)
    throw file_failure(arguments[0], "start");
  channel_.emplace(socket_.get(), shared.get());
  process_.emplace(process::Command{.arguments = std::move(arguments),
                                    .input = other_end.get(),
                                    .output = shared.get(),
                                    .errors = -1});
}

void ArrowProgram::send(Kind kind, std::string_view body) {
  // A program that has gone has left its reason to be read.
  for (Buffer ignored; !channel_.value().send(kind, body);) receive(ignored);
}

Kind ArrowProgram::receive(Buffer& out) {
  for (const size_t start = out.size();; out.truncate(start)) {
    const auto kind = channel_.value().receive(out);
    auto body = out.view().substr(start);
    if (kind == Kind::Closed) {
      auto& process = process_.value();
      process.succeeds();
      const auto problem = fmt::format("convoy-arrow {}", process.poll().value_or(""));
      if (process.was_killed()) throw Interruption(printable(path_) + ": " + problem);
      throw DamagedInput(path_, problem, file_ != nullptr ? "the file may be damaged" : "");
    }
    if (kind == Kind::Failed) {
      const auto problem = printable(typed::take(body).data);
      throw DamagedInput(path_, problem, std::string(typed::take(body).data));
    }
    if (kind != Kind::Want) return kind;
    const auto byte_offset = typed::take(body).as<uint64_t>();
    bytes_.truncate(0);
    file_->read_range(byte_offset, typed::take(body).as<uint64_t>(), bytes_);
    channel_.value().send(Kind::Bytes, bytes_.view());
  }
}

}  // namespace convoy
