#include "coordinator/plan/layout/character_set.h"

#include <array>

#include "common/charset.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy::plan {
namespace {

// By the start of Teradata's name. ASCII, its default, is a part of UTF-8.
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
    {"EBCDIC037", "IBM037"},
    {"EBCDIC273", "IBM273"},
    {"EBCDIC277", "IBM277"},
});

}  // namespace

std::string iconv_name(const std::string& character_set) {
  auto name = upper(trim(character_set));
  if (name.starts_with("UTF")) std::erase(name, '-');
  for (const auto& [start, converter] : character_sets) {
    if (name.starts_with(start)) return std::string(converter);
  }
  if (name == "LATIN") return "ISO-8859-1";
  name = upper(trim(character_set));
  // A suffix such as //IGNORE would tell iconv to drop what it cannot convert.
  if (name.empty() || name.find('/') != std::string::npos) throw Failure("unknown character set");
  const Charset checked(name);
  return name;
}

}  // namespace convoy::plan
