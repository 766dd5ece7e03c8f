#include "worker/sinks/file/compressor.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

namespace convoy {

void Compressor::Abandon::operator()(archive* handle) const { archive_write_free(handle); }

Compressor::Compressor(const std::string& path, std::string shown_path,
                       OutputCompression compression, uint64_t zip_bytes)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND, 0666), shown_path_(std::move(shown_path)) {
  if (compression == OutputCompression::Gzip) gzip_.emplace();
  if (gzip_ || compression == OutputCompression::None) return;
  archive_.reset(archive_write_new());
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!archive_ || !entry) throw std::bad_alloc();
  auto* const handle = archive_.get();
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  if (compression == OutputCompression::Zip) {
    archive_write_set_format_zip(handle);
    const std::filesystem::path member(without_compression_ending(shown_path_));
    archive_entry_copy_pathname(entry.get(), member.filename().c_str());
    archive_entry_set_size(entry.get(), static_cast<int64_t>(zip_bytes));
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  } else {
    archive_write_set_format_raw(handle);
    check(archive_write_add_filter_zstd(handle) == ARCHIVE_OK);
  }
  archive_write_set_bytes_in_last_block(handle, 1);
  check(archive_write_open_fd(handle, file_.fd()) == ARCHIVE_OK);
  check(archive_write_header(handle, entry.get()) >= ARCHIVE_WARN);
}

void Compressor::check(bool succeeded) const {
  if (succeeded) return;
  if (archive_) errno = archive_errno(archive_.get()) > 0 ? archive_errno(archive_.get()) : EIO;
  throw file_failure(shown_path_, "write");
}

void Compressor::write(std::string_view bytes) {
  put(gzip_ ? gzip_->compress(bytes, false) : bytes);
}

void Compressor::put(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = archive_ ? archive_write_data(archive_.get(), bytes.data(), bytes.size())
                                : ::write(file_.fd(), bytes.data(), bytes.size());
    if (count < 0 && !archive_ && errno == EINTR) continue;
    check(count > 0);
    bytes.remove_prefix(count);
  }
}

void Compressor::finish() {
  if (gzip_) put(gzip_->compress({}, true));
  check(!archive_ || archive_write_close(archive_.get()) == ARCHIVE_OK);
}

}  // namespace convoy
