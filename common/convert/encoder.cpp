#include "common/convert/encoder.h"

#include <fmt/core.h>

#include "common/convert/numbers.h"
#include "common/convert/temporal.h"
#include "common/pg/error.h"

namespace convoy {
namespace {

Verdict encode_other(std::string_view /*text*/, int32_t /*modifier*/, char*& /*out*/) {
  return Verdict::AskServer;
}

Verdict encode_bool(std::string_view text, int32_t /*modifier*/, char*& out) {
  const bool yes = starts_with_word("true", text) || starts_with_word("yes", text) ||
                   is_one_of(text, {"on", "1"});
  const bool no = starts_with_word("false", text) || starts_with_word("no", text) ||
                  is_one_of(text, {"of", "off", "0"});
  if (!yes && !no) return Verdict::Invalid;
  *out++ = yes ? 1 : 0;
  return Verdict::Ok;
}

// Most values are short, and two overlapping moves cost less than a call to memcpy.
template <size_t Size>
bool copy_by_ends(std::string_view text, char* out) {
  if (text.size() < Size) return false;
  std::memcpy(out, text.data(), Size);
  std::memcpy(out + text.size() - Size, text.data() + text.size() - Size, Size);
  return true;
}

void copy_bytes(std::string_view text, char* out) {
  if (text.size() > 32) {
    std::memcpy(out, text.data(), text.size());
  } else if (!copy_by_ends<16>(text, out) && !copy_by_ends<8>(text, out) &&
             !copy_by_ends<4>(text, out) && !copy_by_ends<2>(text, out)) {
    copy_by_ends<1>(text, out);
  }
}

// As in SQL, blanks past the declared length are padding, which the server drops.
Verdict encode_text(std::string_view text, int32_t modifier, char*& out) {
  const auto limit = static_cast<size_t>(modifier - 4);
  if (modifier >= 0 && text.size() > limit) [[unlikely]] {
    if (text.find_first_not_of(' ', first_characters(text, limit).size()) !=
        std::string_view::npos) {
      return Verdict::TooLong;
    }
  }
  copy_bytes(text, out);
  out += text.size();
  return Verdict::Ok;
}

bool move_hex_pair(std::string_view& text, char*& out) {
  if (text.size() < 2 || hex_value(text[0]) < 0 || hex_value(text[1]) < 0) return false;
  *out++ = static_cast<char>(hex_value(text[0]) * 16 + hex_value(text[1]));
  text.remove_prefix(2);
  return true;
}

Verdict encode_uuid(std::string_view text, int32_t /*modifier*/, char*& out) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  for (int byte = 0; byte < 16; ++byte) {
    if (byte > 0 && byte % 2 == 0 && text.starts_with('-')) text.remove_prefix(1);
    if (!move_hex_pair(text, out)) return Verdict::Invalid;
  }
  return text.empty() ? Verdict::Ok : Verdict::Invalid;
}

Verdict encode_hex_bytea(std::string_view text, char*& out) {
  while (!text.empty()) {
    if (std::string_view(" \t\r\n").find(text[0]) != std::string_view::npos) {
      text.remove_prefix(1);
    } else if (!move_hex_pair(text, out)) {
      return Verdict::Invalid;
    }
  }
  return Verdict::Ok;
}

Verdict encode_bytea(std::string_view text, int32_t /*modifier*/, char*& out) {
  if (text.starts_with("\\x")) return encode_hex_bytea(text.substr(2), out);
  const auto octal = [&](size_t i, char most) {
    return i < text.size() && text[i] >= '0' && text[i] <= most;
  };
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      *out++ = text[i];
    } else if (text.substr(i + 1).starts_with('\\')) {
      *out++ = text[++i];
    } else if (octal(i + 1, '3') && octal(i + 2, '7') && octal(i + 3, '7')) {
      *out++ = static_cast<char>((text[i + 1] - '0') * 64 + (text[i + 2] - '0') * 8 +
                                 (text[i + 3] - '0'));
      i += 3;
    } else {
      return Verdict::Invalid;
    }
  }
  return Verdict::Ok;
}

}  // namespace

Encoder encoder_for(TypeKind kind, bool session_is_utc) {
  switch (kind) {
    case TypeKind::Bool: return encode_bool;
    case TypeKind::Int2: return encode_integer<int16_t>;
    case TypeKind::Int4: return encode_integer<int32_t>;
    case TypeKind::Int8: return encode_integer<int64_t>;
    case TypeKind::Float4: return encode_float<float>;
    case TypeKind::Float8: return encode_float<double>;
    case TypeKind::Numeric: return encode_numeric;
    case TypeKind::Date: return encode_date;
    case TypeKind::Time: return encode_time;
    case TypeKind::Timestamp: return encode_timestamp;
    case TypeKind::TimestampTz:
      return session_is_utc ? encode_timestamptz_in_utc : encode_timestamptz;
    case TypeKind::Text: return encode_text;
    case TypeKind::Uuid: return encode_uuid;
    case TypeKind::Bytea: return encode_bytea;
    case TypeKind::Other: break;
  }
  return encode_other;
}

Cause explain(Verdict verdict, const ValueType& type, std::string_view text) {
  const bool temporal = is_temporal(type.kind);
  const auto value = show_value(text);
  Cause cause;
  if (verdict == Verdict::TooLong) {
    cause.sqlstate = "22001";
    cause.message = fmt::format("{} has {} characters, too many for {}", value,
                                count_characters(text), type.name);
  } else if (verdict == Verdict::OutOfRange) {
    cause.sqlstate = temporal ? "22008" : "22003";
    cause.message = fmt::format("{} is out of range for {}", value, type.name);
  } else if (verdict == Verdict::WouldCut) {
    cause.sqlstate = "22007";
    cause.message =
        fmt::format("{} has a {} that {} cannot hold", value,
                    type.kind == TypeKind::Date ? "time of day" : "time zone", type.name);
  } else {
    cause.sqlstate = temporal ? "22007" : "22P02";
    cause.message = fmt::format("{} is not a valid {}{}", value, type.name,
                                temporal ? " in ISO form; other forms need a FORMAT" : "");
  }
  cause.code = pg::error_code(cause.sqlstate);
  if (temporal && type.kind != TypeKind::Date) {
    cause.code = type.kind == TypeKind::Time ? 6758 : 6760;
  }
  return cause;
}

}  // namespace convoy
