#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/formats/format_phrase.h"
#include "worker/convert/encoder.h"

namespace convoy {

// Computes one expression for record after record. The expression must outlive it.
class Evaluator {
 public:
  explicit Evaluator(const Expression& expression);

  // The result lives until the next call, or as long as the fields. If the record's values are
  // refused, sets `refusal`, and the result means nothing.
  Value evaluate(std::span<const Value> fields, std::optional<Cause>& refusal);

 private:
  Value transform(std::string_view text, std::optional<Cause>& refusal);
  Value concatenate(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value compare(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value connect(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value choose(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value compute(std::span<const Value> fields, std::optional<Cause>& refusal);
  // Of an operand. Blank text is NULL.
  Value number(size_t operand, std::span<const Value> fields, std::optional<Cause>& refusal);
  Value check(std::string_view text, std::optional<Cause>& refusal);
  Value reformat(std::string_view text, std::optional<Cause>& refusal);

  const Expression* expression_;
  std::vector<Evaluator> operands_;
  std::optional<InputFormat> format_;
  std::string scratch_;
};

}  // namespace convoy
