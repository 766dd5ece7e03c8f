#pragma once

#include <string>
#include <string_view>

namespace convoy {

// To and from Cap'n Proto, for Bootstrap, Order, Report, Request, Reply, Downstream, Upstream and
// JobState. `decode` throws Failure on bytes that are not such a message.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

}  // namespace convoy
