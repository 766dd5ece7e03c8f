#pragma once

#include <map>

#include "common/file.h"
#include "worker/sinks/file/output_files.h"
#include "worker/sinks/sink.h"

namespace convoy {

// Writes a target's files in its staging folder. Having no ledger, it keeps the readers' malformed
// records there too. The plan must outlive it.
class FileSink final : public Sink {
 public:
  explicit FileSink(const TargetPlan& plan);

  void write(Batch& batch, std::string_view rows, const FindOrigins& find_origins) override;
  std::vector<Output> finish() override;

 private:
  const TargetPlan* plan_;
  OutputFiles files_;
  std::vector<uint32_t> record_ends_;
  std::map<uint32_t, File> error_records_;  // By source.
};

std::unique_ptr<Sink> open_output(const TargetPlan& plan, Sessions& sessions);

}  // namespace convoy
