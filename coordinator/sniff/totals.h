#pragma once

// A last row of totals, as reports and spreadsheets have it.

#include <span>

#include "common/convert/value.h"
#include "common/messages/control.h"

namespace convoy::sniff {

// Whether it has a word such as Total, and then only numbers.
bool is_labelled_as_totals(std::span<const Value> fields);

// Whether the numbers in the record with this text are the sums of those above it, or else their
// averages. Reads the file through.
bool adds_up(const ReaderPlan& plan, const Scan& scan, const std::string& totals);

}  // namespace convoy::sniff
