#include "worker/sinks/file/file_sink.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "common/hash.h"

namespace convoy {

// A worker of an earlier attempt may not have stopped yet, so each attempt has names of its own.
FileSink::FileSink(const TargetPlan& plan)
    : plan_(&plan), files_(plan.writer, to_hex(plan.stamp.attempt_lock)) {}

void FileSink::write(Batch& batch, std::string_view rows, const FindOrigins& /*find_origins*/) {
  record_ends_.resize(batch.record_ends.size() / sizeof(uint32_t));
  std::copy(batch.record_ends.begin(), batch.record_ends.end(),
            reinterpret_cast<char*>(record_ends_.data()));
  files_.write(rows, record_ends_);
  batch.counts.applied = static_cast<int64_t>(batch.rows);
  if (batch.error_records.empty()) return;
  const uint32_t source = batch.split.source;
  const auto path = fmt::format("{}/errors-{}-{}", plan_->writer.staging,
                                to_hex(plan_->stamp.attempt_lock), source);
  error_records_.try_emplace(source, path, O_WRONLY | O_CREAT | O_EXCL)
      .first->second.write(batch.error_records);
}

std::vector<Output> FileSink::finish() {
  auto outputs = files_.finish();
  for (const auto& [source, file] : error_records_) {
    file.sync();
  }
  return outputs;
}

std::unique_ptr<Sink> open_output(const TargetPlan& plan, Sessions& /*sessions*/) {
  return std::make_unique<FileSink>(plan);
}

}  // namespace convoy
