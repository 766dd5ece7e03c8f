// Usage: convoy-encode FILE DELIMITER plain|quoted
// Prints the MB that one core turns from rows shaped like lineitem into binary COPY in a second.
// It does all that a scanner and a producer do, and throws the batches away.
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>

#include <ctime>

#include "common/formats/splitter.h"
#include "worker/operators/batcher.h"

namespace convoy {
namespace {

StepPlan lineitem_plan(const std::string& delimiter, bool is_quoted) {
  const auto number = [](TypeKind kind, int32_t modifier = -1) {
    return ValueType{kind, modifier, "", true};
  };
  const auto text = [](int32_t size) { return ValueType{TypeKind::Text, size + 4}; };
  const auto integer = number(TypeKind::Int4);
  const auto money = number(TypeKind::Numeric, (15 << 16 | 2) + 4);
  const auto date = number(TypeKind::Date);
  StepPlan plan{{SourcePlan()}, {}, {TargetPlan()}};
  plan.targets[0].conversions = {.is_teradata = true, .rounds_to_even = true};
  auto& reader = plan.sources[0].reader;
  reader.dialect = {.delimiter = delimiter, .quoting = is_quoted ? Quoting::Optional : Quoting::No};
  for (const auto& type :
       {number(TypeKind::Int8), integer, integer, integer, money, money, money, money, text(1),
        text(1), date, date, date, text(25), text(10), text(44)}) {
    plan.targets[0].slots.push_back(
        {"", {.operation = Operation::Field, .index = std::ssize(reader.fields)}, type});
    reader.fields.emplace_back();
  }
  return plan;
}

double megabytes_a_second(const StepPlan& plan, const std::string& path) {
  const auto start = std::clock();
  File file(path, O_RDONLY);
  Splitter splitter(plan.sources[0].reader, {.path = path});
  for (Scanned scanned; !scanned.ends_file;) {
    Buffer unused;
    scanned = splitter.cut(unused);
    Batcher batcher(plan, std::array{0U}, scanned.split,
                    std::make_shared<const Buffer>(read_split(file, scanned.split)));
    while (const auto encoded = batcher.next()) {
      const auto& batch = encoded->batch;
      if (batch.counts.read != static_cast<int64_t>(batch.rows)) throw Failure("a row was refused");
    }
  }
  return static_cast<double>(file.stamp().size) / 1e6 * CLOCKS_PER_SEC /
         static_cast<double>(std::clock() - start);
}

}  // namespace
}  // namespace convoy

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  // As in a worker.
  mallopt(M_MMAP_THRESHOLD, 10 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  const auto plan = convoy::lineitem_plan(argv[2], std::string_view(argv[3]) == "quoted");
  fmt::print("{:.0f}\n", convoy::megabytes_a_second(plan, argv[1]));
  return 0;
}
