#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/failure.h"

namespace convoy::script {

struct Source {
  enum class Kind : uint8_t { Script, Variables };

  std::string name;
  std::string text;  // UTF-8.
  Kind kind = Kind::Script;
  bool is_argument = false;  // Then the text is any bytes, as the shell has passed them.
};
using SourcePtr = std::shared_ptr<const Source>;

// `charset` is iconv's name, or empty for UTF-8. A byte order mark overrides it.
SourcePtr read_source(const std::string& path, Source::Kind kind, const std::string& charset = {});

struct Location {
  SourcePtr source;
  size_t byte_offset = 0;

  // "file:line:column".
  std::string describe() const;
};

// The message, led by the location and followed by its line with a caret. Secrets are masked.
Failure error_at(const Location& location, std::string_view message, std::string hint = {},
                 ExitCode code = ExitCode::Usage, FailureKind kind = FailureKind::Other);
// The same, with the message, hint and kind of `cause`.
Failure error_at(const Location& location, const Failure& cause, ExitCode code = ExitCode::Usage);

// With no column and no excerpt, for a line that may hold a password of an unknown form.
Failure error_on_line(const Location& location, std::string_view message, std::string hint = {},
                      FailureKind kind = FailureKind::Other);

// A string of the script, which remembers where each of its pieces was written.
struct Text {
  struct Anchor {
    size_t byte_offset;  // In the value.
    Location location;
    bool verbatim;  // The value goes on as the source does.
  };

  Text() = default;
  Text(std::string text, Location location)
      : value(std::move(text)), anchors{{0, std::move(location), false}} {}

  Location location(size_t byte_offset = 0) const;
  // Whether this part of the value stands in the source as it is, and came from no variable.
  bool is_verbatim(size_t byte_offset, size_t size) const;
  void append(const Text& other);
  Text part(size_t byte_offset, size_t size) const;

  std::string value;
  std::vector<Anchor> anchors;
};

}  // namespace convoy::script
