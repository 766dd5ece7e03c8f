#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/batch/column_batch.h"
#include "common/buffer.h"
#include "common/convert/value.h"
#include "common/formats/field_layout.h"
#include "common/messages/batch.h"

namespace convoy {

// Lays out the values of one record in one format. After a Cause, `out` may hold a part of it.
class FormatWriter {
 public:
  virtual ~FormatWriter() = default;
  // As in RecordWriter.
  virtual void look_ahead(std::string_view /*split*/) {}
  // For a row whose text is storable. False, with nothing appended, leaves it to `write`.
  virtual bool write_fast(ColumnViews /*columns*/, RowNumber /*row*/, Buffer& /*out*/) {
    return false;
  }
  virtual std::optional<Cause> write(std::span<const Value> values, Buffer& out) = 0;
};

// Turns rows of PostgreSQL's text into the bytes of a file. The plan must outlive it.
class RecordWriter {
 public:
  explicit RecordWriter(const WriterPlan& plan, Conversions conversions = {});
  RecordWriter(RecordWriter&&) noexcept;
  ~RecordWriter();

  // Values that lie in `split`, which is storable and must outlive the writer, are then written
  // faster.
  void look_ahead(std::string_view split) { format_->look_ahead(split); }
  // Appends one whole record, or nothing. `place` is unique to the row, and names its LOB files.
  // Throws Failure if one of those cannot be written.
  std::optional<Cause> write(std::span<const Value> values, int64_t place, Buffer& out);
  std::optional<Cause> write(ColumnViews columns, RowNumber row, bool is_storable, int64_t place,
                             Buffer& out);

 private:
  class Derived;

  std::unique_ptr<FormatWriter> format_;
  std::unique_ptr<Derived> derived_;  // If some field is a VARDATE or a LOB by name.
  std::vector<Value> texts_;
  Arena printed_;
};

}  // namespace convoy
