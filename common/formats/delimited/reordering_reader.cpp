#include "common/formats/delimited/reordering_reader.h"

#include <utility>

#include "common/formats/delimited/delimited_reader.h"

namespace convoy {
namespace {

ReaderPlan in_order_of_file(ReaderPlan plan, const std::vector<int32_t>& places) {
  const auto fields = std::exchange(plan.fields, {});
  for (const int32_t place : places) {
    plan.fields.push_back(place >= 0 ? fields.at(place)
                                     : SchemaField{std::to_string(plan.fields.size() + 1)});
  }
  return plan;
}

class ReorderingReader final : public RecordReader {
 public:
  ReorderingReader(const ReaderPlan& plan, const std::vector<int32_t>& places)
      : plan_(in_order_of_file(plan, places)),
        reader_(plan_),
        places_(places),
        values_(plan.fields.size()) {}
  ReorderingReader(const ReorderingReader&) = delete;

  void open(const Split& split, std::string_view bytes) override { reader_.open(split, bytes); }

  bool next(Record& record) override {
    if (!reader_.next(record)) return false;
    for (size_t i = 0; i < places_.size(); ++i) {
      if (places_[i] >= 0) values_[places_[i]] = record.fields[i];
    }
    record.fields = values_;
    return true;
  }

  bool storable() const override { return reader_.storable(); }
  uint64_t lines() const override { return reader_.lines(); }

 private:
  ReaderPlan plan_;
  DelimitedReader reader_;
  std::vector<int32_t> places_;
  std::vector<Value> values_;
};

}  // namespace

std::unique_ptr<RecordReader> make_reordering_reader(const ReaderPlan& plan,
                                                     const std::vector<int32_t>& places) {
  return std::make_unique<ReorderingReader>(plan, places);
}

}  // namespace convoy
