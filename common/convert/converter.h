#pragma once

#include <span>
#include <string>
#include <utility>

#include "common/buffer.h"
#include "common/convert/encoder.h"
#include "common/convert/number_text.h"

namespace convoy {

// Reads text as values of one type, by a job's Conversions. The type's encoder does the reading;
// this rewrites the texts on which Teradata and PostgreSQL differ. The type must outlive it.
class Converter {
 public:
  // Free bytes before an encoded value, for its length.
  static constexpr size_t length_bytes = 4;

  Converter(const ValueType& type, Conversions conversions, bool session_is_utc);

  // What `encode` is to be given.
  Value prepare(Value value) {
    const auto text = without_blanks(value, blank_is_null_);
    if (text || !value || !blank_is_zero_) [[likely]] {
      return text;
    }
    has_cut_ = true;
    return {"0"};
  }

  // Sets `bytes` to the binary form, which lies in the room of `out`, and `text` to what the server
  // reads as the same value. That text lives until the next call.
  Verdict encode(std::string_view& text, Buffer& out, std::span<char>& bytes) {
    const auto verdict = encode_plain(text, out, bytes);
    if (verdict == Verdict::Ok || !conversions_.is_teradata) [[likely]] {
      return verdict;
    }
    return encode_refused(verdict, text, out, bytes);
  }

  // `text` is what `encode` was given.
  Cause explain(Verdict verdict, std::string_view text) const;

  // Whether LossyConversions has changed a value since the last call.
  bool take_cut() { return std::exchange(has_cut_, false); }

 private:
  Verdict encode_plain(std::string_view& text, Buffer& out, std::span<char>& bytes) {
    if (rounds_) text = round_excess(text, scale_, rounding_of(conversions_), rounded_);
    char* const start = out.room(length_bytes + text.size() + encoder_slack) + length_bytes;
    char* end = start;
    const auto verdict = encoder_(text, modifier_, end);
    bytes = {start, end};
    return verdict;
  }
  Verdict encode_refused(Verdict verdict, std::string_view& text, Buffer& out,
                         std::span<char>& bytes);

  Encoder encoder_;
  int32_t modifier_;
  int scale_;
  bool blank_is_null_;
  bool blank_is_zero_;
  bool rounds_;  // Otherwise the server does.
  bool has_cut_ = false;
  bool has_refused_fraction_ = false;
  Conversions conversions_;
  const ValueType* type_;
  std::string plain_;
  std::string rounded_;
};

}  // namespace convoy
