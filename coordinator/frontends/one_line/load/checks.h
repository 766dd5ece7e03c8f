#pragma once

// What makes a load hopeless or unsafe before it starts. Each throws Failure.

#include "coordinator/frontends/one_line/load/destination.h"

namespace convoy::one_line {

// That the files have rows, most of which are whole and as wide as their names.
void check_records(const LoadPlan& plan, const LoadRequest& request,
                   const Destination& destination);
// Where only their order tells fields apart, it must be the same in all files.
void check_order(const LoadPlan& plan);
// That Price $ in one file and Price € in another do not fill one column.
void check_rivals(const LoadPlan& plan, const LoadRequest& request);
// That a column has some valid values, and one currency.
void check_values(const LoadPlan& plan, const LoadRequest& request, const Destination& destination);

// What to try about the commonest kind of malformed record. Empty if there is nothing particular.
std::string advice_on_malformed(const sniff::Findings& found);

}  // namespace convoy::one_line
