#pragma once

#include "coordinator/script/token_stream.h"

namespace convoy::script {

// Adds the script's SET defaults to the environment's variables. Throws Failure.
Job parse_job(const SourcePtr& source, Environment& environment);
// With the variables as they stood at `version`.
OperatorDefinition parse_template(const SourcePtr& source, Environment& environment,
                                  size_t version);

}  // namespace convoy::script
