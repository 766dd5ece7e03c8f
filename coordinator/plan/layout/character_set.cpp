#include "coordinator/plan/layout/character_set.h"

#include <algorithm>
#include <array>

#include "common/charset.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy::plan {
namespace {

// By the stem of Teradata's name. ASCII, its default, is a part of UTF-8.
constexpr auto character_sets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"UTF8", ""},
    {"ASCII", ""},
    {"UTF16LE", "UTF-16LE"},
    {"UTF16BE", "UTF-16BE"},
    {"UTF16", "UTF-16"},
    {"LATIN1252", "CP1252"},
    {"LATIN1250", "CP1250"},
    {"LATIN1254", "CP1254"},
    {"LATIN1258", "CP1258"},
    {"LATIN", "ISO-8859-1"},
    {"LATIN1_", "ISO-8859-1"},
    {"LATIN9_", "ISO-8859-15"},
    {"CYRILLIC1251", "CP1251"},
    {"HEBREW1255", "CP1255"},
    {"ARABIC1256", "CP1256"},
    {"THAI874", "CP874"},
    {"KANJISJIS", "CP932"},
    {"KANJI932", "CP932"},
    {"KANJIEUC", "EUC-JP"},
    {"SCHGB2312", "GB2312"},
    {"SCHINESE936", "GBK"},
    {"TCHBIG5", "BIG5"},
    {"TCHINESE950", "CP950"},
    {"HANGULKSC5601", "EUC-KR"},
    {"HANGUL949", "CP949"},
    // Teradata's own page is none of IBM's. It agrees with 1047 on all of printable ASCII but |.
    {"EBCDIC", "IBM1047"},
    {"EBCDIC037", "IBM037"},
    {"EBCDIC273", "IBM273"},
    {"EBCDIC277", "IBM277"},
});

// UTF-8 is UTF8. Teradata's other names end in a code such as _0A or _1S0, which may be left out.
std::string stem_of(std::string name) {
  if (name.starts_with("UTF")) std::erase(name, '-');
  const size_t mark = name.find('_');
  if (mark == std::string::npos) return name;
  const auto code = std::string_view(name).substr(mark + 1);
  const bool is_code = (code.size() == 2 || (code.size() == 3 && is_digit(code[2]))) &&
                       is_digit(code[0]) && is_letter(code[1]);
  if (!is_code) return name;
  // LATIN1 and LATIN9 alone are iconv's own names, which stored jobs have as they are.
  return name.substr(0, is_one_of(name.substr(0, mark), {"LATIN1", "LATIN9"}) ? mark + 1 : mark);
}

}  // namespace

std::string iconv_name(const std::string& character_set) {
  auto name = upper(trim(character_set));
  const auto stem = stem_of(name);
  for (const auto& [known, converter] : character_sets) {
    if (stem == known) return std::string(converter);
  }
  // iconv passes over other marks in a name, and a suffix such as //IGNORE would tell it to drop
  // what it cannot convert.
  const auto is_name_character = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("-_.:").find(c) != std::string_view::npos;
  };
  if (name.empty() || !std::ranges::all_of(name, is_name_character)) {
    throw Failure("unknown character set");
  }
  const Charset checked(name);
  return name;
}

}  // namespace convoy::plan
