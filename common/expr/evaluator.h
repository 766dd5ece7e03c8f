#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/convert/converter.h"
#include "common/convert/format_phrase.h"

namespace convoy {

// Computes one expression for record after record. The expression must outlive it.
class Evaluator {
 public:
  Evaluator(const Expression& expression, Conversions conversions);

  // The result lives until the next call, or as long as the fields. If the record's values are
  // refused, sets `refusal`, and the result means nothing.
  Value evaluate(std::span<const Value> fields, std::optional<Cause>& refusal);
  // Whether LossyConversions has changed a value since the last call.
  bool take_cut() { return conversions_.is_lossy && take_cuts_of_all(); }

 private:
  bool take_cuts_of_all();
  // What blank text is where a number is needed.
  Value blank_number();
  Value transform(std::string_view text, std::optional<Cause>& refusal);
  Value concatenate(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value compare(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value connect(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value choose(std::span<const Value> fields, std::optional<Cause>& refusal);
  Value compute(std::span<const Value> fields, std::optional<Cause>& refusal);
  // Of an operand. A comparison takes blank text as NULL.
  Value number(size_t operand, std::span<const Value> fields, std::optional<Cause>& refusal);
  Value check(std::string_view text, std::optional<Cause>& refusal);
  Value reformat(std::string_view text, std::optional<Cause>& refusal);

  const Expression* expression_;
  Conversions conversions_;
  bool has_cut_ = false;
  std::vector<Evaluator> operands_;
  std::optional<Converter> converter_;
  Buffer encoded_;
  std::optional<InputFormat> format_;
  std::string scratch_;
  std::string plain_;  // The result without its marks, if it is an operand that must be a number.
};

}  // namespace convoy
