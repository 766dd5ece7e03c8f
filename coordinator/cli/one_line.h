#pragma once

// What the commands that build their own job have in common.

#include "common/pg/connection.h"
#include "coordinator/cli/job_options.h"

namespace convoy::cli {

constexpr Option db_option{
    "db", "URI", "A libpq URI or a database's name; by default PGHOST and the like decide",
    Takes::Logon};

// `options`, and those of every one-line job.
std::vector<Option> with_one_line_options(std::vector<Option> options);

// --db as a TdpId.
std::string tdp_id_of(const Options& options);
pg::Connection log_on(const Options& options);
// As SQL would have it, or else just as it is typed.
sql::TableName table_of(const Options& options, const std::string& text);
// iconv's name, or empty for UTF-8. Throws Failure with exit code 8.
std::string charset_named(const std::string& name);
// The same for an option's value.
std::string charset_of(const Options& options, const std::string& option = "encoding");
// Of --delimiter.
std::string delimiter_of(const Options& options);

// All but the job itself, whose logon is to come from the variables of `role`: Source or Target.
run::JobOptions job_of(const Options& options, const std::string& role);

}  // namespace convoy::cli
