// convoy-arrow serve. ../channel.h describes its messages.
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "common/formats/arrow/program/program.h"

namespace convoy::arrow_program {
namespace {

arrow_channel::Channel& channel() {
  static arrow_channel::Channel to_convoy(STDIN_FILENO, STDOUT_FILENO);
  return to_convoy;
}

}  // namespace

arrow::MemoryPool* memory() {
  static arrow::CappedMemoryPool pool(arrow::system_memory_pool(), most_memory);
  return &pool;
}

void send(Kind kind, std::string_view body) {
  if (!channel().send(kind, body)) ::_exit(0);
}

Kind receive(Buffer& out) {
  const auto kind = channel().receive(out);
  if (kind == Kind::Closed) ::_exit(0);
  return kind;
}

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

namespace {

void fail(const std::string& message, const std::string& hint) {
  Buffer body;
  typed::add_text(body, Tag::Text, message);
  typed::add_text(body, Tag::Text, hint);
  send(Kind::Failed, body.view());
}

// False if it has failed.
bool do_task() {
  Buffer body;
  const bool reads = receive(body) == Kind::Read;
  auto rest = body.view();
  const std::string format(typed::take(rest).data);
  const auto file = typed::take(rest);
  try {
    reads ? read_file(format, file.as<int64_t>()) : write_file(format, std::string(file.data));
    send(Kind::Done);
    return true;
  } catch (const Failure& failure) {
    fail(failure.what(), failure.hint);
  } catch (const std::exception& error) {
    const std::string reason = error.what();
    fail((reads ? "cannot read it as " : "cannot write it as ") + format + ": " +
             reason.substr(0, std::min<size_t>(reason.find('\n'), 300)),
         reads ? "the file may be damaged or incomplete; a page or a batch may take up to 1 GB"
               : "");
  }
  return false;
}

}  // namespace
}  // namespace convoy::arrow_program

int main(int argc, char** argv) {
  if (argc != 2 || std::string_view(argv[1]) != "serve") {
    std::fputs("convoy-arrow: this program is started by convoy\n", stderr);
    return static_cast<int>(convoy::ExitCode::Usage);
  }
  // Pages and batches are short-lived: reusing their memory saves a page fault per 4 KB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Libraries may print, and must not write over the rows.
  convoy::arrow_program::channel();
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // As for a worker, it is the coordinator that decides when the work ends.
  std::signal(SIGTERM, SIG_IGN);
  while (convoy::arrow_program::do_task()) {
  }
  return static_cast<int>(convoy::ExitCode::Failed);
}
