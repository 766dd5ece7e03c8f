#include "coordinator/journal/state_format.h"

#include <fmt/core.h>

#include <charconv>
#include <ctime>

#include "common/hash.h"
#include "common/messages/codec.h"

namespace convoy::journal {
namespace {

constexpr std::string_view run_prefix = "run-";

std::string ledger_mark_of(uint64_t number) { return to_hex(number).substr(0, 8); }

}  // namespace

JobState new_state(const std::string& key, const std::string& job_name, const std::string& job_id) {
  const uint64_t run = random_number();
  return {.name = job_name,
          .run = run,
          .first_job_id = job_id,
          .key = key,
          .first_key = key,
          .ledger_mark = ledger_mark_of(run),
          .owner = random_number(),
          .began = std::time(nullptr)};
}

JobState decode_state(std::string_view bytes, const std::string& key) {
  auto state = decode<JobState>(bytes);
  if (state.format == 1) {
    // Its ledgers are named after the job, and its sessions are known by the run.
    state.format = 2;
    state.key = state.first_key = key;
    state.ledger_mark = ledger_mark_of(hash_bytes(key));
    state.owner = state.run;
  }
  if (state.format != state_format) {
    throw Failure(fmt::format("it has format {}, and this Convoy reads formats up to {}",
                              state.format, state_format),
                  "finish the job with the version that started it");
  }
  return state;
}

std::string run_name(uint64_t run) { return std::string(run_prefix) + to_hex(run); }

std::optional<uint64_t> run_named(std::string_view name) {
  if (!name.starts_with(run_prefix)) return std::nullopt;
  uint64_t run = 0;
  std::from_chars(name.data() + run_prefix.size(), name.data() + name.size(), run, 16);
  return name == run_name(run) ? std::optional(run) : std::nullopt;
}

}  // namespace convoy::journal
