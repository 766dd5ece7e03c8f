#include "common/formats/fixed/framing.h"

#include <fmt/core.h>

#include "common/formats/fields/codec.h"

namespace convoy {

std::string Framing::Mismatch::describe(uint64_t record, uint64_t byte_offset) const {
  return fmt::format("record {}, byte offset {}: {}", record, byte_offset + at, problem);
}

Framing::Framing(const ReaderPlan& plan)
    : format_(plan.format),
      fields_(stored_fields(plan.fields)),
      indicator_bytes_(plan.has_indicators ? (fields_.size() + 7) / 8 : 0),
      max_record_bytes_(plan.max_record_bytes),
      longest_body_(indicator_bytes_),
      parts_(fields_.size()) {
  for (const auto& field : fields_) {
    const size_t count = count_bytes(field.layout.kind);
    longest_body_ += count + std::min(field.layout.bytes, count == 2 ? 0xFFFF : max_record_bytes_);
  }
  // What the format allows is framed, so that a record of another schema costs only itself.
  longest_body_ = std::min(std::max(longest_body_, longest_body(format_)), max_record_bytes_);
  if (is_formatted(format_)) line_ends_ = {"\n", "\r\n"};
  if (format_ == RecordFormat::Text) {
    line_ends_ = {in_charset("\n", plan.charset), in_charset("\r\n", plan.charset)};
  }
}

std::optional<Framing::Mismatch> Framing::take_fields(std::string_view& data) {
  const size_t end = length_bytes(format_) + data.size();
  if (data.size() < indicator_bytes_) {
    return Mismatch{end - data.size(), "the indicator bytes are cut off", true};
  }
  data.remove_prefix(indicator_bytes_);
  for (size_t i = 0; i < fields_.size(); ++i) {
    const auto& layout = fields_[i].layout;
    const auto mismatch = [&](const std::string& problem, bool wants_more) {
      return Mismatch{end - data.size(), fmt::format("field {}: {}", fields_[i].name, problem),
                      wants_more};
    };
    const size_t count = count_bytes(layout.kind);
    if (data.size() < count) return mismatch("its length is cut off", true);
    const uint64_t size = count == 0 ? layout.bytes : read_unsigned(data.substr(0, count));
    if (size > std::min(layout.bytes, max_record_bytes_)) {
      return mismatch(fmt::format("its length is {} bytes, more than {} allows", size,
                                  size > layout.bytes ? layout.name : "MaxRecordSize"),
                      false);
    }
    if (size > data.size() - count) {
      return mismatch(fmt::format("it needs {} bytes and {} are left", size, data.size() - count),
                      true);
    }
    parts_[i] = data.substr(count, size);
    data.remove_prefix(count + size);
  }
  return std::nullopt;
}

std::optional<Framing::Mismatch> Framing::divide(std::string_view body) {
  auto rest = body;
  auto mismatch = take_fields(rest);
  if (mismatch || rest.empty()) return mismatch;
  return Mismatch{length_bytes(format_) + body.size() - rest.size(),
                  fmt::format("field {}: the record has {} more byte{} after this last field",
                              fields_.back().name, rest.size(), rest.size() == 1 ? "" : "s")};
}

Framing::Frame Framing::frame_by_length(std::string_view data) {
  const size_t prefix = length_bytes(format_);
  if (data.size() < prefix) return {.mismatch = {{0, "the record's length is cut off", true}}};
  const uint64_t length = read_unsigned(data.substr(0, prefix));
  const auto body = data.substr(prefix, length);
  if (length > longest_body_) {
    return {.mismatch = {
                {0, fmt::format("the length before field {} is {} bytes, more than {} allows",
                                fields_.front().name, length,
                                length > max_record_bytes_ ? "MaxRecordSize" : "the schema")}}};
  }
  if (body.size() == length) return {prefix + length, body};
  auto mismatch = divide(body).value_or(Mismatch{0, "field " + fields_.back().name + " is whole"});
  mismatch.problem += fmt::format("; the file ends within the record's length of {}", length);
  mismatch.wants_more = true;
  return {.mismatch = std::move(mismatch)};
}

void Framing::take_line_end(std::string_view data, bool at_end, Frame& frame) {
  const auto rest = data.substr(frame.bytes);
  if (rest.empty() && at_end && format_ == RecordFormat::Text) return;
  bool wants_more = false;
  for (const auto& line_end : line_ends_) {
    if (rest.starts_with(line_end)) {
      frame.bytes += line_end.size();
      return;
    }
    wants_more = wants_more || line_end.starts_with(rest);
  }
  frame.mismatch = divide(frame.body)
                       .value_or(Mismatch{
                           frame.bytes, fmt::format("field {}: no line end follows this last field",
                                                    fields_.back().name)});
  frame.mismatch->wants_more = wants_more;
}

Framing::Frame Framing::frame(std::string_view data, bool at_end) {
  Frame frame;
  if (length_bytes(format_) > 0) {
    frame = frame_by_length(data);
  } else {
    auto rest = data;
    frame.mismatch = take_fields(rest);
    frame.bytes = data.size() - rest.size();
    frame.body = data.substr(0, frame.bytes);
  }
  if (!frame.mismatch && !line_ends_.empty()) take_line_end(data, at_end, frame);
  if (frame.mismatch) {
    frame.bytes = 0;
    if (frame.mismatch->wants_more && !at_end) frame.mismatch.reset();
  }
  return frame;
}

}  // namespace convoy
