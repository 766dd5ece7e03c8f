#pragma once

#include <map>

#include "coordinator/plan/job_plan.h"

namespace convoy::run {

ScriptMark mark_of(const script::Source& script);

// An unnamed job is known by its script's path and its targets, so that none inherits another's
// state.
std::string unnamed_job_key(const std::string& login, const script::Source& script,
                            const plan::JobPlan& plan);

// The key under which the job's state is stored. A target that turned out not to exist does not
// count: once the script has been fixed, the run that stopped there is still this job's.
std::string find_stored_key(const std::map<std::string, JobState>& unnamed_runs,
                            const std::string& key, const script::Source& script,
                            const plan::JobPlan& plan);

// Whether the job only loads files into tables, so that a copy of it with other input is another
// job, and may run at the same time.
bool is_known_by_its_input(const plan::JobPlan& plan);

}  // namespace convoy::run
