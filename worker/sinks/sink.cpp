#include "worker/sinks/sink.h"

#include <map>

#include "worker/sinks/file/file_sink.h"
#include "worker/sinks/table/table_sink.h"

namespace convoy {

std::unique_ptr<Sink> open_sink(const TargetPlan& plan, Sessions& sessions) {
  static const std::map<TargetKind, decltype(&open_sink)> sinks{{TargetKind::Inserts, open_table},
                                                                {TargetKind::Changes, open_table},
                                                                {TargetKind::Stream, open_table},
                                                                {TargetKind::Files, open_output}};
  return sinks.at(plan.kind)(plan, sessions);
}

}  // namespace convoy
