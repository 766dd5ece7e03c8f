#pragma once

#include "common/formats/record_reader.h"

namespace convoy {

// Reads an object from each line. A field is NULL if its key is missing or null. One that the
// schema declares as JSON gets its value as JSON; any other gets the text of a string. The plan
// must outlive the reader.
std::unique_ptr<RecordReader> make_json_reader(const ReaderPlan& plan);

}  // namespace convoy
