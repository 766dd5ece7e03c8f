#include "common/formats/fixed/fixed_writer.h"

#include <fmt/core.h>

namespace convoy {

FixedWriter::FixedWriter(const WriterPlan& plan, Conversions conversions)
    : format_(plan.format),
      fields_(plan.fields),
      codec_(plan.charset, conversions),
      has_indicators_(plan.has_indicators),
      header_(length_bytes(format_) + (has_indicators_ ? (fields_.size() + 7) / 8 : 0), '\0'),
      line_end_(is_formatted(format_) ? "\n" : "") {
  if (format_ != RecordFormat::Text) return;
  line_end_ = in_charset("\n", plan.charset);
  line_breaks_ = {"\n", "\r"};
  if (line_end_ == "\x25") line_breaks_.emplace_back("\u0085");  // EBCDIC's other line end.
  for (auto& field : fields_) field.layout = as_padded(field.layout, plan.charset);
}

std::optional<Cause> FixedWriter::write(std::span<const Value> values, Buffer& out) {
  const size_t start = out.size();
  const size_t body = start + length_bytes(format_);
  out.append(header_);
  for (size_t i = 0; i < values.size(); ++i) {
    auto value = values[i];
    if (auto cause = codec_.encode(fields_[i], value, out)) return cause;
    if (!value && has_indicators_) out.data()[body + i / 8] |= static_cast<char>(0x80 >> i % 8);
    for (const auto line_break : line_breaks_) {
      if (value->find(line_break) == std::string_view::npos) continue;
      return refusal(fields_[i], "22000",
                     show_value(*value) + " has a line end, which the Text format cannot hold");
    }
    if (out.size() - body > longest_body(format_)) {
      return refusal(fields_[i], "22001",
                     fmt::format("it takes the record past the format's limit of {} bytes; use {}",
                                 longest_body(format_),
                                 length_bytes(format_) == 2 ? "Binary4 or Formatted4"
                                                            : "Unformatted, or LOBs by name"));
    }
  }
  const uint64_t length = out.size() - body;
  std::memcpy(out.data() + start, &length, length_bytes(format_));
  out.append(line_end_);
  return std::nullopt;
}

}  // namespace convoy
