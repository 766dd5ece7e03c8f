#pragma once

// The ways in which records lie in a split, each with its reader, its writer and its traits.

#include <memory>

#include "common/messages/plan.h"

namespace convoy {

class FormatWriter;
class RecordReader;

// Gives a binary record the form of a line of text, in which it is kept if it is bad.
class RecordPrinter {
 public:
  virtual ~RecordPrinter() = default;
  // It lives until the next call.
  virtual std::string_view line_of(std::string_view record) = 0;
  // As Origin has it.
  virtual std::string section_of(std::string_view /*record*/) { return {}; }
};

struct RecordFormatEntry {
  RecordFormat format;
  bool is_untyped = false;        // Its fields are text, to which only their columns give a type.
  bool is_fixed_layout = false;   // The schema says where each field lies.
  bool has_named_fields = false;  // So their order does not matter.
  bool is_made_of_lines = false;  // A line end follows each record, and is no part of it.
  bool is_query_result = false;   // Every value has its final form, and the server has made it.
  // The plans must outlive what these make. Only the first is never null.
  std::unique_ptr<RecordReader> (*make_reader)(const ReaderPlan&) = nullptr;
  std::unique_ptr<FormatWriter> (*make_writer)(const WriterPlan&, Conversions) = nullptr;
  std::unique_ptr<RecordPrinter> (*make_printer)(const ReaderPlan&) = nullptr;
};

const RecordFormatEntry& entry_of(RecordFormat format);

inline bool is_untyped(RecordFormat format) { return entry_of(format).is_untyped; }
inline bool is_fixed_layout(RecordFormat format) { return entry_of(format).is_fixed_layout; }
inline bool has_named_fields(RecordFormat format) { return entry_of(format).has_named_fields; }
inline bool is_made_of_lines(RecordFormat format) { return entry_of(format).is_made_of_lines; }
inline bool keeps_bad_records_as_lines(RecordFormat format) {
  return is_made_of_lines(format) || entry_of(format).make_printer != nullptr;
}

}  // namespace convoy
