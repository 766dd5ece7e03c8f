#pragma once

#include "common/messages/layout.h"

namespace convoy::s3 {

enum class S3Keys { Find, GivenByJob };

// As AWS's own tools find it, in the environment and in ~/.aws. It may run a profile's
// credential_process. Throws Failure.
S3Access usual_s3_access(std::string profile = {}, const std::string& folder = {},
                         S3Keys keys = S3Keys::Find);
// With the proxy that goes with it.
void set_endpoint(S3Access& access, std::string url);
// The first that is not empty.
std::string first_of(std::initializer_list<std::string> values);

}  // namespace convoy::s3
