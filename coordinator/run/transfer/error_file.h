#pragma once

#include <functional>
#include "common/messages/state.h"

namespace convoy::run {

// A reader's RecordErrorFileName.

// Found out before the step, rather than after its rows are committed. Throws Failure.
void check_error_file(const std::string& path);

using TakeBytes = std::function<void(std::string_view)>;

// Writes the records that `read` gives, after those of any earlier step or source of this run that
// has the same file.
void publish_error_file(const std::string& path, const JobState& job, StepState& step,
                        const std::function<void(const TakeBytes&)>& read);

// The length to which `append_error_records` will add.
FileStamp measure_error_file(const std::string& path);
// Safe to repeat, since it first cuts off what was added since `before`.
void append_error_records(const FileStamp& before,
                          const std::function<void(const TakeBytes&)>& read);

// The first `size` bytes of a file, in pieces.
void read_start(const std::string& path, uint64_t size, const TakeBytes& take);

}  // namespace convoy::run
