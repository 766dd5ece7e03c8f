#pragma once

// What the utilities' commands come to, whichever way each spells it.

#include "coordinator/frontends/legacy/statement.h"

namespace convoy::legacy {

using Attributes = std::vector<std::pair<std::string, std::string>>;

struct Field {
  std::string name;
  std::string type;            // Empty for one that is computed.
  std::string value;           // These two in a job script's terms.
  std::string null_condition;  //
};

struct Layout {
  std::vector<Field> fields;
  std::string table;  // Whose columns are the fields, if none are listed.
  bool has_indicators = false;
  bool has_gaps = false;
};

struct Input {
  std::string format = "Formatted";
  Attributes attributes;
  Layout layout;
};

struct DmlGroup {
  std::vector<std::string> statements;  // As a job script has them.
  std::vector<std::string> options;
};

struct Condition {
  std::string text;  // In a job script's terms. Empty for one that always holds.
  // If it is just `field = constant`.
  std::string field;
  std::string constant;
};

// A record meets every application whose condition holds.
struct Application {
  DmlGroup group;
  Condition condition;
};

struct Task {
  std::string consumer;  // A template.
  Attributes attributes;
  std::optional<Input> input;
  std::vector<Application> applications;
};

}  // namespace convoy::legacy
