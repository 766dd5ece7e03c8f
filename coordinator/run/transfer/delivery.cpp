#include "coordinator/run/transfer/delivery.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "common/clock.h"
#include "common/formats/output_names.h"
#include "common/s3/client.h"
#include "common/text.h"
#include "coordinator/launch/process.h"

namespace convoy::run {
namespace {

constexpr uint64_t usual_piece_bytes = uint64_t{16} << 20;
constexpr uint64_t most_pieces = 10'000;
constexpr int most_crashes = 3;
constexpr Seconds abort_patience{5};
// A job that is told to stop has two seconds in all.
constexpr Milliseconds stopping_patience{750};

std::vector<std::string> send_pieces(const S3Access& access, const std::string& path,
                                     const std::string& upload, File& file,
                                     const Publisher& publisher) {
  const uint64_t size = file.stamp().size;
  const uint64_t piece_bytes = std::max(usual_piece_bytes, size / most_pieces + 1);
  std::vector<std::string> tags((size + piece_bytes - 1) / piece_bytes);
  std::atomic<size_t> next = 0;
  std::atomic<bool> is_given_up = false;
  std::vector<std::future<void>> senders;
  const std::shared_ptr<void> stops_senders(nullptr, [&](auto) { is_given_up = true; });
  while (senders.size() < access.connections) {
    senders.push_back(std::async(std::launch::async, [&] {
      s3::Client client(access, [&] {
        if (is_given_up) throw Failure("the upload is given up");
      });
      for (size_t i = 0; !is_given_up && (i = next++) < tags.size();) {
        tags[i] = client.put_piece(
            path, upload, i + 1,
            {&file, i * piece_bytes, std::min(piece_bytes, size - i * piece_bytes)});
      }
    }));
  }
  for (size_t busy = senders.size(); busy > 0; publisher.while_waiting()) {
    for (auto& sender : senders) {
      if (!sender.valid() || sender.wait_for(Milliseconds(10)) != std::future_status::ready) {
        continue;
      }
      sender.get();
      --busy;
    }
  }
  return tags;
}

// If that fails, the state keeps the upload's name for the next run.
void try_to_abort(const S3Access& access, const std::string& path, Output& output,
                  Milliseconds patience, const std::function<void()>& while_waiting) {
  try {
    const auto end = steady_now() + patience;
    s3::Client(access, [&] {
      while_waiting();
      if (steady_now() > end) throw Failure("the storage does not answer");
    }).abort_upload(path, output.upload);
    output.upload.clear();
  } catch (const Failure&) {
    return;
  }
}

void upload(const S3Access& access, Output& output, const Publisher& publisher) {
  const auto path = access.is_in_parts ? s3::part_path(output.path, 0) : output.path;
  if (!output.upload.empty()) {
    try_to_abort(access, path, output, abort_patience, publisher.while_waiting);
  }
  s3::Client client(access, publisher.while_waiting);
  File file(output.staged_path, O_RDONLY);
  if (const uint64_t size = file.stamp().size; size <= usual_piece_bytes) {
    return client.put(path, {&file, 0, size});
  }
  output.upload = client.begin_upload(path);
  try {
    publisher.store();
    client.complete_upload(path, output.upload,
                           send_pieces(access, path, output.upload, file, publisher));
    output.upload.clear();
  } catch (const Failure&) {
    try_to_abort(access, path, output, abort_patience, publisher.while_waiting);
    throw;
  } catch (...) {
    try_to_abort(access, path, output, stopping_patience, [] {});
    throw;
  }
}

// In a process of its own, which the module may take down with it.
void pour(const Module& module, const Output& output, const Publisher& publisher) {
  for (int crashes = 1;; ++crashes) {
    const auto init = launch::memory_file(module.init);
    const auto said = launch::memory_file("");
    launch::Process worker({.arguments = {launch::program_folder() + "/convoy-worker", "pour",
                                          module.library, output.path, output.staged_path},
                            .input = init.get(),
                            .output = said.get(),
                            .ends_with_parent = true});
    auto end = worker.poll();
    for (; !end; end = worker.poll()) {
      std::this_thread::sleep_for(Milliseconds(5));
      publisher.while_waiting();
    }
    // Its exit code could be the module's own.
    const auto verdict = read_file(launch::path_of(said));
    if (verdict == "\n") return;
    if (!verdict.empty()) throw Failure(std::string(trim(verdict)));
    if (crashes == most_crashes) {
      throw Failure(fmt::format("{}: the worker that ran the module {}, {} times",
                                printable(module.library), *end, crashes));
    }
  }
}

}  // namespace

void check_no_later_parts(const S3Access& access, const std::string& path,
                          const std::function<void()>& while_waiting) {
  s3::Client client(access, while_waiting);
  for (const auto& part : s3::list_parts(client, path)) {
    if (part.path == s3::part_path(path, 0)) continue;
    throw Failure(printable(part.path) +
                      " is left from an earlier export, and would be read as a part of this one",
                  "remove the old parts, or name another S3Object");
  }
}

std::vector<std::string> stale_objects(const S3Access& access, const WriterPlan& plan,
                                       const std::vector<Output>& outputs,
                                       const std::function<void()>& while_waiting) {
  if (!s3::is_object(plan.path) || (plan.instances == 1 && plan.max_file_bytes == unlimited)) {
    return {};
  }
  const auto first = output_path(plan, 1, 1);
  std::set<std::string> there;
  try {
    const std::string start(first.begin(), std::ranges::mismatch(first, plan.path).in1);
    for (auto& object : s3::Client(access, while_waiting).list(start)) {
      there.insert(std::move(object.path));
    }
  } catch (const Failure&) {
    return {};
  }
  return stale_parts(plan, outputs, [&](const std::string& path) { return there.contains(path); });
}

void deliver(const Supply& supply, std::vector<Output>& outputs, const Publisher& publisher) {
  for (auto& output : outputs) {
    if (output.publication == Publication::Done) continue;
    supply.module.library.empty() ? upload(supply.s3, output, publisher)
                                  : pour(supply.module, output, publisher);
    output.publication = Publication::Done;
    publisher.store();
  }
}

}  // namespace convoy::run
