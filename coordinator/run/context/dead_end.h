#pragma once

#include "common/failure.h"

namespace convoy::run {

// A failure that running the job again as it is would only repeat. Its hint names the ways out.
class DeadEnd : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace convoy::run
