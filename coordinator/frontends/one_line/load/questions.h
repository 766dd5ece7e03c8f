#pragma once

#include "coordinator/frontends/one_line/load/destination.h"

namespace convoy::one_line {

// Throws OpenQuestions with all that the names and the values of the fields leave open.
void ask_what_is_open(const LoadPlan& plan, const LoadRequest& request,
                      const Destination& destination, std::vector<sniff::Doubt> doubts);

}  // namespace convoy::one_line
