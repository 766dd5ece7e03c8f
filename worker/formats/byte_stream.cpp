#include "worker/formats/byte_stream.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "common/charset.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;

class PlainStream final : public ByteStream {
 public:
  explicit PlainStream(File& file) : file_(&file) {}

  bool read(Buffer& out, size_t wanted) override {
    const size_t count = file_->read(out.room(wanted), wanted);
    out.grow(count);
    return count > 0;
  }

 private:
  File* file_;
};

// A file of one or more compressed members, one after another.
class PackedStream : public ByteStream {
 public:
  PackedStream(File& file, const char* format) : file_(&file), format_(format) {}

  bool read(Buffer& out, size_t wanted) final {
    if (input_.empty()) {
      input_ = {block_.room(block_bytes), file_->read(block_.room(block_bytes), block_bytes)};
    }
    const bool exhausted = input_.empty();
    if (exhausted && between_members_) return false;
    const size_t before = out.size();
    between_members_ = inflate_some(input_, out, std::min(wanted, block_bytes * 16));
    if (exhausted && !between_members_ && out.size() == before) {
      throw Failure(fmt::format("{}: the {} data is cut off", printable(file_->path()), format_),
                    "the file is incomplete; fetch it again, or wait until it has been written");
    }
    return true;
  }

 protected:
  // Returns whether a member has just ended.
  virtual bool inflate_some(std::string_view& input, Buffer& out, size_t wanted) = 0;

  Failure damaged(const char* reason) const {
    return Failure(fmt::format("{}: the {} data cannot be unpacked: {}", printable(file_->path()),
                               format_, reason));
  }

 private:
  File* file_;
  const char* format_;
  Buffer block_;
  std::string_view input_;
  bool between_members_ = false;
};

class GzipStream final : public PackedStream {
 public:
  explicit GzipStream(File& file) : PackedStream(file, "gzip") {
    if (inflateInit2(&state_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state_); }

 private:
  bool inflate_some(std::string_view& input, Buffer& out, size_t wanted) override {
    // Tapes and block devices pad the last member with zeros.
    while (ended_ && input.starts_with('\0')) input.remove_prefix(1);
    if (ended_ && input.empty()) return true;
    state_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(out.room(wanted));
    state_.avail_out = static_cast<uInt>(wanted);
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw damaged(state_.msg != nullptr ? state_.msg : zError(status));
    }
    input.remove_prefix(input.size() - state_.avail_in);
    out.grow(wanted - state_.avail_out);
    ended_ = status == Z_STREAM_END;
    if (ended_) inflateReset(&state_);
    return ended_;
  }

  z_stream state_{};
  bool ended_ = false;
};

class ZstdStream final : public PackedStream {
 public:
  explicit ZstdStream(File& file) : PackedStream(file, "zstd") {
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

class Utf8Stream final : public ByteStream {
 public:
  Utf8Stream(Buffer start, std::unique_ptr<ByteStream> source, const std::string& charset)
      : input_(std::move(start)), source_(std::move(source)), charset_(charset) {}

  bool read(Buffer& out, size_t wanted) override {
    if (ended_) return false;
    ended_ = !source_->read(input_, std::min(wanted, block_bytes));
    // EBCDIC has two line ends, and iconv makes only one of them a line feed.
    if (is_ebcdic_) std::replace(input_.data(), input_.data() + input_.size(), '\x15', '\x25');
    input_.drop_front(charset_.decode(input_.view(), ended_, out));
    return true;
  }

 private:
  Buffer input_;
  std::unique_ptr<ByteStream> source_;
  Charset charset_;
  bool is_ebcdic_ = charset_.encode("\n") == "\x25";
  bool ended_ = false;
};

}  // namespace

Unpacked unpack(File& file) {
  std::array<char, 4> bytes{};
  const std::string_view magic(bytes.data(), file.read_at(bytes.data(), bytes.size(), 0));
  const auto name = lower(file.path());
  if (magic.starts_with("\x1F\x8B") || name.ends_with(".gz")) {
    return {std::make_unique<GzipStream>(file), true};
  }
  if (magic == "\x28\xB5\x2F\xFD" || name.ends_with(".zst")) {
    return {std::make_unique<ZstdStream>(file), true};
  }
  if (magic == "PK\3\4") {
    throw Failure(printable(file.path()) + ": zip files and spreadsheets are not supported",
                  "unpack it or save it as CSV; gzip and zstd files are read as they are");
  }
  return {std::make_unique<PlainStream>(file), false};
}

std::unique_ptr<ByteStream> to_utf8(Buffer start, std::unique_ptr<ByteStream> source,
                                    const std::string& charset) {
  return std::make_unique<Utf8Stream>(std::move(start), std::move(source), charset);
}

}  // namespace convoy
