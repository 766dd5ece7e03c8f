#include "coordinator/frontends/legacy/script.h"

#include <array>

#include "common/text.h"
#include "coordinator/frontends/legacy/statement.h"

namespace convoy::legacy {

std::string_view name_of(Utility utility) {
  constexpr std::array names{"fastload", "mload", "tpump", "fexp", "bteq"};
  return names.at(static_cast<size_t>(utility));
}

Utility utility_of(const script::Source& source) {
  const auto text = upper(source.text);
  for (size_t at = text.find("BEGIN"); at != std::string::npos; at = text.find("BEGIN", at + 1)) {
    const auto rest = text.substr(at + 5, 80);
    Statement words({rest.substr(0, rest.find_first_of("'\"")), {}});
    words.accept_any({"IMPORT", "DELETE"});
    if (words.accept("LOADING")) return Utility::FastLoad;
    if (words.accept("MLOAD")) return Utility::MultiLoad;
    if (text[at - std::min<size_t>(at, 1)] != '.') continue;
    if (words.accept("LOAD")) return Utility::TPump;
    if (words.accept("EXPORT")) return Utility::FastExport;
  }
  // Only the support commands of MultiLoad and its kin have these.
  return text.find(".LOGTABLE") == std::string::npos ? Utility::Bteq : Utility::MultiLoad;
}

}  // namespace convoy::legacy
