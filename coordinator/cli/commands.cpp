#include "coordinator/cli/commands.h"

namespace convoy::cli {

const std::vector<Tool>& all_tools() {
  static const auto tools = [] {
    std::vector all{load_tool(),    export_tool(),  rejects_tool(), wizard_tool(), run_tool(),
                    check_tool(),   convert_tool(), status_tool(),  job_tool(),    log_tool(),
                    sandbox_tool(), tdload_tool(),  kill_tool(),    abandon_tool()};
    for (auto& tool : utility_tools()) all.push_back(std::move(tool));
    return all;
  }();
  return tools;
}

}  // namespace convoy::cli
