#include "common/formats/record_reader.h"

#include <fmt/core.h>
#include <algorithm>

#include "common/formats/delimited/reordering_reader.h"
#include "common/formats/fields/lob_files.h"
#include "common/formats/fields/vardate.h"
#include "common/formats/tidying_reader.h"
#include "common/text.h"

namespace convoy {
namespace {

std::unique_ptr<RecordReader> make_plain_reader(const ReaderPlan& plan,
                                                const std::vector<int32_t>& places) {
  return places.empty() ? entry_of(plan.format).make_reader(plan)
                        : make_reordering_reader(plan, places);
}

bool is_derived(const SchemaField& field) {
  return field.metadata != Metadata::None || is_vardate(field) || is_by_name(field.layout.kind);
}

// Adds the values that are not simply what the file holds: METADATA, VARDATE and LOBs by name.
class DerivingReader final : public RecordReader {
 public:
  DerivingReader(const ReaderPlan& plan, const std::vector<int32_t>& places)
      : plan_(&plan),
        stored_(plan),
        lobs_(plan.charset),
        values_(plan.fields.size()),
        texts_(plan.fields.size()) {
    stored_.fields = stored_fields(plan.fields);
    reader_ = make_plain_reader(stored_, places);
    for (const auto& field : plan.fields) {
      vardates_.push_back(is_vardate(field) ? std::make_unique<Vardate>(field) : nullptr);
    }
  }

  void open(const Split& split, std::string_view bytes) override {
    path_ = split.path.substr(split.host_bytes);
    // A name that is not UTF-8 would get every row rejected.
    file_name_ = is_storable(path_) ? path_ : printable(path_);
    reader_->open(split, bytes);
  }

  bool next(Record& record) override {
    if (!reader_->next(record)) return false;
    const Value* stored = record.fields.data();
    record.fields = values_;
    lob_bytes_left_ = plan_->max_record_bytes;
    for (size_t i = 0; i < values_.size(); ++i) {
      const auto& field = plan_->fields[i];
      if (field.metadata != Metadata::None) {
        values_[i] = Value(field.metadata == Metadata::FileName ? file_name_ : plan_->job_id);
        continue;
      }
      values_[i] = *stored++;
      if (is_derived(field) && record.shape != Shape::Malformed && !record.refusal) {
        record.refusal = derive(i);
      }
    }
    return true;
  }

  bool storable() const override { return false; }
  uint64_t lines() const override { return reader_->lines(); }

 private:
  std::optional<Cause> derive(size_t index) {
    const auto text = trim(*values_[index]);
    values_[index] = {};
    if (text.empty()) return std::nullopt;
    auto& derived = texts_[index];
    derived.truncate(0);
    auto cause = vardates_[index]
                     ? vardates_[index]->read(text, derived)
                     : lobs_.read(plan_->fields[index], text, path_, lob_bytes_left_, derived);
    if (!cause) values_[index] = derived.view();
    return cause;
  }

  const ReaderPlan* plan_;
  ReaderPlan stored_;
  std::unique_ptr<RecordReader> reader_;
  LobReader lobs_;
  std::vector<std::unique_ptr<Vardate>> vardates_;
  std::vector<Value> values_;
  std::vector<Buffer> texts_;
  std::string path_;
  std::string file_name_;
  uint64_t lob_bytes_left_ = 0;
};

}  // namespace

void RecordReader::Record::flag(Tolerance tolerance, std::string found) {
  const auto worse = tolerance == Tolerance::Refuse ? Shape::Malformed : Shape::Logged;
  if (tolerance == Tolerance::Accept || worse <= shape) return;
  shape = worse;
  problem = std::move(found);
}

std::string_view RecordReader::Record::limited(std::string_view value, const SchemaField& field,
                                               Tolerance tolerance) {
  if (value.size() <= field.max_characters || count_characters(value) <= field.max_characters) {
    return value;
  }
  flag(tolerance,
       fmt::format("field {}: {} is longer than the schema allows", field.name, show_value(value)));
  return first_characters(value, field.max_characters);
}

bool RecordReader::next_row(Record& record, ColumnBatch& batch, RowNumber row) {
  if (!next(record)) return false;
  if (record.shape != Shape::Malformed && !record.refusal) batch.set_row(row, record.fields);
  batch.is_storable &= storable();
  return true;
}

std::unique_ptr<RecordReader> make_reader(const ReaderPlan& plan,
                                          const std::vector<int32_t>& field_places) {
  if (entry_of(plan.format).is_query_result) return make_plain_reader(plan, {});
  if (std::any_of(plan.fields.begin(), plan.fields.end(), is_derived)) {
    return tidied(std::make_unique<DerivingReader>(plan, field_places), plan);
  }
  return tidied(make_plain_reader(plan, field_places), plan);
}

}  // namespace convoy
