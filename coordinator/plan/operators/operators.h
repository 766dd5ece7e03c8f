#pragma once

#include "coordinator/plan/operators/attributes.h"
#include "coordinator/script/token_stream.h"

namespace convoy::plan {

// One use of an operator, with its definition or template, its variables and its ATTR merged.
struct Operator {
  std::string name;
  script::Location location;
  OperatorType type;
  uint32_t instances = 1;
  script::Schema schema;  // Never just a name.
  Attributes attributes;
  std::vector<std::string> notes;
  std::string variable_prefix;  // Of a template.
  // Attributes, each with the variable that was to give its value and has none.
  std::vector<std::pair<std::string, std::string>> unassigned;

  // That `attribute` is needed, and how to give it. The variable is empty if none would do.
  script::MissingVariable lacks(std::string_view attribute) const;
};

// What a step can see: its own definitions, then the job's, then those of other steps.
struct Scope {
  const script::Job* job;
  const script::Step* step;
  script::Environment* environment;
};

// Throws Failure, naming the operator if Convoy does not have it.
Operator resolve_operator(const script::Reference& reference, const Scope& scope);

// The operator after VIA. Its attributes are the library's own business.
struct FilterOperator {
  std::string library;
  std::vector<script::Attribute> attributes;
  script::Schema schema;
  script::Schema output_schema;
};
FilterOperator resolve_filter(const script::Reference& reference, const Scope& scope);

}  // namespace convoy::plan
