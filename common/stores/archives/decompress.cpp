#include "common/stores/archives/decompress.h"

#include <archive.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>

#include "common/stores/archives/libarchive_reader.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;

class PlainStream final : public ByteStream {
 public:
  explicit PlainStream(InputFile& file) : file_(&file) {}

  bool read(Buffer& out, size_t wanted) override {
    const size_t before = out.size();
    const bool goes_on = file_->read(byte_offset_, wanted, out);
    byte_offset_ += out.size() - before;
    return goes_on;
  }

 private:
  InputFile* file_;
  uint64_t byte_offset_ = 0;
};

// A file of one or more compressed frames, one after another.
class CompressedStream : public ByteStream {
 public:
  CompressedStream(InputFile& file, const char* format)
      : source_(file), name_(file.name()), format_(format) {}

  bool read(Buffer& out, size_t wanted) final {
    bool exhausted = false;
    if (input_.empty()) {
      block_.truncate(0);
      exhausted = !source_.read(block_, block_bytes);
      input_ = block_.view();
    }
    if (input_.empty() && between_frames_) return !exhausted;
    const size_t before = out.size();
    between_frames_ = inflate_some(input_, out, std::min(wanted, block_bytes * 16));
    if (exhausted && !between_frames_ && out.size() == before) {
      throw DamagedInput::cut_off(name_, format_);
    }
    return true;
  }

 protected:
  // Returns whether a frame has just ended.
  virtual bool inflate_some(std::string_view& input, Buffer& out, size_t wanted) = 0;

  DamagedInput damaged(const char* reason) const {
    return DamagedInput::unreadable(name_, format_, reason);
  }

 private:
  PlainStream source_;
  std::string name_;
  const char* format_;
  Buffer block_;
  std::string_view input_;
  bool between_frames_ = false;
};

class GzipStream final : public CompressedStream {
 public:
  explicit GzipStream(InputFile& file) : CompressedStream(file, "gzip") { start_member(); }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    has_header_ = false;
  }

  // Left to itself, the library forgets how far it has got in a header that comes in pieces.
  int inflate() {
    if (!has_header_) {
      const int status = isal_read_gzip_header(&state_, &header_);
      if (status != ISAL_DECOMP_OK) return status;
      has_header_ = true;
    }
    return isal_inflate(&state_);
  }

  bool inflate_some(std::string_view& input, Buffer& out, size_t wanted) override {
    // Tapes and block devices pad the last frame with zeros.
    while (ended_ && input.starts_with('\0')) input.remove_prefix(1);
    if (ended_ && input.empty()) return true;
    if (ended_ && input[0] != '\x1F') throw damaged("other bytes follow its end");
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = static_cast<uint32_t>(input.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.room(wanted));
    state_.avail_out = static_cast<uint32_t>(wanted);
    if (const int status = inflate(); status < 0) {
      throw damaged(status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                    : has_header_                     ? "its data is invalid"
                                                      : "its header is invalid");
    }
    input.remove_prefix(input.size() - state_.avail_in);
    out.grow(wanted - state_.avail_out);
    ended_ = state_.block_state == ISAL_BLOCK_FINISH;
    if (ended_) start_member();
    return ended_;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_header_ = false;
  bool ended_ = false;
};

class ZstdStream final : public CompressedStream {
 public:
  explicit ZstdStream(InputFile& file) : CompressedStream(file, "zstd") {
    if (!state_) throw std::bad_alloc();
  }

 private:
  bool inflate_some(std::string_view& input, Buffer& out, size_t wanted) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{out.room(wanted), wanted, 0};
    const size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) throw damaged(ZSTD_getErrorName(status));
    input.remove_prefix(from.pos);
    out.grow(to.pos);
    return status == 0;
  }

  std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> state_{ZSTD_createDStream(),
                                                                  ZSTD_freeDStream};
};

// A format that libarchive decompresses. Unlike the others, it waits for a spool that is dry.
class FilteredStream final : public ByteStream {
 public:
  FilteredStream(InputFile& file, const char* format, int (*support_filter)(archive*))
      : name_(file.name()), format_(format), reader_(file, format) {
    support_filter(reader_.handle());
    archive_read_support_format_raw(reader_.handle());
    archive_read_support_format_empty(reader_.handle());
  }

  bool read(Buffer& out, size_t wanted) override {
    if (!is_open_) open();
    if (has_data_ && reader_.read(out, std::min(wanted, block_bytes * 16))) return true;
    has_data_ = false;
    // libarchive stops in silence at a later frame whose start is damaged or cut off.
    if (!reader_.has_used_all()) {
      throw DamagedInput::unreadable(name_, format_, "other bytes follow its end");
    }
    return false;
  }

 private:
  void open() {
    if (!reader_.open()) throw reader_.damage();
    // libarchive hands on as they are the bytes that no filter knows.
    if (archive_filter_code(reader_.handle(), 0) == ARCHIVE_FILTER_NONE) {
      throw DamagedInput::unreadable(name_, format_, "its header is missing");
    }
    has_data_ = reader_.next_entry() != nullptr;
    is_open_ = true;
  }

  std::string name_;
  const char* format_;
  LibarchiveReader reader_;
  bool is_open_ = false;
  bool has_data_ = false;
};

// pzstd starts with a skippable frame, which has any of sixteen magic numbers.
bool starts_as_zstd(InputFile& file) {
  if (file.starts_with("\x28\xB5\x2F\xFD")) return true;
  for (char first = 0x50; first <= 0x5F; ++first) {
    if (file.starts_with(first + std::string("\x2A\x4D\x18"))) return true;
  }
  return false;
}

// Text may start with "BZh" too, so the mark of a first block or of the end must follow.
bool starts_as_bzip2(InputFile& file) {
  if (!file.starts_with("BZh")) return false;
  for (char level = '1'; level <= '9'; ++level) {
    const auto start = std::string("BZh") + level;
    if (file.starts_with(start + "1AY&SY") || file.starts_with(start + "\x17rE8P\x90")) return true;
  }
  return false;
}

}  // namespace

Compression compression_by_magic(InputFile& file) {
  if (file.starts_with("\x1F\x8B")) return Compression::Gzip;
  if (starts_as_zstd(file)) return Compression::Zstd;
  if (starts_as_bzip2(file)) return Compression::Bzip2;
  return file.starts_with("\xFD\x37zXZ") ? Compression::Xz : Compression::None;
}

std::unique_ptr<ByteStream> decompress(InputFile& file, Compression compression) {
  switch (compression) {
    case Compression::Gzip: return std::make_unique<GzipStream>(file);
    case Compression::Zstd: return std::make_unique<ZstdStream>(file);
    case Compression::Bzip2:
      return std::make_unique<FilteredStream>(file, "bzip2", archive_read_support_filter_bzip2);
    case Compression::Xz:
      return std::make_unique<FilteredStream>(file, "xz", archive_read_support_filter_xz);
    case Compression::None: break;
  }
  return std::make_unique<PlainStream>(file);
}

}  // namespace convoy
