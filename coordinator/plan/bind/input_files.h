#pragma once

#include <functional>

#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

// The files to read, in input order. Throws Failure if there is none, or one cannot be opened.
// `while_waiting` is called now and then while object storage is asked, and may throw.
std::vector<FileStamp> list_input_files(const FileInput& input,
                                        const std::function<void()>& while_waiting = {});

// For glob(3), on any host. A FileList is read here.
std::vector<std::string> patterns_of(const FileInput& input);
// The part of its path before any wildcard.
std::string fixed_folder_of(const FileInput& input);
// From the order in which its patterns have found them.
void put_in_order(const FileInput& input, std::vector<Sighting>& files);
// Whether the reader writes this file itself, so that no wildcard is to match it.
bool is_own_output(const FileInput& input, const std::string& path);

// Whether it can be read only once: a FIFO, or one of this process's own descriptors. The stamp of
// such an input has nothing but its path.
bool is_pipe(const std::string& path);
// What messages and error tables call this one of the inputs.
std::string label_of(const FileInput& input, const std::string& path);

// The objects whose paths match `name`, in which * and ? are wildcards. Throws Failure.
std::vector<std::string> matching_objects(const S3Access& access, const std::string& name,
                                          const std::function<void()>& while_waiting = {});

}  // namespace convoy::plan
