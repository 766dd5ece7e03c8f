#pragma once

// What the parts of convoy-arrow share.

#include <arrow/api.h>

#include <string>

#include "common/failure.h"
#include "common/formats/arrow/channel.h"

namespace convoy::arrow_program {

using arrow_channel::Kind;
using typed::Tag;

// A file may claim any size for a page or a batch, and this is as much as it gets.
constexpr int64_t most_memory = int64_t{1} << 30;
// Under this key a field names the PostgreSQL type whose values it holds as text.
constexpr const char* type_key = "convoy.type";

arrow::MemoryPool* memory();

// Both end the program if Convoy has gone.
void send(Kind kind, std::string_view body = {});
Kind receive(Buffer& out);

// Throws std::runtime_error.
void check(const arrow::Status& status);
template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

void read_file(const std::string& format, int64_t size);
void write_file(const std::string& format, const std::string& path);

}  // namespace convoy::arrow_program
