#pragma once

#include <string>
#include <string_view>

namespace convoy {

// To and from Cap'n Proto, for Bootstrap, Greeting, Order, Report, Request, Reply, Downstream,
// Upstream, JobState and LedgerRecord. `decode` throws Failure on bytes that are not such a
// message.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);
// The size of the message that begins so. It may grow as more of the start is known.
size_t message_bytes(std::string_view start);

}  // namespace convoy
