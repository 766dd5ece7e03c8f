#pragma once

#include <map>
#include <memory>

#include "common/clock.h"
#include "common/formats/decoded_input.h"
#include "common/formats/delimited/tokenizer.h"
#include "common/formats/fixed/framing.h"

namespace convoy {

// Cuts one file into splits. Where it cuts depends on the file's content and the plan alone, so
// every attempt finds the same splits; only under a latency does a pipe's timing count too. The
// plan must outlive it.
class Splitter {
 public:
  // `while_waiting` is called now and then while a pipe is dry, and may throw.
  Splitter(const ReaderPlan& plan, const Scan& scan,
           const std::function<void()>& while_waiting = {});
  Splitter(const Splitter&) = delete;

  // For a caller that reads the splits itself.
  void hold_all() { next_.held = true; }
  // If the split is held, `held_bytes` receives them. A recorded split may have more than
  // `most_records`.
  Scanned cut(Buffer& held_bytes, uint64_t most_records = unlimited);

 private:
  struct Extent {
    size_t bytes = 0;
    uint64_t lines = 0;
    uint64_t records = 0;  // Not counted when all of a window is taken.
    Tokenizer::Record last;
  };

  using Wait = DecodedInput::Wait;

  void settle_line_end();
  void skip(uint64_t left);
  void read_header();
  // As DecodedInput::peek, having read on far enough to know whether those bytes are the rest.
  std::string_view window(size_t size, Wait wait) {
    return input_.peek(size + 1, wait).substr(0, size);
  }
  Extent measure(uint64_t most_records);
  Extent measure(uint64_t most_records, uint64_t usual_bytes, Wait wait);
  bool wait_for_more(size_t bytes, uint64_t records, uint64_t most_records);
  Extent frame(std::string_view data, uint64_t most_records);
  Extent tokenize(std::string_view data, uint64_t most_records);
  void advance(const Extent& extent);
  Failure bad_record(const Tokenizer::Record& record, std::string_view problem,
                     std::string hint) const;
  Failure bad_frame(std::string_view data);

  const ReaderPlan* plan_;
  std::vector<SchemaField> fields_;
  DecodedInput input_;
  Tokenizer tokenizer_;
  std::optional<Framing> framing_;               // Of a fixed layout that is not text.
  std::map<uint64_t, uint64_t> recorded_bytes_;  // By byte offset.
  Split next_;
  uint64_t skip_left_;
  uint64_t records_left_;
  std::optional<Milliseconds> waiting_since_;  // Of the first record that a dry pipe has left.
};

}  // namespace convoy
