#include "common/convert/converter.h"

#include "common/convert/numbers.h"

namespace convoy {

Converter::Converter(const ValueType& type, Conversions conversions, bool session_is_utc)
    : encoder_(encoder_for(type.kind, session_is_utc)),
      modifier_(type.modifier),
      scale_(DeclaredDigits(type.modifier).scale),
      blank_is_null_(type.blank_is_null),
      blank_is_zero_(conversions.is_lossy && is_number(type.kind)),
      rounds_((conversions.is_teradata || conversions.rounds_to_even) &&
              type.kind == TypeKind::Numeric && type.modifier >= 0),
      conversions_(conversions),
      type_(&type) {}

Verdict Converter::encode_refused(Verdict verdict, std::string_view& text, Buffer& out,
                                  std::span<char>& bytes) {
  has_refused_fraction_ = false;
  if (verdict == Verdict::TooLong && conversions_.is_lossy) {
    has_cut_ = true;
    text = first_characters(text, modifier_ - 4);
    return encode_plain(text, out, bytes);
  }
  if (verdict != Verdict::Invalid || !is_number(type_->kind) ||
      !remove_number_marks(text, plain_)) {
    return verdict;
  }
  text = plain_;
  if (!is_integer(type_->kind)) return encode_plain(text, out, bytes);

  const auto rescaled = rescale(plain_, 0, Rounding::TowardsZero, rounded_);
  if (rescaled == Rescaled::NotANumber) return verdict;
  text = rounded_;
  verdict = encode_plain(text, out, bytes);
  if (verdict != Verdict::Ok || rescaled == Rescaled::Exactly) return verdict;
  (conversions_.is_lossy ? has_cut_ : has_refused_fraction_) = true;
  return conversions_.is_lossy ? Verdict::Ok : Verdict::Invalid;
}

Cause Converter::explain(Verdict verdict, std::string_view text) const {
  auto cause = convoy::explain(verdict, *type_, text);
  if (has_refused_fraction_) {
    cause.message += "; LossyConversions = 'Yes' cuts its fraction";
  } else if (verdict == Verdict::TooLong && conversions_.is_teradata) {
    cause.message += "; LossyConversions = 'Yes' cuts it";
  }
  return cause;
}

}  // namespace convoy
