#pragma once

#include "common/expr/evaluator.h"
#include "common/formats/record_reader.h"
#include "common/modules/row_filter.h"

namespace convoy {

// Parses a split, a batch at a time, and makes rows of its records by the source's filter, WHERE
// and select list. The plan and the bytes must outlive it.
class SplitReader {
 public:
  enum class Fate : uint8_t { Row, Filtered, Rejected, Malformed };

  struct Record {
    std::string_view text;  // These two as in RecordReader.
    uint64_t line = 0;
    const Cause* cause = nullptr;          // If it is rejected.
    const std::string* problem = nullptr;  // If it is malformed, or is to be logged.
    Fate fate = Fate::Row;
    int cut_values = 0;  // How many of the row's values LossyConversions has changed.
  };

  SplitReader(const SourcePlan& plan, const Split& split, std::string_view bytes);

  // False after the last batch. Throws Failure if the split has other lines than it was cut with.
  bool next();

  // These live until the next call. A record's place is the number of its row.
  std::span<const Record> records() const { return records_; }
  Selection rows() const { return rows_; }
  ColumnViews columns() const { return selected_.empty() ? batch_.columns() : selected_; }
  // Whether PostgreSQL is known to be able to store all of their text.
  bool is_storable() const { return batch_.is_storable; }
  RowNumber capacity() const { return batch_.capacity(); }

 private:
  bool read_record();
  void apply_condition(Evaluator& condition);
  void select_columns();
  // Takes the rows that have been given another fate out of the selection.
  void narrow();

  const Split* split_;
  std::string_view bytes_;
  std::unique_ptr<RecordReader> reader_;
  std::optional<RowFilter> filter_;
  ColumnBatch batch_;
  std::optional<Evaluator> condition_;
  std::vector<Evaluator> select_list_;
  std::vector<ColumnView> selected_;
  RecordReader::Record read_;
  std::vector<Record> records_;
  std::vector<RowNumber> rows_;
  std::list<Cause> causes_;
  std::list<std::string> problems_;
};

}  // namespace convoy
