#include "common/formats/byte_stream.h"

#include <algorithm>

#include "common/charset.h"
#include "common/formats/field_layout.h"
#include "common/stores/archives/archive_members.h"
#include "common/stores/archives/decompress.h"
#include "common/stores/archives/detect_container.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;

class Utf8Stream final : public ByteStream {
 public:
  Utf8Stream(Buffer start, std::unique_ptr<ByteStream> source, const std::string& charset,
             std::string whole_file)
      : input_(std::move(start)),
        source_(std::move(source)),
        charset_(charset),
        whole_file_(std::move(whole_file)) {}

  bool read(Buffer& out, size_t wanted) override {
    if (ended_) return false;
    ended_ = !source_->read(input_, std::min(wanted, block_bytes));
    // EBCDIC has two line ends, and iconv makes only one of them a line feed.
    if (is_ebcdic_) std::replace(input_.data(), input_.data() + input_.size(), '\x15', '\x25');
    input_.drop_front(charset_.decode(input_.view(), false, out));
    if (ended_ && input_.size() > 0 && !whole_file_.empty()) {
      throw DamagedInput(whole_file_, "the file is cut off in the middle of a character");
    }
    if (ended_) charset_.decode(input_.view(), true, out);
    return true;
  }

 private:
  Buffer input_;
  std::unique_ptr<ByteStream> source_;
  Charset charset_;
  std::string whole_file_;
  bool is_ebcdic_ = charset_.encode("\n") == "\x25";
  bool ended_ = false;
};

// The one member of an archive, which may itself be compressed.
class OnlyMemberStream final : public ByteStream {
 public:
  OnlyMemberStream(InputFile& archive, Container container, RecordFormat format)
      : member_(open_only_member(archive, container)),
        stream_(open_decompressed(*member_, format).stream) {}

  bool read(Buffer& out, size_t wanted) override { return stream_->read(out, wanted); }

 private:
  std::unique_ptr<InputFile> member_;
  std::unique_ptr<ByteStream> stream_;
};

}  // namespace

Decompressed open_decompressed(InputFile& file, RecordFormat format) {
  const auto container =
      format == RecordFormat::CopyText
          ? Container()
          : detect_container(file, is_fixed_layout(format) ? Content::AnyBytes : Content::Text);
  if (container.archive != ArchiveFormat::None) {
    return {std::make_unique<OnlyMemberStream>(file, container, format), true};
  }
  return {decompress(file, container.compression), container.compression != Compression::None};
}

std::unique_ptr<ByteStream> to_utf8(Buffer start, std::unique_ptr<ByteStream> source,
                                    const std::string& charset, std::string whole_file) {
  return std::make_unique<Utf8Stream>(std::move(start), std::move(source), charset,
                                      std::move(whole_file));
}

}  // namespace convoy
