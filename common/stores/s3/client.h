#pragma once

// The requests that Convoy makes of S3-compatible storage. An object is named s3://bucket/key.

#include <functional>
#include <memory>
#include <vector>

#include "common/buffer.h"
#include "common/file.h"
#include "common/messages/layout.h"

namespace convoy::s3 {

constexpr std::string_view scheme = "s3://";

struct Object {
  std::string path;
  uint64_t size = 0;
  std::string tag;  // Changes when the object does.

  bool operator==(const Object&) const = default;
};

// A run of bytes in a file, to be sent.
struct Piece {
  File* file;
  uint64_t byte_offset = 0;
  uint64_t bytes = 0;
};

// The storage has answered, and has not done what was asked.
class Refusal : public Failure {
 public:
  using Failure::Failure;

  long status = 0;
  std::string error_code;  // Such as NoSuchUpload.
};

class Http;

// For one thread at a time. Each call tries again while that may help, and then throws Failure.
class Client {
 public:
  // `while_waiting` is called now and then, and may throw.
  explicit Client(S3Access access, std::function<void()> while_waiting = {});
  Client(Client&&) noexcept;
  ~Client();

  Object examine(const std::string& path);
  // All whose paths start so, in order. Unless `is_deep`, they have no further slash.
  std::vector<Object> list(const std::string& start, bool is_deep = false);
  // Fails if the object has been replaced.
  Buffer read(const Object& object, uint64_t byte_offset, uint64_t bytes);

  void put(const std::string& path, const Piece& piece);
  // These make an object of several pieces, which shows only when it is complete.
  std::string begin_upload(const std::string& path);
  // Numbers count from 1. Returns the piece's tag.
  std::string put_piece(const std::string& path, const std::string& upload, size_t number,
                        const Piece& piece);
  void complete_upload(const std::string& path, const std::string& upload,
                       const std::vector<std::string>& tags);
  void abort_upload(const std::string& path, const std::string& upload);

 private:
  uint64_t size_by_range(const std::string& path);

  std::unique_ptr<Http> http_;
};

// Teradata's module keeps one stream of bytes as the objects PATH/F000000, PATH/F000001 and so on.
std::string part_path(const std::string& path, size_t number);
std::vector<Object> list_parts(Client& client, const std::string& path);
// The one object of that path, or its parts if `access` says so.
std::vector<Object> objects_of(Client& client, const S3Access& access, const std::string& path);

}  // namespace convoy::s3
