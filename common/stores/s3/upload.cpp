#include "common/stores/s3/upload.h"

#include <fcntl.h>

#include <atomic>
#include <future>

#include "common/clock.h"
#include "common/stores/s3/client.h"

namespace convoy::s3 {
namespace {

constexpr uint64_t usual_piece_bytes = uint64_t{16} << 20;
constexpr uint64_t most_pieces = 10'000;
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
      Client client(access, [&] {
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
    Client(access, [&] {
      while_waiting();
      if (steady_now() > end) throw Failure("the storage does not answer");
    }).abort_upload(path, output.upload);
    output.upload.clear();
  } catch (const Failure&) {
    return;
  }
}

}  // namespace

void upload(const S3Access& access, Output& output, const Publisher& publisher) {
  const auto path = access.is_in_parts ? part_path(output.path, 0) : output.path;
  if (!output.upload.empty()) {
    try_to_abort(access, path, output, abort_patience, publisher.while_waiting);
  }
  Client client(access, publisher.while_waiting);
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

}  // namespace convoy::s3
