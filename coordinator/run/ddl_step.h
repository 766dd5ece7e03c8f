#pragma once

#include "coordinator/run/context/databases.h"

namespace convoy::run {

// Runs the groups that are not yet done, each as one transaction. Throws Failure or Stopped.
void run_ddl_step(Context& context, Databases& databases, const plan::Step& step,
                  const plan::Ddl& ddl);

}  // namespace convoy::run
