#pragma once

#include "common/formats/fields/codec.h"
#include "common/formats/record_writer.h"

namespace convoy {

// Text and the binary formats.
class FixedWriter final : public FormatWriter {
 public:
  FixedWriter(const WriterPlan& plan, Conversions conversions);

  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override;

 private:
  RecordFormat format_;
  std::vector<SchemaField> fields_;
  FieldCodec codec_;
  bool has_indicators_;
  std::string header_;  // Zeros, for the length and the indicators.
  std::string line_end_;
  std::vector<std::string_view> line_breaks_;  // What would end the record if a value held it.
};

}  // namespace convoy
