#pragma once

#include <map>
#include <memory>

#include "common/messages/control.h"
#include "worker/formats/byte_stream.h"
#include "worker/formats/tokenizer.h"

namespace convoy {

// Cuts one file into splits. Where it cuts depends on the file's content and the plan alone, so
// every attempt finds the same splits. The plan must outlive it.
class Splitter {
 public:
  Splitter(const ReaderPlan& plan, const Scan& scan);
  Splitter(const Splitter&) = delete;

  // If the split is held, `held_bytes` receives them.
  Scanned cut(Buffer& held_bytes);

 private:
  struct Extent {
    size_t bytes = 0;
    uint64_t lines = 0;
    uint64_t records = 0;  // Not counted when all of a window is taken.
    Tokenizer::Record last;
  };

  void settle_charset();
  // The first `size` bytes still to be cut, or all of them.
  std::string_view window(size_t size);
  bool is_rest(std::string_view data) const { return ended_ && data.size() == buffer_.size(); }
  Extent measure(uint64_t most_records);
  Extent tokenize(std::string_view data, uint64_t most_records);
  void advance(const Extent& extent);
  Failure bad_record(const Tokenizer::Record& record, std::string_view problem,
                     std::string hint) const;

  const ReaderPlan* plan_;
  File file_;
  FileStamp stamp_;
  std::unique_ptr<ByteStream> stream_;
  Tokenizer tokenizer_;
  Buffer buffer_;
  bool ended_ = false;
  std::map<uint64_t, uint64_t> recorded_bytes_;  // By byte offset.
  Split next_;
  uint64_t skip_left_;
};

Failure changed_while_read(const std::string& path);

}  // namespace convoy
