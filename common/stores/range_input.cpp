#include "common/stores/range_input.h"

#include <atomic>
#include <future>
#include <map>

#include "common/clock.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr uint64_t block_bytes = uint64_t{4} << 20;
constexpr uint64_t head_bytes = 1024;
constexpr uint64_t most_bytes = uint64_t{16} << 40;

class RangeInput final : public InputFile {
 public:
  RangeInput(const std::string& path, RangeSource source, WhileWaiting while_waiting)
      : InputFile(path), source_(std::move(source)), while_waiting_(std::move(while_waiting)) {
    for (size_t part = 0; part < source_.part_sizes.size(); ++part) {
      const uint64_t size = source_.part_sizes[part];
      if (size > most_bytes) throw Failure(printable(path) + ": the file claims more than 16 TB");
      for (uint64_t at = 0; at < size; at += block_bytes) {
        blocks_.push_back({part, at, std::min(block_bytes, size - at), size_ + at});
      }
      size_ += size;
    }
    for (uint32_t i = 0; i < source_.connections; ++i) {
      connections_.push_back(source_.connect([this] {
        if (is_closing_) throw Failure("the file is no longer wanted");
      }));
    }
  }
  RangeInput(const RangeInput&) = delete;
  ~RangeInput() override { is_closing_ = true; }

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) override {
    if (byte_offset >= size_) return false;
    // Telling a file's format must not cost a whole block, which a reader of columns may never
    // want.
    if (!current_number_ && size_ > block_bytes && byte_offset + wanted <= head_bytes) {
      if (head_.size() == 0) read_range(0, head_bytes, head_);
      out.append(head_.view().substr(byte_offset, wanted));
      return true;
    }
    const size_t number = block_at(byte_offset);
    if (current_number_ != number) fetch(number);
    out.append(current_.view().substr(byte_offset - blocks_[number].start, wanted));
    return true;
  }

  void read_range(uint64_t byte_offset, size_t count, Buffer& out) override {
    if (byte_offset > size_ || count > size_ - byte_offset) throw changed_while_read(name());
    while (count > 0) {
      const size_t number = block_at(byte_offset);
      const auto& block = blocks_[number];
      const uint64_t skipped = byte_offset - block.start;
      const uint64_t taken = std::min(count, block.bytes - skipped);
      if (current_number_ == number) {
        out.append(current_.view().substr(skipped, taken));
      } else {
        if (!for_ranges_) for_ranges_ = source_.connect(while_waiting_);
        out.append(for_ranges_(block.part, block.byte_offset + skipped, taken).view());
      }
      byte_offset += taken;
      count -= taken;
    }
  }

  bool can_seek() const override { return true; }
  uint64_t whole_size() override { return size_; }

  void check_unchanged() override {
    if (!source_.is_unchanged()) throw changed_while_read(name());
  }

 private:
  struct Block {
    size_t part;
    uint64_t byte_offset;  // In the part.
    uint64_t bytes;
    uint64_t start;  // In the whole.
  };

  size_t block_at(uint64_t byte_offset) const {
    return std::ranges::upper_bound(blocks_, byte_offset, {}, &Block::start) - blocks_.begin() - 1;
  }

  // A look at the first block alone fetches no others.
  void fetch(size_t number) {
    const size_t end = std::min(blocks_.size(), number + (number == 0 ? 1 : connections_.size()));
    std::erase_if(coming_,
                  [&](const auto& entry) { return entry.first < number || entry.first >= end; });
    for (size_t next = number; next < end; ++next) {
      if (coming_.contains(next)) continue;
      coming_[next] = std::async(std::launch::async, [this, next] {
        const auto& block = blocks_[next];
        return connections_[next % connections_.size()](block.part, block.byte_offset, block.bytes);
      });
    }
    while (coming_[number].wait_for(Milliseconds(50)) != std::future_status::ready) {
      if (while_waiting_) while_waiting_();
    }
    current_ = coming_.extract(number).mapped().get();
    current_number_ = number;
  }

  RangeSource source_;
  WhileWaiting while_waiting_;
  std::vector<Block> blocks_;
  uint64_t size_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::vector<RangeSource::Connection> connections_;
  RangeSource::Connection for_ranges_;
  Buffer head_;
  Buffer current_;
  std::optional<size_t> current_number_;
  std::map<size_t, std::future<Buffer>> coming_;  // Last, so that it is the first to be destroyed.
};

}  // namespace

std::unique_ptr<InputFile> open_ranges(const std::string& path, RangeSource source,
                                       const WhileWaiting& while_waiting) {
  return std::make_unique<RangeInput>(path, std::move(source), while_waiting);
}

}  // namespace convoy
