// Apart from text.cpp because simdjson's header is slow to compile.
#include <simdjson.h>

#include "common/text.h"

namespace convoy {

bool is_storable(std::string_view text) {
  return text.find('\0') == std::string_view::npos &&
         simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace convoy
