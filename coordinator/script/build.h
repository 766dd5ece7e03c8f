#pragma once

// For the front ends that build a job's syntax tree themselves, with no script text in between.

#include "coordinator/script/token_stream.h"

namespace convoy::script {

// Text that Convoy has made itself. An error about it has no position.
Text own_text(std::string value);
// The value of an option or a variable. An error about it names `origin`, such as "--delimiter",
// and does not show the value, which may be a secret.
Text given_value(std::string origin, std::string value);
// The same for SQL. An error in it also shows the line, with a caret.
Text given_sql(std::string origin, std::string sql);

// Each of these replaces what the attribute had.
void set(Reference& user, std::string_view attribute, Text value);
void set(Reference& user, std::string_view attribute, std::vector<Text> values);
// For a secret, which must stay out of the script that is printed for the job.
void set_to_variable(Reference& user, std::string_view attribute, std::string variable);
void unset(Reference& user, std::string_view attribute);
// Null if it has none.
const Text* value_of(const Reference& user, std::string_view attribute);

// APPLY (group) TO OPERATOR (consumer).
Clause apply(Group group, Reference consumer);

// Does for a built job what the parser does for a script: adds its defaults to the environment, and
// gives its attributes the values of the variables that they name.
Job with_variables(Job job, Environment& environment);

}  // namespace convoy::script
