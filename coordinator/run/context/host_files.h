#pragma once

// A reader's files, whether all hosts share them or each has its own.

#include "coordinator/plan/bind/name_expander.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// Those on which the reader's files are looked for, in order of name.
std::vector<schedule::HostId> hosts_of(const Context& context, const plan::FileInput& input);

struct HostFile {
  schedule::HostId host;  // `here` if all share it.
  FileStamp stamp;
  FilePart part;  // A file is listed once for each of its parts.
};

// In input order: by host, and on each as the reader sorts them. Throws Failure if there is none,
// or if two hosts have the very same file. A pipe whose members are named is read to its end, by
// `copy_pipe` if that is given; otherwise a pipe to which no writer comes soon counts as missing.
std::vector<HostFile> list_host_files(Context& context, const plan::Source& reader,
                                      const plan::CopyPipe& copy_pipe = {});

// As the job's state has it.
FileStamp with_host(const std::vector<std::string>& host_names, HostFile file);

}  // namespace convoy::run
