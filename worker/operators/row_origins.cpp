#include "worker/operators/row_origins.h"

namespace convoy {

OriginalForm::OriginalForm(const ReaderPlan& plan, const Split& split) {
  if (const auto make = entry_of(plan.format).make_printer) printer_ = make(plan);
  if (!split.charset.empty()) charset_.emplace(split.charset);
}

std::string_view OriginalForm::of_record(std::string_view text) {
  return printer_ ? printer_->line_of(text) : of_text(text);
}

std::string_view OriginalForm::of_text(std::string_view text) {
  if (!charset_) return text;
  encoded_ = charset_->encode(text);
  return encoded_;
}

Origin OriginalForm::origin_of(uint64_t line, std::string_view text) {
  return {line, std::string(of_record(text)), printer_ ? printer_->section_of(text) : ""};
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
