#pragma once

#include <optional>

#include "common/messages/state.h"

namespace convoy::journal {

JobState new_state(const std::string& key, const std::string& job_name, const std::string& job_id);
// Of this format or an earlier one, which was stored under `key`. Throws Failure.
JobState decode_state(std::string_view bytes, const std::string& key = {});

// The name by which a user gives a run up from any machine, and the reverse.
std::string run_name(uint64_t run);
std::optional<uint64_t> run_named(std::string_view name);

}  // namespace convoy::journal
