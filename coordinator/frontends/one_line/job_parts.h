#pragma once

// What the jobs of the one-line commands have in common.

#include "common/messages/layout.h"
#include "coordinator/script/build.h"

namespace convoy::one_line {

// Each of these sets an attribute. An error about it names `option`, if one decides its value.
void set_text(script::Reference& user, std::string_view attribute, std::string text,
              const std::string& option = {});
// Sets nothing if there are no texts.
void set_list(script::Reference& user, std::string_view attribute,
              const std::vector<std::string>& texts, const std::string& option = {});
void set_count(script::Reference& user, std::string_view attribute, uint64_t count,
               const std::string& option = {});
// The attributes of a delimited file.
void set_dialect(script::Reference& user, const Dialect& dialect);

// A job with no steps yet, whose SQL is PostgreSQL's. `charset` is empty for UTF-8.
script::Job postgres_job(std::string name, const std::string& charset);

}  // namespace convoy::one_line
