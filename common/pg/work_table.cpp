#include "common/pg/work_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/failure.h"
#include "common/text.h"

namespace convoy::pg {
namespace {

// A table has at most 1,600 columns, and six are the work table's own.
constexpr size_t most_columns = 1594;
// The server fetches a whole array for each element that is read.
constexpr size_t longest_array = 64;
constexpr size_t entries_per_join = 1000;

// There are no arrays of arrays, and boxes have a separator of their own.
bool can_be_element(const ValueType& type) {
  return !type.name.ends_with("[]") && type.name != "box";
}

// The slots of each array. Those that a worker has checked go first, since the server would blame a
// bad element on its whole column. The first slot, which may be the branch, keeps its column.
std::vector<std::vector<size_t>> choose_arrays(const std::vector<Slot>& slots) {
  std::vector<std::vector<size_t>> arrays;
  std::map<std::string, size_t> open_arrays;  // By type.
  size_t columns = slots.size();
  for (const bool is_checked : {true, false}) {
    for (size_t slot = slots.size(); columns > most_columns && slot-- > 1;) {
      const auto& type = slots[slot].type;
      if ((type.kind != TypeKind::Other) != is_checked || !can_be_element(type)) continue;
      const auto open = open_arrays.find(type.name);
      if (open != open_arrays.end() && arrays[open->second].size() < longest_array) {
        arrays[open->second].push_back(slot);
        --columns;
      } else {
        open_arrays[type.name] = arrays.size();
        arrays.push_back({slot});
      }
    }
  }
  if (columns > most_columns) {
    throw Failure(fmt::format("a row has {} values, and too many of them are arrays or differ in "
                              "type to be staged",
                              slots.size()),
                  "load fewer columns, and the others with an update");
  }
  std::erase_if(arrays, [](const auto& array) { return array.size() == 1; });
  return arrays;
}

}  // namespace

std::string slot_column(size_t slot) { return fmt::format("v{}", slot + 1); }

WorkLayout::WorkLayout(const std::vector<Slot>& slots) : values_(slots.size()) {
  std::vector<Column> arrays;
  for (auto& elements : choose_arrays(slots)) {
    const auto name = fmt::format("a{}", arrays.size() + 1);
    for (size_t i = 0; i < elements.size(); ++i) {
      values_[elements[i]] = fmt::format("{}[{}]", name, i + 1);
    }
    auto type = slots[elements[0]].type.name + "[]";
    arrays.push_back({name, std::move(type), std::move(elements), true});
  }
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (!values_[slot].empty()) continue;
    values_[slot] = slot_column(slot);
    columns_.push_back({values_[slot], slots[slot].type.name, {slot}});
  }
  columns_.insert(columns_.end(), arrays.begin(), arrays.end());
}

std::vector<std::string> WorkLayout::column_names() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const auto& column : columns_) names.push_back(column.name);
  return names;
}

std::string WorkLayout::unpacking(const std::string& prefix) const {
  std::vector<std::string> entries;
  for (const auto& column : columns_) {
    if (!column.is_array) continue;
    for (const size_t slot : column.slots) {
      entries.push_back(fmt::format("{0}{1} AS {0}{2}", prefix, values_[slot], slot_column(slot)));
    }
  }
  return joined_columns(entries);
}

std::string work_definition(const std::vector<Slot>& slots) {
  std::string definition =
      "place bigint NOT NULL, dataparcel bytea, errorcode integer, errorfieldname text, "
      "sqlstate text, errormsg text";
  const WorkLayout layout(slots);
  for (const auto& column : layout.columns()) {
    definition += fmt::format(", {} {}", column.name, column.type);
  }
  return definition;
}

std::string joined_columns(const std::vector<std::string>& entries) {
  std::string joins;
  for (size_t first = 0; first < entries.size(); first += entries_per_join) {
    const std::vector part(entries.data() + first,
                           entries.data() + std::min(entries.size(), first + entries_per_join));
    joins += fmt::format(" CROSS JOIN LATERAL (SELECT {}) AS convoy_from_{}", join(part), first);
  }
  return joins;
}

}  // namespace convoy::pg
