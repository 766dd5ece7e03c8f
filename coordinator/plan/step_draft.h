#pragma once

#include "coordinator/plan/access.h"
#include "coordinator/plan/layout/store_options.h"
#include "coordinator/plan/operators/operators.h"

namespace convoy::plan {

// A step while it is being compiled: what its parts can see, and what they all add to.
struct StepDraft {
  Scope scope;
  const LogonContext* logons;
  std::string charset;  // Of the job's files.
  Step step;
  sql::Settings settings;

  Operator use(const script::Reference& reference);
  void note(const Operator& about, std::string_view text);
  // Also notes its secrets, and its place as a part of the step's identity.
  Access access_of(const Operator& user);
  // Also notes its secrets.
  NamedStore named_store(const Operator& user);
  void add_fingerprint(std::string part, std::string_view text);
};

// `sql` is what LogSQL logs.
Logger logger_of(const Operator& user, const std::vector<script::Text>& sql = {});
// Of ErrorLimit.
uint64_t error_limit(const Attributes& attributes);

}  // namespace convoy::plan
