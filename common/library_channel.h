#pragma once

// The channel between the C++ library and the `convoy run` process that it starts for a job: a
// socket with one JSON object a line. docs/formats.md lists the messages.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "common/file.h"

namespace convoy {

// As the first argument of `convoy run`, it says that the library is at the other end.
constexpr std::string_view library_argument = "--for-library";
constexpr int library_format = 1;
// In the `convoy` process. The rows have a descriptor of their own, which the job opens as a file.
constexpr std::string_view library_rows_path = "/dev/fd/3";
constexpr int library_channel_fd = 4;

// One end. One thread may send while another receives.
class LibraryChannel {
 public:
  explicit LibraryChannel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  // Its strings must be UTF-8. Does nothing if the other end has gone, which shows in other ways.
  void send(const nlohmann::json& message) const;
  // Whether a short message can be sent without waiting.
  bool has_room() const;
  // The next message, if the whole of it has come. Never waits. Throws if it is not JSON.
  std::optional<nlohmann::json> receive();
  // The same, but gives nothing only when the other end has gone.
  std::optional<nlohmann::json> wait_for_message();

  bool is_closed() const { return is_closed_; }
  int fd() const { return socket_.get(); }

 private:
  Descriptor socket_;
  std::string unread_;
  bool is_closed_ = false;
};

}  // namespace convoy
