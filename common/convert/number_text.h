#pragma once

// Rewrites numbers as text, so that both COPY formats and every expression see the same value.

#include <cstdint>
#include <string>
#include <string_view>

#include "common/batch/exact.h"
#include "common/messages/plan.h"

namespace convoy {

// -$1,200.50 and 1,200.50- become -1200.50. False if `text` has a second sign, a comma that marks
// no thousands, or a character that no number has. It does not judge the point or the exponent.
bool remove_number_marks(std::string_view text, std::string& plain);

constexpr Rounding rounding_of(Conversions conversions) {
  return conversions.rounds_to_even ? Rounding::HalfToEven : Rounding::HalfAwayFromZero;
}

enum class Rescaled : uint8_t { NotANumber, Exactly, WithLoss };

// Writes a number with `scale` decimals and no exponent. `text` must not lie in `result`.
Rescaled rescale(std::string_view text, int scale, Rounding rounding, std::string& result);

// Returns `text` itself unless it is a number with more than `scale` decimals.
std::string_view round_excess(std::string_view text, int scale, Rounding rounding,
                              std::string& scratch);

}  // namespace convoy
