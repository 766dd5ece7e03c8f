#pragma once

#include <memory>

#include "coordinator/frontends/legacy/job_writer.h"

namespace convoy::legacy {

// The commands that are one utility's own. Calls throw Failure.
class Parser {
 public:
  virtual ~Parser() = default;
  // False, with nothing taken, if the statement is none of them.
  virtual bool take(Statement& statement) = 0;
  // At the end of the script.
  virtual void finish() = 0;
};

// The writer must outlive them.
std::unique_ptr<Parser> fastload_parser(JobWriter& job);
// For MultiLoad or TPump.
std::unique_ptr<Parser> import_parser(JobWriter& job, Utility utility);
std::unique_ptr<Parser> export_parser(JobWriter& job);
std::unique_ptr<Parser> bteq_parser(JobWriter& job);

// These two take a statement that is to run as it is, and check that it can be translated.
std::string read_sql(Statement& statement);
bool is_at_query(Statement& statement);

}  // namespace convoy::legacy
