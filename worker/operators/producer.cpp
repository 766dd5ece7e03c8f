// Reads the splits that it is dealt, and sends each to its consumer as the credits allow.
#include <fmt/core.h>

#include "common/messages/codec.h"
#include "common/transport/sequence.h"
#include "common/transport/socket.h"
#include "worker/operators/batcher.h"
#include "worker/operators/scanner.h"

namespace convoy {
namespace {

// On each link. A batch that is larger still goes, alone.
constexpr size_t window_bytes = size_t{14} << 20;

AttemptFailure unreachable(const Endpoint& consumer) {
  return {FaultKind::Unreachable,
          fmt::format("a worker cannot reach another on port {} of {}", consumer.port,
                      consumer.addresses.at(0)),
          "--listen and --ports choose other addresses and ports"};
}

class ConsumerLink {
 public:
  explicit ConsumerLink(Socket socket) : socket_(std::move(socket)) {}

  bool has_room(size_t bytes) const {
    return unanswered_.empty() || unanswered_bytes_ + bytes <= window_bytes;
  }

  void send(EncodedBatch encoded) {
    const uint64_t number = post(std::move(encoded.batch), std::move(encoded.rows));
    unanswered_.emplace(number, Sent{std::move(encoded.origins), encoded.bytes});
    unanswered_bytes_ += encoded.bytes;
  }

  void serve() {
    while (const auto packet = socket_.receive()) {
      std::visit([&](const auto& message) { handle(message); },
                 decode_from_worker<Upstream>(*packet).body);
    }
    if (!ping_.due() || unanswered_.empty()) return;
    post(Ping{});
    // If the consumer itself has failed, that is the fault to report, and it comes first.
    if (socket_.is_broken() && ++pings_since_broken_ > 2) throw unreachable(socket_.endpoint());
  }

  Socket& socket() { return socket_; }

 private:
  struct Sent {
    RowOrigins origins;
    size_t bytes;
  };

  uint64_t post(decltype(Downstream::body) body, Buffer payload = {}) {
    const Downstream message{sequence_.next_to_send(), std::move(body)};
    socket_.send(encode(message), std::move(payload));
    return message.sequence;
  }

  void handle(const Credit& credit) {
    while (!unanswered_.empty() && unanswered_.begin()->first <= credit.batch) {
      unanswered_bytes_ -= unanswered_.begin()->second.bytes;
      unanswered_.erase(unanswered_.begin());
    }
  }

  void handle(const Recall& recall) {
    const auto sent = unanswered_.find(recall.batch);
    if (sent != unanswered_.end()) {
      post(Origins{recall.batch, sent->second.origins.find(recall.rows)});
    }
  }

  Socket socket_;
  Sequence sequence_;
  Pace ping_{ping_interval};
  std::map<uint64_t, Sent> unanswered_;
  size_t unanswered_bytes_ = 0;
  int pings_since_broken_ = 0;
};

class Producer {
 public:
  Producer(AttemptContext& context, Orders& orders) : context_(&context), orders_(&orders) {}

  void run() {
    while (true) {
      const auto order = orders_->take();
      serve_links();
      if (order) {
        produce(std::get<Deal>(*order));
      } else {
        wait({orders_->fd()}, ping_interval);
      }
    }
  }

 private:
  void serve_links() {
    context_->check_stop();
    for (auto& [name, link] : links_) link.serve();
  }

  void wait(const std::vector<int>& descriptors, Milliseconds timeout) {
    std::vector<Socket*> sockets;
    for (auto& [name, link] : links_) sockets.push_back(&link.socket());
    Socket::wait(sockets, descriptors, timeout);
  }

  ConsumerLink& link_to(const Endpoint& consumer) {
    const auto name = name_of(consumer);
    if (const auto found = links_.find(name); found != links_.end()) return found->second;
    auto socket = context_->links->connect(consumer, [this] { serve_links(); });
    if (!socket) throw unreachable(consumer);
    return links_.try_emplace(name, std::move(*socket)).first->second;
  }

  void produce(const Deal& deal) {
    try {
      send_split(deal, link_to(deal.consumer));
    } catch (const AttemptFailure&) {
      throw;
    } catch (const Failure& failure) {
      if (deal.split.location.empty()) throw;
      context_->report(Damaged{deal.split.id.file, failure.what(), true});
      throw Stopped();
    }
  }

  void send_split(const Deal& deal, ConsumerLink& link) {
    Batcher batcher(context_->plan, deal.targets, deal.split, bytes_of(deal.split, context_->held));
    while (auto encoded = batcher.next()) {
      encoded->batch.deal = deal.number;
      const Stopwatch held_back;
      for (serve_links(); !link.has_room(encoded->bytes); serve_links()) wait({}, Milliseconds(50));
      encoded->batch.held_back_seconds = held_back.seconds();
      link.send(std::move(*encoded));
    }
  }

  AttemptContext* context_;
  Orders* orders_;
  std::map<std::string, ConsumerLink> links_;
};

}  // namespace

void run_producer(AttemptContext& context, Orders& orders) { Producer(context, orders).run(); }

}  // namespace convoy
