#pragma once

#include "coordinator/check/declared_catalog.h"
#include "coordinator/plan/job_plan.h"

namespace convoy::check {

// A place where a script's SQL has PostgreSQL's meaning.
struct Difference {
  std::string place;  // "file:line:column".
  std::string text;
};

struct StepReview {
  std::string name;
  std::string work;
  std::vector<std::string> sql;  // As PostgreSQL gets it, with :field for each bound value.
  std::vector<std::string> notes;
  std::vector<Difference> differences;
  std::vector<Failure> failures;  // Those that the binder finds and no ErrorList forgives.
};

// Binds the step's SQL, and adds the tables that it declares to `catalog`.
StepReview review_step(const plan::Step& step, DeclaredCatalog& catalog);

}  // namespace convoy::check
