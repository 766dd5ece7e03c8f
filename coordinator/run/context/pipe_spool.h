#pragma once

#include <atomic>
#include <exception>
#include <thread>
#include "common/clock.h"
#include "common/file.h"

namespace convoy::run {

// Copies a pipe to a file as its bytes come, so that they can be read again after the loss of a
// worker. The file has no name, and goes when the coordinator does.
class PipeSpool {
 public:
  // Does not wait for a writer. Throws Failure.
  PipeSpool(std::string path, const std::string& folder);

  // For Scan.
  std::string origin() const;
  const std::string& path() const { return path_; }
  double age() const { return clock_.seconds(); }
  uint64_t size() const { return size_; }
  bool has_had_writer() const { return has_had_writer_; }
  // Throws if the copying has failed.
  bool has_ended() const;
  // Waits until the pipe has ended or has given `bytes`, but no longer than `patience`.
  void await(uint64_t bytes, Milliseconds patience) const;
  // Once it has ended. A hash of the bytes stands in for the time.
  FileStamp stamp() const { return {path_, size_, static_cast<int64_t>(hash_)}; }

 private:
  void copy(const std::stop_token& stop);

  std::string path_;
  Stopwatch clock_;
  Descriptor pipe_;
  File spool_;
  std::atomic<uint64_t> size_ = 0;
  uint64_t hash_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> has_had_writer_ = false;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace convoy::run
