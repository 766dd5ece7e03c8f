#pragma once

// Keys from the command that an AWS profile names as its credential_process. Only the coordinator
// runs it, and workers are sent the keys. These may be called from any thread, and throw Failure.

#include <functional>

#include "common/messages/layout.h"

namespace convoy::s3 {

// Gives `access` the command's keys, and remembers where they came from.
void use_credential_process(S3Access& access, const std::string& profile,
                            const std::string& command);

enum class Renewal { IfHalfSpent, Now };
// Does nothing unless this process has got the keys from such a command, and they expire.
void renew_credentials(S3Access& access, Renewal renewal,
                       const std::function<void()>& while_waiting);

}  // namespace convoy::s3
