#pragma once

// What the utilities' commands come to, whichever way each spells it.

#include "coordinator/frontends/legacy/statement.h"
#include "coordinator/script/build.h"

namespace convoy::legacy {

struct Field {
  script::Text name;
  std::optional<script::ColumnType> type;  // Unless it is computed.
  std::optional<script::Expression> value;
  std::optional<script::Expression> null_condition;
};

struct Layout {
  std::vector<Field> fields;
  script::Text table;  // Whose columns are the fields, if none are listed.
  bool has_indicators = false;
  bool has_gaps = false;
};

struct Input {
  std::string format = "Formatted";
  script::Reference reader;  // Only its attributes count.
  Layout layout;
};

// A record meets every application whose condition holds.
struct Application {
  script::Group group;
  std::optional<script::Expression> condition;
};

struct Task {
  script::Reference consumer;  // Named after a template.
  std::optional<Input> input;
  std::vector<Application> applications;
};

}  // namespace convoy::legacy
