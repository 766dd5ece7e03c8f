#include "common/convert/fast_path.h"

#include "common/convert/numbers.h"

namespace convoy::fast_path {

Encoder::Encoder(const ValueType& type) : kind_(type.kind) {
  if (kind_ == TypeKind::Text && type.blank_is_null) kind_ = TypeKind::Other;
  if (type.modifier < 0) return;
  most_bytes_ = type.modifier - 4;
  short_bytes_ = std::min(short_bytes_, most_bytes_);
  if (kind_ != TypeKind::Numeric) return;
  const DeclaredDigits declared(type.modifier);
  digits_ = {declared.whole_digits, declared.scale};
  text_digits_ = {std::min(digits_.whole, 8), std::min(digits_.fraction, 7)};
  if (declared.whole_digits < 0) kind_ = TypeKind::Other;
}

}  // namespace convoy::fast_path
