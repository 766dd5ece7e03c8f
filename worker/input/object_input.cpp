#include "worker/input/object_input.h"

#include <atomic>
#include <future>
#include <map>

#include "common/clock.h"
#include "common/s3/client.h"

namespace convoy {
namespace {

constexpr uint64_t block_bytes = uint64_t{4} << 20;

class ObjectInput final : public InputFile {
 public:
  ObjectInput(const std::string& path, const S3Access& access,
              const std::function<void()>& while_waiting)
      : InputFile(path),
        access_(access),
        while_waiting_(while_waiting),
        client_(access, while_waiting),
        objects_(s3::objects_of(client_, access, path)) {
    for (const auto& object : objects_) {
      for (uint64_t at = 0; at < object.size; at += block_bytes) {
        blocks_.push_back({&object, at, size_ + at});
      }
      size_ += object.size;
    }
    for (uint32_t i = 0; i < access.connections; ++i) {
      connections_.emplace_back(access, [this] {
        if (is_closing_) throw Failure("the object is no longer wanted");
      });
    }
  }
  ObjectInput(const ObjectInput&) = delete;
  ~ObjectInput() override { is_closing_ = true; }

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) override {
    if (byte_offset >= size_) return false;
    const size_t number =
        std::ranges::upper_bound(blocks_, byte_offset, {}, &Block::start) - blocks_.begin() - 1;
    if (current_number_ != number) fetch(number);
    out.append(current_.view().substr(byte_offset - blocks_[number].start, wanted));
    return true;
  }

  uint64_t whole_size() override { return size_; }

  void check_unchanged() override {
    if (s3::objects_of(client_, access_, name()) != objects_) throw changed_while_read(name());
  }

 private:
  struct Block {
    const s3::Object* object;
    uint64_t byte_offset;  // In the object.
    uint64_t start;        // In the whole.
  };

  // A look at the first block alone fetches no others.
  void fetch(size_t number) {
    const size_t end = std::min(blocks_.size(), number + (number == 0 ? 1 : connections_.size()));
    std::erase_if(coming_,
                  [&](const auto& entry) { return entry.first < number || entry.first >= end; });
    for (size_t next = number; next < end; ++next) {
      if (coming_.contains(next)) continue;
      coming_[next] = std::async(std::launch::async, [this, next] {
        const auto& [object, byte_offset, start] = blocks_[next];
        return connections_[next % connections_.size()].read(
            *object, byte_offset, std::min(block_bytes, object->size - byte_offset));
      });
    }
    while (coming_[number].wait_for(Milliseconds(50)) != std::future_status::ready) {
      if (while_waiting_) while_waiting_();
    }
    current_ = coming_.extract(number).mapped().get();
    current_number_ = number;
  }

  S3Access access_;
  std::function<void()> while_waiting_;
  s3::Client client_;
  std::vector<s3::Object> objects_;
  std::vector<Block> blocks_;
  uint64_t size_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::vector<s3::Client> connections_;
  Buffer current_;
  std::optional<size_t> current_number_;
  std::map<size_t, std::future<Buffer>> coming_;  // Last, so that it is the first to be destroyed.
};

}  // namespace

std::unique_ptr<InputFile> open_object(const std::string& path, const S3Access& access,
                                       const std::function<void()>& while_waiting) {
  return std::make_unique<ObjectInput>(path, access, while_waiting);
}

}  // namespace convoy
