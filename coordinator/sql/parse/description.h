#pragma once

// The forms of HELP and SHOW.

#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

struct Description {
  enum class Kind : uint8_t {
    HelpTable,  // Or a view.
    HelpColumn,
    HelpDatabase,
    HelpSession,
    HelpIndex,
    HelpStatistics,
    HelpVolatileTables,
    HelpMacro,
    ShowTable,
    ShowView,
    ShowMacro,
    ShowProcedure,
  };

  Kind kind = Kind::HelpSession;
  TableName name;
  std::vector<std::string> columns;  // Of HELP COLUMN. None stands for all.
};

// Throws Error.
Description read_description(Span statement);

}  // namespace convoy::sql
