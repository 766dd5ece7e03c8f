#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/formats/file_format.h"
#include "worker/sinks/file/compressor.h"

namespace convoy {

// Writes the files of all instances of a writer into the staging area. It has one file open at a
// time, so their number costs no memory, but a FileFormat needs one for each instance. The plan
// must outlive it.
class OutputFiles {
 public:
  // `token` keeps its files apart from those of any other attempt.
  OutputFiles(const WriterPlan& plan, std::string token);

  // `record_ends` has the offset of the end of each record in `records`.
  void write(std::string_view records, std::span<const uint32_t> record_ends);
  // Once, after the last write. The files are then whole and on disk.
  std::vector<Output> finish();

 private:
  struct Instance {
    uint32_t part = 0;
    size_t output = 0;
    uint64_t bytes = 0;
    bool has_records = false;
    std::unique_ptr<FileEncoder> encoder;  // If the plan has a FileFormat.
  };

  void start_part(uint32_t index);
  std::string lead_of(const Output& output) const;
  void append(Instance& instance, std::string_view bytes);
  void close();

  const WriterPlan* plan_;
  std::string token_;
  OutputCompression compression_;
  std::vector<Output> outputs_;
  std::vector<Instance> instances_;
  uint32_t current_ = 0;
  uint64_t turn_bytes_ = 0;
  std::optional<Compressor> compressor_;
  size_t open_output_ = 0;
};

}  // namespace convoy
