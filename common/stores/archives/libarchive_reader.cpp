#include "common/stores/archives/libarchive_reader.h"

#include <archive.h>
#include <unistd.h>

#include <clocale>

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;

// libarchive converts names to the thread's character set, and loses those that do not fit.
class Utf8Locale {
 public:
  Utf8Locale() {
    static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(before_); }

 private:
  locale_t before_;
};

}  // namespace

LibarchiveReader::LibarchiveReader(InputFile& file, std::string format,
                                   std::unique_ptr<ByteStream> decompressed)
    : file_(&file),
      format_(std::move(format)),
      decompressed_(std::move(decompressed)),
      handle_(archive_read_new(), archive_read_free) {
  if (!handle_) throw std::bad_alloc();
}

bool LibarchiveReader::open() {
  if (!decompressed_) {
    archive_read_set_seek_callback(
        handle(), [](archive*, void* self, la_int64_t offset, int whence) -> la_int64_t {
          auto& reader = *static_cast<LibarchiveReader*>(self);
          return reader.guarded([&] { return reader.seek(offset, whence); });
        });
  }
  const auto on_read = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    auto& reader = *static_cast<LibarchiveReader*>(self);
    return reader.guarded([&] { return reader.read_block(bytes); });
  };
  const int status = archive_read_open(handle(), this, nullptr, on_read, nullptr);
  rethrow();
  return status == ARCHIVE_OK;
}

archive_entry* LibarchiveReader::next_entry() {
  const Utf8Locale locale;
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(handle(), &entry);
  rethrow();
  if (status == ARCHIVE_EOF) return nullptr;
  // A warning is about the spelling of a name, or about attributes that do not matter here.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw damage();
  return entry;
}

bool LibarchiveReader::read(Buffer& out, size_t wanted) {
  const auto count = archive_read_data(handle(), out.room(wanted), wanted);
  rethrow();
  if (count < 0) throw damage();
  out.grow(count);
  return count > 0;
}

DamagedInput LibarchiveReader::damage() const {
  // A zip file is read from its end, so reaching that says nothing.
  if (has_reached_end_ &&
      (archive_format(handle()) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_ZIP) {
    return DamagedInput::cut_off(file_->name(), format_);
  }
  const char* reason = archive_error_string(handle());
  return DamagedInput::unreadable(file_->name(), format_,
                                  reason != nullptr ? reason : "it is damaged");
}

bool LibarchiveReader::has_used_all() {
  Buffer rest;
  while (file_->read(archive_filter_bytes(handle(), -1), 1, rest) && rest.size() == 0) {
    file_->wait();
  }
  return rest.size() == 0;
}

void LibarchiveReader::read_to_end() {
  for (const void* bytes = nullptr; !has_reached_end_;) read_block(&bytes);
}

int64_t LibarchiveReader::read_block(const void** bytes) {
  block_.truncate(0);
  for (bool goes_on = true; goes_on && block_.size() == 0; file_->wait()) {
    if (while_reading) while_reading();
    goes_on = decompressed_ ? decompressed_->read(block_, block_bytes)
                            : file_->read(byte_offset_, block_bytes, block_);
  }
  if (on_block) on_block(byte_offset_, block_.view());
  *bytes = block_.data();
  byte_offset_ += block_.size();
  has_reached_end_ = block_.size() == 0;
  return static_cast<int64_t>(block_.size());
}

int64_t LibarchiveReader::seek(int64_t offset, int whence) {
  if (whence == SEEK_SET) byte_offset_ = 0;
  if (whence == SEEK_END) byte_offset_ = file_->whole_size();
  byte_offset_ += offset;
  return static_cast<int64_t>(byte_offset_);
}

// An exception must not pass through libarchive.
int64_t LibarchiveReader::guarded(const std::function<int64_t()>& callback) {
  try {
    return callback();
  } catch (...) {
    failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void LibarchiveReader::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace convoy
