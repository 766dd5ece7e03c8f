#include "coordinator/run/bteq/export_file.h"

#include <fcntl.h>

#include <filesystem>

#include "common/formats/output_names.h"

namespace convoy::run {
namespace {

constexpr int appending = O_WRONLY | O_APPEND | O_CREAT;
constexpr mode_t usual_mode = 0666;

}  // namespace

ExportFile::ExportFile(std::string path) : path_(std::move(path)) {
  std::error_code unknown;
  if (is_stream(path_)) {
    stream_.emplace(path_, appending, usual_mode);
  } else if (std::filesystem::is_symlink(path_, unknown) ||
             std::filesystem::exists(path_, unknown)) {
    const File is_writable(path_, appending, usual_mode);
  } else {
    pending_.emplace(path_, usual_mode);
  }
}

void ExportFile::publish() {
  if (pending_) pending_->publish();
  pending_.reset();
}

void ExportFile::add(const report::Answer& answer) {
  if (stream_) return answer.write([&](std::string_view bytes) { stream_->write(bytes); });
  if (pending_) {
    answer.write([&](std::string_view bytes) { pending_->write(bytes); });
    return publish();
  }
  // Opened anew, since an OS command may have moved or removed it.
  File file(path_, appending, usual_mode);
  const uint64_t size = file.stamp().size;
  try {
    answer.write([&](std::string_view bytes) { file.write(bytes); });
    file.sync();
  } catch (const Failure&) {
    std::error_code ignored;
    std::filesystem::resize_file(path_, size, ignored);
    throw;
  }
}

}  // namespace convoy::run
