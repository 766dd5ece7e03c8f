#include "common/formats/arrow/program_link.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>

#include "common/process.h"
#include "common/stores/stream.h"

namespace convoy {

using arrow_channel::Channel;
using arrow_channel::Kind;
using typed::Tag;

struct ArrowProgram::Running {
  Running(const std::string& program, std::array<Descriptor, 2> ends, const Descriptor& shared)
      : socket(std::move(ends[0])),
        channel(socket.get(), shared.get()),
        process({.arguments = {program, "serve"},
                 .input = ends[1].get(),
                 .output = shared.get(),
                 .errors = -1}) {}

  static std::unique_ptr<Running> start(const std::string& program) {
    std::array<int, 2> ends{};
    const auto shared = process::memory_file("");
    if (::ftruncate(shared.get(), Channel::shared_bytes) != 0 ||
        ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw file_failure(program, "start");
    }
    return std::make_unique<Running>(program, std::array{Descriptor(ends[0]), Descriptor(ends[1])},
                                     shared);
  }

  // With the one that has no task, if there is one.
  static void swap_with_idle(std::unique_ptr<Running>& other) {
    static std::mutex mutex;
    static std::unique_ptr<Running> idle;
    const std::scoped_lock lock(mutex);
    idle.swap(other);
  }

  Descriptor socket;
  Channel channel;
  process::Process process;
};

ArrowProgram::ArrowProgram(const std::string& format, InputFile& file)
    : format_(format), path_(file.name()), file_(&file) {
  Buffer size;
  typed::add(size, Tag::Integer, file.whole_size());
  start(Kind::Read, size.view());
}

ArrowProgram::ArrowProgram(const std::string& format, const Output& output)
    : format_(format), path_(output.path) {
  Buffer path;
  typed::add_text(path, Tag::RawText, std::filesystem::absolute(output.staged_path).string());
  start(Kind::Write, path.view());
}

ArrowProgram::~ArrowProgram() {
  if (is_done_) Running::swap_with_idle(running_);
}

void ArrowProgram::start(Kind task, std::string_view argument) {
  Running::swap_with_idle(running_);
  if (!running_ || running_->process.poll()) {
    const auto program = process::program_folder() + "/convoy-arrow";
    if (::access(program.c_str(), X_OK) != 0) {
      throw Failure(
          fmt::format("{}: {} needs the program convoy-arrow, which is not beside Convoy's others",
                      printable(path_), format_),
          "install the package convoy-arrow on every host; to build it, install micromamba "
          "or Apache Arrow, and run scripts/build again");
    }
    running_ = Running::start(program);
  }
  Buffer body;
  typed::add_text(body, Tag::Text, format_);
  body.append(argument);
  send(task, body.view());
}

void ArrowProgram::send(Kind kind, std::string_view body) {
  // A program that has gone has left its reason to be read.
  for (Buffer ignored; !running_->channel.send(kind, body);) receive(ignored);
}

void ArrowProgram::finish() {
  send(Kind::Done);
  Buffer none;
  receive(none);
}

Kind ArrowProgram::receive(Buffer& out) {
  auto& [socket, channel, process] = *running_;
  for (const size_t start = out.size();; out.truncate(start)) {
    const auto kind = channel.receive(out);
    auto body = out.view().substr(start);
    if (kind == Kind::Closed) {
      process.succeeds();
      const auto problem = fmt::format("convoy-arrow {}", process.poll().value_or(""));
      if (process.was_killed()) throw Interruption(printable(path_) + ": " + problem);
      throw DamagedInput(path_, problem, file_ != nullptr ? "the file may be damaged" : "");
    }
    if (kind == Kind::Failed) {
      const auto problem = printable(typed::take(body).data);
      throw DamagedInput(path_, problem, std::string(typed::take(body).data));
    }
    is_done_ = kind == Kind::Done;
    if (kind != Kind::Want) return kind;
    const auto byte_offset = typed::take(body).as<uint64_t>();
    bytes_.truncate(0);
    file_->read_range(byte_offset, typed::take(body).as<uint64_t>(), bytes_);
    channel.send(Kind::Bytes, bytes_.view());
  }
}

}  // namespace convoy
