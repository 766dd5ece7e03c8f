#pragma once

#include "common/formats/record_reader.h"

namespace convoy {

// For a delimited file whose header has the fields in another order than the schema. `places` are
// as Split::field_places has them.
std::unique_ptr<RecordReader> make_reordering_reader(const ReaderPlan& plan,
                                                     const std::vector<int32_t>& places);

}  // namespace convoy
