#include "common/pg/host_list.h"

#include <algorithm>
#include <map>

#include "common/split_text.h"
#include "common/text.h"

namespace convoy::pg {

bool remove_host(std::vector<Setting>& parameters, std::string_view host, std::string_view port) {
  std::map<std::string, std::vector<std::string>> lists;
  for (const auto& [name, value] : parameters) {
    if (is_one_of(name, {"host", "hostaddr", "port"})) lists[name] = split_text(value, ',');
  }
  // One port may stand for all the hosts.
  const auto item = [&](const std::string& name, size_t index) {
    const auto& list = lists[name];
    return list.empty() ? "" : list[std::min(index, list.size() - 1)];
  };
  const size_t count = std::max(lists["host"].size(), lists["hostaddr"].size());
  for (size_t i = 0; count > 1 && i < count; ++i) {
    if (item(item("host", i).empty() ? "hostaddr" : "host", i) != host ||
        (!item("port", i).empty() && item("port", i) != port)) {
      continue;
    }
    for (auto& [name, value] : parameters) {
      const auto found = lists.find(name);
      if (found == lists.end() || found->second.size() != count) continue;
      found->second.erase(found->second.begin() + static_cast<ptrdiff_t>(i));
      value = join(found->second, ",");
    }
    return true;
  }
  return false;
}

}  // namespace convoy::pg
