#include "worker/sinks/table/reject_text.h"

#include <fmt/core.h>

#include "common/text.h"

namespace convoy {

std::string describe_reject(std::string_view path, uint64_t line, const Cause& cause) {
  return fmt::format("{}:{}: {}{}", printable(path), line,
                     cause.field.empty() ? "" : fmt::format("field {}: ", cause.field),
                     cause.message);
}

void add_batch(Written& written, Batch& batch) {
  written.counts += batch.counts;
  written.row_hashes += batch.row_hashes;
  for (auto& sample : batch.samples) add_sample(written.samples, std::move(sample));
  for (const auto& reject : batch.rejects) {
    const uint64_t line = reject.origin.line;
    if (written.samples.size() == max_samples && written.samples.back().line < line) continue;
    add_sample(written.samples,
               {batch.split.id.file, line, describe_reject(batch.split.path, line, reject.cause)});
  }
}

ServerText::ServerText(pg::Connection& session)
    : takes_all_(
          is_one_of(session.run("SHOW server_encoding").front().text(0), {"UTF8", "SQL_ASCII"})) {}

std::string ServerText::operator()(std::string_view text) const {
  if (takes_all_) return std::string(text);
  std::string result;
  for (const char c : text) {
    result += is_ascii(c) ? std::string(1, c) : fmt::format("\\x{:02X}", c & 0xFF);
  }
  return result;
}

}  // namespace convoy
