#include "common/types/plain_types.h"

#include <map>

#include "common/text.h"

namespace convoy {

ValueType type_called(const std::string& name) {
  using enum TypeKind;
  static const std::map<std::string, TypeKind, std::less<>> kinds{
      {"boolean", Bool},
      {"smallint", Int2},
      {"integer", Int4},
      {"bigint", Int8},
      {"real", Float4},
      {"double precision", Float8},
      {"numeric", Numeric},
      {"date", Date},
      {"time without time zone", Time},
      {"timestamp without time zone", Timestamp},
      {"timestamp with time zone", TimestampTz},
      {"text", Text},
      {"character varying", Text},
      {"character", Text},
      {"uuid", Uuid},
      {"bytea", Bytea}};
  auto plain = name;
  std::string sizes;
  if (const size_t open = name.find('('); open != std::string::npos) {
    sizes = name.substr(open + 1, name.find(')') - open - 1);
    plain.erase(open, sizes.size() + 2);
  }
  const auto found = kinds.find(plain);
  ValueType type{found == kinds.end() ? Other : found->second, -1, name};
  if (const size_t comma = sizes.find(','); type.kind == Numeric && comma != std::string::npos) {
    const int64_t digits = parse_integer(sizes.substr(0, comma)).value_or(0);
    const int64_t scale = parse_integer(sizes.substr(comma + 1)).value_or(0);
    type.modifier = static_cast<int32_t>((digits << 16 | (scale & 0x7FF)) + 4);
  }
  type.blank_is_null = type.kind != Text && type.kind != Bytea;
  return type;
}

TypeKind kind_of(int64_t oid) {
  switch (oid) {
    case 16: return TypeKind::Bool;
    case 17: return TypeKind::Bytea;
    case 20: return TypeKind::Int8;
    case 21: return TypeKind::Int2;
    case 23: return TypeKind::Int4;
    case 25:
    case 1042:
    case 1043: return TypeKind::Text;
    case 700: return TypeKind::Float4;
    case 701: return TypeKind::Float8;
    case 1082: return TypeKind::Date;
    case 1083: return TypeKind::Time;
    case 1114: return TypeKind::Timestamp;
    case 1184: return TypeKind::TimestampTz;
    case 1700: return TypeKind::Numeric;
    case 2950: return TypeKind::Uuid;
    default: return TypeKind::Other;
  }
}

}  // namespace convoy
