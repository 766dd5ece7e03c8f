#include "common/convert/row_hasher.h"

#include <array>

#include "common/convert/case_blind.h"
#include "common/convert/encoder.h"
#include "common/hash.h"

namespace convoy {

// Without its display scale, and without the groups of zeros at its ends.
bool RowHasher::add_numeric(std::string_view bytes, int32_t modifier) {
  constexpr std::string_view zeros{"\0\0", 2};
  auto digits = bytes.substr(8);
  auto weight = static_cast<int16_t>(read_big_endian(bytes.substr(2, 2)));
  for (; digits.starts_with(zeros); --weight) digits.remove_prefix(2);
  while (digits.ends_with(zeros)) digits.remove_suffix(2);
  const bool is_special = (bytes[4] & 0x80) != 0;
  if (!digits.empty() || is_special) {
    canonical_.append(bytes[4]);
    if (!is_special) canonical_.append({reinterpret_cast<const char*>(&weight), sizeof weight});
    for (size_t i = 0; i < digits.size(); i += 2) canonical_.append({digits.data() + i, 2});
  }
  return modifier < 0 || is_special ||
         read_big_endian(bytes.substr(6, 2)) <= (((modifier - 4) & 0x7FF) ^ 1024) - 1024;
}

bool RowHasher::add(const ValueType& type, const std::string_view* bytes) {
  // Leaving a column out only makes more rows seem alike.
  if (type.kind == TypeKind::Other || (type.kind == TypeKind::TimestampTz && !session_is_utc_)) {
    return true;
  }
  if (bytes == nullptr) return false;
  auto value = *bytes;
  canonical_.append('\xFE');
  switch (type.kind) {
    // With a size that is known here, the copy is a single move.
    case TypeKind::Int4:
    case TypeKind::Date: canonical_.append({value.data(), 4}); return true;
    case TypeKind::Int8: canonical_.append({value.data(), 8}); return true;
    case TypeKind::Numeric: return add_numeric(value, type.modifier);
    case TypeKind::Text:
      value = value.substr(0, value.find_last_not_of(' ') + 1);
      if (type.equality == Equality::IgnoresCase) return append_case_blind(value, canonical_);
      break;
    case TypeKind::Float4:
    case TypeKind::Float8: {
      // Zeros and NaNs of either sign are equal, and NaNs differ in their other bits too.
      const bool is_special = (value[0] & 0x7F) == 0x7F && (value[1] & 0x80) != 0;
      const bool is_zero =
          (value[0] & 0x7F) == 0 && value.find_first_not_of('\0', 1) == std::string_view::npos;
      if (is_special || is_zero) value = value.substr(1, 0);
      break;
    }
    case TypeKind::Time:
    case TypeKind::Timestamp:
    case TypeKind::TimestampTz: {
      constexpr std::array units{1'000'000, 100'000, 10'000, 1000, 100, 10};
      if (type.modifier >= 0 && type.modifier < 6 &&
          read_big_endian(value) % units[type.modifier] != 0) {
        return false;
      }
      break;
    }
    default: break;
  }
  canonical_.append(value);
  return true;
}

[[gnu::flatten]] bool RowHasher::add_row(const std::vector<Slot>& slots, std::string_view fields) {
  const char* at = fields.data();
  for (const auto& slot : slots) {
    const int64_t size = read_big_endian({at, 4});
    const std::string_view bytes(at + 4, std::max<int64_t>(size, 0));
    at = bytes.end();
    if (size < 0) {
      add_null();
    } else if (!add(slot.type, &bytes)) {
      return false;
    }
  }
  return true;
}

uint64_t RowHasher::hash() const { return hash_bytes(canonical_.view()); }

}  // namespace convoy
