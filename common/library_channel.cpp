#include "common/library_channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <nlohmann/json.hpp>

namespace convoy {

void LibraryChannel::send(const nlohmann::json& message) const {
  const auto line = message.dump() + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(count);
  }
}

bool LibraryChannel::has_room() const {
  pollfd watched{fd(), POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

std::optional<nlohmann::json> LibraryChannel::receive() {
  size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    std::array<char, 4096> block{};
    const ssize_t count = ::recv(fd(), block.data(), block.size(), MSG_DONTWAIT);
    if (count <= 0) {
      is_closed_ = count == 0 || (errno != EAGAIN && errno != EINTR);
      return std::nullopt;
    }
    unread_.append(block.data(), count);
    end = unread_.find('\n', unread_.size() - count);
  }
  const auto line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return nlohmann::json::parse(line);
}

std::optional<nlohmann::json> LibraryChannel::wait_for_message() {
  while (true) {
    if (auto message = receive(); message || is_closed_) return message;
    pollfd watched{fd(), POLLIN, 0};
    ::poll(&watched, 1, -1);
  }
}

}  // namespace convoy
