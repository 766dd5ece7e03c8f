#pragma once

// The scripts of all five older utilities, BTEQ among them. Calls throw Failure.

#include <ctime>

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/program/program.h"

namespace convoy::frontends {

// `began` is the time of &SYSDATE. The script must outlive the program.
std::unique_ptr<program::Program> read_program(const legacy::Script& script, std::time_t began);

// Refuses what Convoy cannot do, in whichever branch it stands, so that nothing runs before it.
void refuse_unsupported(const legacy::Script& script);

// The same work as a job script's steps, which end at the first error. A script that branches or
// prints a report has none. Empty if there is nothing to do.
script::Job to_job(const legacy::Script& script);
// That job as a script, which leaves the logon and other secrets to job variables.
std::string convert(legacy::Script script);

}  // namespace convoy::frontends
