#pragma once

#include <memory>

#include "coordinator/frontends/legacy/job_builder.h"

namespace convoy::legacy {

// The commands that are one utility's own. Calls throw Failure.
class Parser {
 public:
  virtual ~Parser() = default;
  // False, with nothing taken, if the statement is none of them.
  virtual bool take(Statement& statement, const program::Status& status) = 0;
  // At the end of the script.
  virtual void finish() = 0;
  // Those of the last BEGIN, in its order.
  virtual std::vector<std::string> tables() const { return {}; }
};

// The builder must outlive them.
std::unique_ptr<Parser> fastload_parser(JobBuilder& job);
// For MultiLoad or TPump.
std::unique_ptr<Parser> import_parser(JobBuilder& job, Utility utility);
std::unique_ptr<Parser> export_parser(JobBuilder& job);

}  // namespace convoy::legacy
