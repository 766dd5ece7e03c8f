#include "common/convert/fast_path.h"

#include "common/convert/numbers.h"

namespace convoy::fast_path {

Encoder::Encoder(const ValueType& type) : kind_(type.kind) {
  if (kind_ == TypeKind::Text && type.blank_is_null) kind_ = TypeKind::Other;
  if (type.modifier < 0) return;
  const DeclaredDigits declared(type.modifier);
  digits_ = {std::min(declared.whole_digits, 8), std::min(declared.scale, 7)};
  most_bytes_ = std::min<size_t>(type.modifier - 4, slack);
}

}  // namespace convoy::fast_path
