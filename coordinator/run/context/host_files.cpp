#include "coordinator/run/context/host_files.h"

#include <fmt/core.h>

#include <numeric>

#include "common/file_operations/wildcards.h"
#include "common/formats/file_format.h"
#include "coordinator/plan/bind/input_files.h"

namespace convoy::run {
namespace {

// A run that is resumed may have drained the pipe, and no writer need come again.
std::string copy_unless_drained(Context& context, const std::string& step,
                                const std::string& path) {
  constexpr double writer_patience = 2;  // Seconds.
  const auto& pipe = context.pipe(step, path);
  while (!pipe.has_ended()) {
    if (!pipe.has_had_writer() && pipe.age() > writer_patience) {
      throw Failure("no writer has opened " + printable(path));
    }
    context.control.sleep(Milliseconds(10));
  }
  return pipe.origin();
}

}  // namespace

std::vector<schedule::HostId> hosts_of(const Context& context, const plan::FileInput& input) {
  const size_t count = context.workers.cluster().hosts.size();
  if (!input.is_local || count == 0) return {schedule::here};
  std::vector<schedule::HostId> hosts(count);
  std::iota(hosts.begin(), hosts.end(), 1);
  const auto names = context.workers.host_names();
  std::ranges::sort(
      hosts, {}, [&](schedule::HostId host) -> const auto& { return names[host]; });
  return hosts;
}

std::vector<HostFile> list_host_files(Context& context, const plan::Source& reader,
                                      const plan::CopyPipe& copy_pipe) {
  const auto& input = std::get<plan::FileInput>(reader.input);
  const auto hosts = hosts_of(context, input);
  std::vector<HostFile> files;
  if (hosts[0] == schedule::here) {
    const plan::NameExpander expander{
        [&] { context.control.check(); },
        [&](const std::string& path) {
          return copy_pipe ? copy_pipe(path) : copy_unless_drained(context, reader.step_name, path);
        }};
    for (const auto& stamp : plan::list_input_files(input, expander)) {
      // Rows are counted from the start of a file, for skipping them and for stopping.
      const bool may_divide = input.skip_rows == 0 && reader.reader.most_records == unlimited &&
                              !plan::is_pipe(stamp.path);
      for (const auto& part : may_divide ? divide_file(stamp, reader.reader, expander.while_waiting)
                                         : std::vector<FilePart>(1)) {
        files.push_back({schedule::here, stamp, part});
      }
    }
    return files;
  }
  const auto names = context.workers.host_names();
  const auto patterns = plan::patterns_of(input);
  std::map<std::tuple<std::string, uint64_t, int64_t>, schedule::HostId> holders;
  std::set<std::string> found_patterns;
  for (const auto host : hosts) {
    auto found = context.run_file_operation(host, {Search{patterns}});
    if (found.empty()) {
      context.notice(reader.logger, fmt::format("note: {} has no such file", names[host]));
    }
    plan::put_in_order(input, found);
    for (auto& [stamp, exists, inode, changed_ns, born_ns, content, problem] : found) {
      if (!problem.empty()) throw Failure(fmt::format("on {}: {}", names[host], problem));
      if (const auto first =
              holders.try_emplace({stamp.path, inode, changed_ns}, host).first->second;
          first != host) {
        throw Failure(fmt::format("{}: {} and {} see the very same file, which would load twice",
                                  printable(stamp.path), names[first], names[host]),
                      "leave LocalFiles out for files on shared storage");
      }
      found_patterns.insert(as_pattern(stamp.path));
      files.push_back({host, std::move(stamp)});
    }
  }
  for (const auto& pattern : patterns) {
    if (input.is_pattern() && !input.is_list ? !files.empty() : found_patterns.contains(pattern)) {
      continue;
    }
    throw Failure(printable(pattern) + ": no host has such a file",
                  "check FileName and DirectoryPath");
  }
  return files;
}

FileStamp with_host(const std::vector<std::string>& host_names, HostFile file) {
  file.stamp.path = schedule::on_host(host_names.at(file.host), file.stamp.path);
  return file.stamp;
}

}  // namespace convoy::run
