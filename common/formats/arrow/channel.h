#pragma once

// The messages between Convoy and `convoy-arrow read|write FORMAT ...`, on a socket that is the
// program's standard input. Their bodies are typed values, or typed rows.

#include <sys/socket.h>

#include <cerrno>

#include "common/batch/typed_row.h"

namespace convoy::arrow_channel {

enum class Kind : uint32_t {
  // The program reads a file through Convoy, and so from any store.
  Want,  // An offset and a count.
  Bytes,
  // From a program that reads: the number of rows or NULL. Then for each column its name, its type
  // in PostgreSQL, and whether it may have nanoseconds.
  // To a program that writes: for each column its name; the TypeKind, the name, the digits and
  // the scale of the type of its values or elements; and whether it is an array.
  Schema,
  // Answers the Schema of a file. First the most bytes of a row. Then for each field a column's
  // number, or else the value that it has in every row, which is Text or NULL.
  Select,
  Rows,
  Done,
  Failed,  // A message and a hint.
  Closed   // The other side has gone.
};

struct Header {
  Kind kind;
  uint32_t bytes;
};

// False if the other side has gone.
inline bool send(int socket, Kind kind, std::string_view body = {}) {
  const Header header{kind, static_cast<uint32_t>(body.size())};
  for (auto rest :
       {std::string_view(reinterpret_cast<const char*>(&header), sizeof header), body}) {
    while (!rest.empty()) {
      const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) rest.remove_prefix(count);
    }
  }
  return true;
}

// Appends the body of the next message to `out`.
inline Kind receive(int socket, Buffer& out) {
  const auto fill = [&](char* to, size_t size) {
    for (const char* const end = to + size; to < end;) {
      const ssize_t count = ::recv(socket, to, end - to, MSG_WAITALL);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      if (count > 0) to += count;
    }
    return true;
  };
  Header header{};
  if (!fill(reinterpret_cast<char*>(&header), sizeof header) ||
      !fill(out.room(header.bytes), header.bytes)) {
    return Kind::Closed;
  }
  out.grow(header.bytes);
  return header.kind;
}

}  // namespace convoy::arrow_channel
