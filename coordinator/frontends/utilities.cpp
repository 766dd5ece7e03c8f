#include "coordinator/frontends/utilities.h"

#include "coordinator/frontends/bteq/bteq_program.h"
#include "coordinator/frontends/legacy/utility_program.h"
#include "coordinator/program/requests.h"

namespace convoy::frontends {

std::unique_ptr<program::Program> read_program(const legacy::Script& script, std::time_t began) {
  return script.utility == legacy::Utility::Bteq ? bteq::read_bteq(script)
                                                 : legacy::read_utility(script, began);
}

void refuse_unsupported(const legacy::Script& script) {
  program::walk(
      *read_program(script, std::time(nullptr)),
      [](const program::Instruction& instruction) {
        const auto* request = instruction.as<program::Request>();
        if (request == nullptr) return;
        try {
          program::compile_request(*request, {});
        } catch (const sql::Error& error) {
          // As in Teradata, that request fails when its turn comes.
          if (error.is_syntax || error.kind != FailureKind::Unsupported) return;
          throw script::error_at(request->sql.location(error.byte_offset), error);
        }
      },
      [&](const Failure& failure) {
        // Two branches of another utility may each define the same thing, which no run sees twice.
        if (script.utility == legacy::Utility::Bteq || failure.kind == FailureKind::Unsupported) {
          throw failure;
        }
      });
}

}  // namespace convoy::frontends
