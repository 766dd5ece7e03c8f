#pragma once

// The rows of PostgreSQL's binary COPY, without its header and trailer.

#include "common/formats/record_reader.h"

namespace convoy {

// Whether a binary value of this type, made text by a worker, is spelt just as the server spells
// it. If not, it must not become text, or the result would depend on how the query was read.
constexpr bool prints_as_on_server(TypeKind kind) {
  return kind != TypeKind::Bool && kind != TypeKind::Float4 && kind != TypeKind::Float8 &&
         kind != TypeKind::TimestampTz;
}

std::unique_ptr<RecordReader> make_copy_binary_reader(const ReaderPlan& plan);
// A bad row is kept as a line of COPY's text.
std::unique_ptr<RecordPrinter> make_copy_binary_printer(const ReaderPlan& plan);

}  // namespace convoy
