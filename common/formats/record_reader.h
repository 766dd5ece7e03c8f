#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/batch/column_batch.h"
#include "common/convert/value.h"
#include "common/formats/field_layout.h"
#include "common/messages/batch.h"

namespace convoy {

// Turns the bytes of a split into records of the schema, with each value as PostgreSQL's text.
class RecordReader {
 public:
  enum class Shape : uint8_t { Good, Logged, Malformed };
  // Why a delimited record is malformed. A record with an odd end has all its fields, and another
  // number of delimiters after them than the plan says.
  enum class Flaw : uint8_t { Other, Quote, TooFewFields, OddEnd };

  // Lives until the next call to `next`.
  struct Record {
    Shape shape = Shape::Good;
    std::span<const Value> fields;
    std::string_view text;  // In the split: a line without its end, or a record with its framing.
    uint64_t line = 0;      // In a binary file, the record's number.
    std::string problem;    // Unless the shape is good.
    std::optional<Cause> refusal;  // The record is not malformed, but one of its values is bad.
    Flaw flaw = Flaw::Other;       // These two are set only for a malformed record.
    size_t field_count = 0;

    // The worst problem of a record is the one reported.
    void flag(Tolerance tolerance, std::string found);
    // Cuts text that is too long for its field, and flags that.
    std::string_view limited(std::string_view value, const SchemaField& field, Tolerance tolerance);
  };

  virtual ~RecordReader() = default;

  virtual void open(const Split& split, std::string_view bytes) = 0;
  virtual bool next(Record& record) = 0;
  // The same, but the values become a row of the batch. Those of a binary format keep their types.
  virtual bool next_row(Record& record, ColumnBatch& batch, RowNumber row);

  // Whether every field of the split is known to be storable.
  virtual bool storable() const = 0;
  virtual uint64_t lines() const = 0;
};

// The plan must outlive the reader, which is for splits with these `field_places`.
std::unique_ptr<RecordReader> make_reader(const ReaderPlan& plan,
                                          const std::vector<int32_t>& field_places = {});

}  // namespace convoy
