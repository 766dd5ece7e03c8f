#pragma once

// Signed requests to the storage, tried again while that may help.

#include <optional>
#include <pugixml.hpp>

#include "common/clock.h"
#include "common/stores/s3/client.h"

namespace convoy::s3 {

struct Request {
  const char* method = "GET";
  std::string path;
  std::string query;  // In order of name, each with its '=', since libcurl signs it as it is.
  std::vector<std::string> headers;
  std::string_view text;
  Piece piece{};                           // In place of the text.
  const char* expected_element = nullptr;  // An answer is whole only as XML with this in its root.
  Seconds patience{30};                    // For which no byte need come or go.

  uint64_t size() const { return piece.file != nullptr ? piece.bytes : text.size(); }
  size_t copy(uint64_t at, char* into, size_t most) const {
    most = std::min<uint64_t>(most, size() - at);
    return piece.file != nullptr ? piece.file->read_at(into, most, piece.byte_offset + at)
                                 : text.copy(into, most, at);
  }
};

struct Answer {
  long status = 0;
  Buffer body;
  std::string tag;
  std::optional<int64_t> length;      // By Content-Length.
  std::optional<int64_t> whole_size;  // By Content-Range.
  std::string region;
};

class Http {
 public:
  virtual ~Http() = default;
  // Throws Failure unless the storage has done it.
  virtual Answer send(const Request& request) = 0;
};
std::unique_ptr<Http> make_http(S3Access access, std::function<void()> while_waiting);

// The tag that the storage usually gives an object that is made of pieces with these tags.
std::string tag_of_whole(const std::vector<std::string>& tags);
// For a URL.
std::string escaped(std::string_view text);
std::pair<std::string, std::string> bucket_and_key(std::string_view path);
// Empty unless the body is well formed.
pugi::xml_document xml_of(const Answer& answer);
Failure replaced(const std::string& path);

}  // namespace convoy::s3
