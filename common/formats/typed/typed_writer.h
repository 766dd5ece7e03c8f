#pragma once

#include "common/formats/record_writer.h"

namespace convoy {

// Makes typed rows. A value that no tag of its type holds, such as the date infinity or an array of
// two dimensions, is Text; a FileEncoder writes that as text, or fails. The plan must outlive it.
std::unique_ptr<FormatWriter> make_typed_writer(const WriterPlan& plan, Conversions conversions);

// The type by which a field is written. That of its elements, if it is an array.
ValueType written_type(const SchemaField& field);
// The elements of a box[] have another mark between them, so that is written as text.
inline bool is_array(const SchemaField& field) {
  return field.type.name.ends_with("[]") && field.type.name != "box[]";
}

}  // namespace convoy
