#include "common/convert/case_blind.h"

#include <clocale>
#include <cwctype>

#include "common/text.h"

namespace convoy {
namespace {

// Takes the first character off the text. Malformed bytes give some number, and the server refuses
// their row.
char32_t take_character(std::string_view& text) {
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t wanted = first < 0xC0 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  char32_t code = wanted == 1 ? first : first & (0x7F >> wanted);
  size_t size = 1;
  for (; size < wanted && size < text.size() && continues_character(text[size]); ++size) {
    code = code << 6 | (text[size] & 0x3F);
  }
  text.remove_prefix(size);
  return code;
}

// What stands for a letter on which locales disagree, once the C library has made it a capital.
// ICU spells some with several characters, Turkish dots its I, and Greek drops its accents.
std::u32string_view agreed_spelling(char32_t letter) {
  switch (letter) {
    case U'ß': return U"SS";
    case U'İ': return U"I";
    case U'ŉ': return U"ʼN";
    case U'ǰ': return U"J";
    case U'Ά': return U"Α";
    case U'Έ': return U"Ε";
    case U'Ή': return U"Η";
    case U'Ί':
    case U'Ϊ':
    case U'ΐ': return U"Ι";
    case U'Ό': return U"Ο";
    case U'Ύ':
    case U'Ϋ':
    case U'ΰ': return U"Υ";
    case U'\u2126':  // The ohm sign.
    case U'Ώ': return U"Ω";
    case U'\u03D3':
    case U'\u03D4': return U"\u03D2";
    case U'և': return U"ԵՒ";
    case U'Վ': return U"Ւ";
    case U'ẖ': return U"H";
    case U'ẗ': return U"T";
    case U'ẘ': return U"W";
    case U'ẙ': return U"Y";
    case U'ẚ': return U"Aʾ";
    case U'ﬀ': return U"FF";
    case U'ﬁ': return U"FI";
    case U'ﬂ': return U"FL";
    case U'ﬃ': return U"FFI";
    case U'ﬄ': return U"FFL";
    case U'ﬅ':
    case U'ﬆ': return U"ST";
    default: return {};
  }
}

bool is_combining_accent(char32_t code) { return code >= 0x300 && code <= 0x36F; }

// Polytonic Greek and the Armenian ligatures have many more such spellings.
bool is_left_to_server(char32_t code) {
  return (code >= 0x1F00 && code <= 0x1FFF) || (code >= 0xFB13 && code <= 0xFB17);
}

void append_capital(char32_t code, Buffer& out) {
  if (code < 0x80) return out.append(static_cast<char>(code & without_case_bits));
  out.append({reinterpret_cast<const char*>(&code), sizeof code});
}

}  // namespace

bool append_case_blind_unicode(std::string_view text, Buffer& out) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) return false;
  while (!text.empty()) {
    const char32_t code = take_character(text);
    if (code < 0x80) {
      append_capital(code, out);
      continue;
    }
    if (is_left_to_server(code)) return false;
    const auto capital = static_cast<char32_t>(towupper_l(code, unicode));
    const auto spelling = agreed_spelling(capital);
    for (const char32_t letter : spelling) append_capital(letter, out);
    if (spelling.empty() && !is_combining_accent(capital)) append_capital(capital, out);
  }
  return true;
}

}  // namespace convoy
