#pragma once

#include "coordinator/run/resume/database_storage.h"

namespace convoy::run {

// Compiles the job as that run has it, with its $JOBID.
using Compile = std::function<plan::JobPlan(const JobState& run)>;

// Logs on to the job's home, and settles which run this is: the one in the journal, as the database
// has it; a dead run of this same job, whatever its name, folder or machine; or a new one. Then
// attaches the storage. `plan` is compiled with no job id of its own. Unless `may_change_run`,
// throws Failure instead of going on with another run.
void find_run(Context& context, DatabaseStorage& storage, const plan::JobPlan& plan,
              const Compile& compile, bool may_change_run);

}  // namespace convoy::run
