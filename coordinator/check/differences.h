#pragma once

#include "coordinator/script/source.h"

namespace convoy::check {

struct Difference {
  std::string place;  // "file:line:column".
  std::string text;
};

// Where a script's SQL runs, but might not mean what it meant on Teradata.
std::vector<Difference> differences_in(const script::Text& sql);

}  // namespace convoy::check
