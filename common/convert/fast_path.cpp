#include "common/convert/fast_path.h"

#include "common/convert/numbers.h"

namespace convoy::fast_path {

Encoder::Encoder(const ValueType& type, bool session_is_utc) : kind_(type.kind) {
  if (kind_ != TypeKind::Other && kind_ != TypeKind::Text && kind_ != TypeKind::Bytea &&
      kind_ != TypeKind::Numeric) {
    general_ = encoder_for(kind_, session_is_utc);
  }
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

bool Encoder::encode_short(std::string_view text, char*& out) const {
  if (general_ == nullptr || text.size() - 1 >= slack || text.front() <= ' ' ||
      text.back() <= ' ') {
    return false;
  }
  char* const start = out + 4;
  char* end = start;
  if (general_(text, -1, end) != Verdict::Ok) return false;
  put_big_endian(out, static_cast<int32_t>(end - start));
  out = end;
  return true;
}

}  // namespace convoy::fast_path
