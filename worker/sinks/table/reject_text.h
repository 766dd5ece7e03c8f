#pragma once

#include <string>
#include <string_view>

#include "common/messages/control.h"
#include "common/pg/connection.h"

namespace convoy {

// "file:line: field: cause".
std::string describe_reject(std::string_view path, uint64_t line, const Cause& cause);
// Adds its counts, and its bad rows as samples.
void add_batch(Written& written, Batch& batch);

// Makes text about a reject fit the server's encoding, which may be the very reason for the reject.
class ServerText {
 public:
  explicit ServerText(pg::Connection& session);
  std::string operator()(std::string_view text) const;

 private:
  bool takes_all_;
};

}  // namespace convoy
