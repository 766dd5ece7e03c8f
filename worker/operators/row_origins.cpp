#include "worker/operators/row_origins.h"

namespace convoy {

OriginalForm::OriginalForm(const ReaderPlan& plan, const Split& split) {
  if (plan.format == RecordFormat::Typed) as_json_.emplace(plan);
  if (!split.charset.empty()) charset_.emplace(split.charset);
}

std::string_view OriginalForm::of_record(std::string_view text) {
  return as_json_ ? (*as_json_)(text) : of_text(text);
}

std::string_view OriginalForm::of_text(std::string_view text) {
  if (!charset_) return text;
  encoded_ = charset_->encode(text);
  return encoded_;
}

Origin OriginalForm::origin_of(uint64_t line, std::string_view text) {
  return {line, std::string(of_record(text)), as_json_ ? section_of(text) : ""};
}

std::vector<Origin> RowOrigins::find(const std::vector<uint64_t>& rows) const {
  OriginalForm form(*plan_, split_);
  std::vector<Origin> origins;
  for (const uint64_t row : rows) {
    const auto& span = spans_.at(row);
    origins.push_back(form.origin_of(split_.first_line + span.lines_before,
                                     bytes_->view().substr(span.byte_offset, span.size)));
  }
  return origins;
}

}  // namespace convoy
