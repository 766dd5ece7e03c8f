#include "worker/sources/source.h"

#include <map>

#include "worker/sources/files.h"
#include "worker/sources/query.h"

namespace convoy {

std::unique_ptr<Source> open_source(const SourcePlan& plan,
                                    const std::function<void()>& while_waiting) {
  static const std::map<SourceKind, decltype(&open_source)> sources{{SourceKind::Files, open_files},
                                                                    {SourceKind::Query, open_query},
                                                                    {SourceKind::Odbc, open_odbc}};
  return sources.at(plan.kind)(plan, while_waiting);
}

}  // namespace convoy
