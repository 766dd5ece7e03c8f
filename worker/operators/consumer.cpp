// Writes what producers send, in the order in which it was dealt, and commits only when the
// coordinator says so.
#include "common/messages/codec.h"
#include "common/transport/sequence.h"
#include "common/transport/socket.h"
#include "worker/operators/own_sessions.h"
#include "worker/operators/targets.h"

namespace convoy {
namespace {

class Consumer {
 public:
  Consumer(AttemptContext& context, Orders& orders)
      : context_(&context),
        orders_(&orders),
        socket_(context.links->listen(context.attempt)),
        sessions_(context),
        targets_(context.plan, sessions_) {}

  void run() {
    context_->report(Opened{socket_.endpoint()});
    while (true) {
      const auto order = orders_->take();
      receive();
      if (order) {
        context_->report(targets_.obey(*order));
      } else if (arrived_.contains(next_deal_)) {
        write_next();
      } else {
        Socket::wait({&socket_}, {orders_->fd()}, ping_interval);
      }
    }
  }

 private:
  struct ProducerLink {
    Sequence sequence;
    Credit credit;
    Origins origins;
  };
  struct Arrived {
    Packet packet;
    uint64_t number;
    Batch batch;
  };

  void receive() {
    context_->check_stop();
    while (auto packet = socket_.receive()) {
      auto message = decode_from_worker<Downstream>(*packet);
      auto& link = links_[packet->peer];
      const auto arrival = link.sequence.receive(message.sequence);
      if (arrival == Arrival::Gap) {
        throw AttemptFailure(FaultKind::Transient, "a batch was lost between two workers");
      }
      if (arrival == Arrival::Repeat) continue;
      if (auto* batch = std::get_if<Batch>(&message.body)) {
        const uint64_t deal = batch->deal;
        arrived_.emplace(deal, Arrived{std::move(*packet), message.sequence, std::move(*batch)});
      } else if (auto* origins = std::get_if<Origins>(&message.body)) {
        link.origins = std::move(*origins);
      } else {
        socket_.send_to(packet->peer, encode(Upstream{link.credit}));
      }
    }
  }

  std::vector<Origin> recall(const std::string& peer, const Recall& request) {
    auto& link = links_[peer];
    link.origins = {};
    socket_.send_to(peer, encode(Upstream{request}));
    for (Pace silence(Seconds(60)); link.origins.batch != request.batch; receive()) {
      if (silence.due()) {
        throw AttemptFailure(FaultKind::Transient, "a producer has stopped answering");
      }
      Socket::wait({&socket_}, {}, Milliseconds(50));
    }
    return std::move(link.origins.origins);
  }

  void write_next() {
    auto next = std::move(arrived_.extract(arrived_.lower_bound(next_deal_)).mapped());
    const auto& peer = next.packet.peer;
    auto written = targets_.write(next.batch, next.packet.payload, [&](const auto& rows) {
      return recall(peer, {next.number, rows});
    });
    links_[peer].credit = {next.number};
    socket_.send_to(peer, encode(Upstream{links_[peer].credit}));
    if (next.batch.ends_deal) ++next_deal_;
    if (written) context_->report(std::move(*written));
  }

  AttemptContext* context_;
  Orders* orders_;
  Socket socket_;
  OwnSessions sessions_;
  Targets targets_;
  std::map<std::string, ProducerLink> links_;
  std::multimap<uint64_t, Arrived> arrived_;  // By deal, and then in order of arrival.
  uint64_t next_deal_ = 0;
};

}  // namespace

void run_consumer(AttemptContext& context, Orders& orders) { Consumer(context, orders).run(); }

}  // namespace convoy
