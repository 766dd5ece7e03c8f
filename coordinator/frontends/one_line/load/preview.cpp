#include "common/formats/record_reader.h"
#include "common/formats/splitter.h"
#include "coordinator/frontends/one_line/load/load.h"

namespace convoy::one_line {

std::vector<std::vector<std::string>> preview(const LoadPlan& plan, size_t rows) {
  const auto& feed = plan.feeds.at(0);
  const auto reading = reader_of(plan, feed);
  std::vector<std::vector<std::string>> table(1);
  std::vector<size_t> shown;
  for (size_t i = 0, field = 0; i < feed.columns.size(); ++i) {
    if (const auto column = feed.columns[i]) {
      table[0].push_back(plan.columns[*column].name);
      shown.push_back(field);
    }
    if (feed.columns[i] || !has_named_fields(reading.format)) ++field;
  }
  Splitter splitter(reading,
                    {.path = feed.group.paths[0], .skip_records = feed.group.layout.skipped_rows});
  splitter.hold_all();
  Buffer bytes;
  const auto split = splitter.cut(bytes).split;
  const auto reader = make_reader(reading);
  reader->open(split, bytes.view());
  for (RecordReader::Record record; table.size() <= rows && reader->next(record);) {
    if (record.refusal || record.shape == RecordReader::Shape::Malformed) continue;
    auto& row = table.emplace_back();
    for (const size_t field : shown) {
      row.push_back(record.fields[field] ? printable(*record.fields[field]) : "NULL");
    }
  }
  return table;
}

}  // namespace convoy::one_line
