#pragma once

// The messages between Convoy and convoy-arrow, on a socket that is the
// program's standard input. Their bodies are typed values. Rows go through shared memory, which is
// its standard output, since a socket would allocate and clear pages for every byte.

#include <sys/mman.h>
#include <sys/socket.h>

#include <cerrno>
#include <optional>

#include "common/batch/typed_row.h"

namespace convoy::arrow_channel {

enum class Kind : uint32_t {
  // Each begins a task, which the program ends with Done or Failed. After Done it takes another.
  Read,   // The format, and the file's size.
  Write,  // The format, and the file's path.
  // The program reads a file through Convoy, and so from any store.
  Want,  // An offset and a count.
  Bytes,
  // From a program that reads: the number of rows or NULL, the file's version, and a List of the
  // rows in each row group. Then for each column its name, its type in PostgreSQL, and whether it
  // may
  // have nanoseconds.
  // To a program that writes: for each column its name; the TypeKind, the name, the digits and
  // the scale of the type of its values or elements; and whether it is an array.
  Schema,
  // Answers the Schema of a file, unless Done does. First the most bytes of a row, the first row
  // group
  // and the end of them. Then for each field a column's number, or else the text or the NULL that
  // it
  // has in every row.
  Select,
  Rows,   // A message may end in the middle of one.
  Freed,  // The oldest slot of rows can be used again.
  Done,
  Failed,  // A message and a hint.
  Closed   // The other side has gone.
};

// One end. Rows go in one direction only.
class Channel {
 public:
  static constexpr size_t slot_bytes = size_t{256} << 10;
  static constexpr size_t slots = 16;
  static constexpr size_t shared_bytes = slot_bytes * slots;

  // It owns neither descriptor. `shared` has the size above.
  Channel(int socket, int shared)
      : socket_(socket),
        shared_(::mmap(nullptr, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0)) {
    if (shared_ == MAP_FAILED) throw std::bad_alloc();
  }
  Channel(const Channel&) = delete;
  ~Channel() { ::munmap(shared_, shared_bytes); }

  // False if the other side has failed or gone, which `receive` then tells.
  bool send(Kind kind, std::string_view body = {}) {
    if (kind != Kind::Rows) return post(kind, body.size()) && write(body);
    while (!body.empty()) {
      if (slots_in_use_ == slots) {
        if (const auto header = next_header(); header.kind != Kind::Freed) {
          pending_ = header;
          return false;
        }
      }
      const size_t count = body.copy(next_slot(), slot_bytes);
      body.remove_prefix(count);
      ++slots_in_use_;
      if (!post(Kind::Rows, count)) return false;
    }
    return true;
  }

  // Appends the body of the next message to `out`.
  Kind receive(Buffer& out) {
    auto header = next_header();
    while (header.kind == Kind::Freed) header = next_header();
    if (header.kind == Kind::Rows) {
      out.append({next_slot(), header.bytes});
      post(Kind::Freed, 0);
      return Kind::Rows;
    }
    if (!read(out.room(header.bytes), header.bytes)) return Kind::Closed;
    out.grow(header.bytes);
    return header.kind;
  }

 private:
  struct Header {
    Kind kind;
    uint32_t bytes;
  };

  char* next_slot() { return static_cast<char*>(shared_) + slots_passed_++ % slots * slot_bytes; }

  bool post(Kind kind, size_t bytes) const {
    const Header header{kind, static_cast<uint32_t>(bytes)};
    return write({reinterpret_cast<const char*>(&header), sizeof header});
  }

  Header next_header() {
    if (const auto pending = std::exchange(pending_, std::nullopt)) return *pending;
    Header header{};
    if (!read(reinterpret_cast<char*>(&header), sizeof header)) return {Kind::Closed, 0};
    if (header.kind == Kind::Freed) --slots_in_use_;
    return header;
  }

  bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes.remove_prefix(count);
    }
    return true;
  }

  bool read(char* to, size_t size) const {
    for (const char* const end = to + size; to < end;) {
      const ssize_t count = ::recv(socket_, to, end - to, MSG_WAITALL);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      if (count > 0) to += count;
    }
    return true;
  }

  int socket_;
  void* shared_;
  size_t slots_passed_ = 0;
  size_t slots_in_use_ = 0;
  std::optional<Header> pending_;
};

}  // namespace convoy::arrow_channel
