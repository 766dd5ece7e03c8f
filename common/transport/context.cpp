#include "common/transport/context.h"

#include <zmq_addon.hpp>

#include <array>
#include <mutex>
#include <set>
#include <thread>

namespace convoy::transport {
namespace {

constexpr int most_sockets = 16384;

class Shared {
 public:
  Shared() : context(1, most_sockets) {}
  ~Shared() {
    if (doorman_.joinable()) context.shutdown();
  }

  void admit(const std::string& public_key) {
    std::string key(32, '\0');
    zmq_z85_decode(reinterpret_cast<uint8_t*>(key.data()), public_key.c_str());
    const std::lock_guard lock(mutex_);
    keys_.insert(key);
    if (doorman_.joinable()) return;
    zmq::socket_t socket(context, zmq::socket_type::rep);
    socket.bind("inproc://zeromq.zap.01");
    doorman_ = std::jthread([this, door = std::move(socket)]() mutable { keep(std::move(door)); });
  }

  zmq::context_t context;

 private:
  // ZAP, which is ZeroMQ's RFC 27. Without it CURVE admits whoever knows the listener's public key.
  void keep(zmq::socket_t door) {
    try {
      while (true) {
        std::vector<zmq::message_t> request;
        uninterrupted([&] { return zmq::recv_multipart(door, std::back_inserter(request)); });
        const std::lock_guard lock(mutex_);
        const bool is_known = request.size() == 7 && keys_.contains(request[6].to_string());
        const std::array<std::string, 6> reply{"1.0", request.at(1).to_string(),
                                               is_known ? "200" : "400"};
        for (const auto& part : reply) {
          const auto more =
              &part == &reply.back() ? zmq::send_flags::none : zmq::send_flags::sndmore;
          uninterrupted([&] { return door.send(zmq::buffer(part), more); });
        }
      }
    } catch (const zmq::error_t& error) {
      if (error.num() != ETERM) throw;
    }
  }

  std::mutex mutex_;
  std::set<std::string> keys_;
  std::jthread doorman_;
};

Shared& shared() {
  static Shared instance;
  return instance;
}

}  // namespace

zmq::context_t& context() { return shared().context; }

void admit(const std::string& public_key) { shared().admit(public_key); }

}  // namespace convoy::transport

#ifdef __SANITIZE_ADDRESS__
// libzmq 4.3.4 can lose the start of a message if its socket is closed while the rest is arriving.
extern "C" const char* __lsan_default_suppressions() { return "leak:libzmq.so\n"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif
