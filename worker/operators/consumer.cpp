// Owns one session. It writes what producers send, and commits only when the coordinator says so.
#include "common/messages/codec.h"
#include "common/pg/membership.h"
#include "common/transport/sequence.h"
#include "common/transport/socket.h"
#include "worker/operators/application.h"
#include "worker/operators/batch_writer.h"
#include "worker/operators/instance.h"

namespace convoy {
namespace {

pg::Connection open_session(const AttemptContext& context) {
  try {
    pg::Connection session(context.plan.logon, [&] { context.check_stop(); });
    pg::join_attempt(session, context.plan.stamp);
    return session;
  } catch (const pg::Error& error) {
    throw AttemptFailure(FaultKind::NoSession, error.what(), error.hint);
  }
}

class Consumer {
 public:
  Consumer(AttemptContext& context, Orders& orders)
      : context_(&context),
        orders_(&orders),
        socket_(Socket::listen(context.endpoint)),
        session_(open_session(context)),
        writer_(session_, context.plan) {}

  void run() {
    context_->report(Opened{context_->endpoint});
    while (true) {
      const auto order = orders_->take();
      receive();
      if (order) {
        obey(*order);
      } else if (!arrived_.empty()) {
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
      auto message = decode<Downstream>(packet->message);
      auto& link = links_[packet->peer];
      const auto arrival = link.sequence.receive(message.sequence);
      if (arrival == Arrival::Gap) {
        throw AttemptFailure(FaultKind::Transient, "a batch was lost between two workers");
      }
      if (arrival == Arrival::Repeat) continue;
      if (auto* batch = std::get_if<Batch>(&message.body)) {
        arrived_.push_back({std::move(*packet), message.sequence, std::move(*batch)});
      } else if (auto* origins = std::get_if<Origins>(&message.body)) {
        link.origins = std::move(*origins);
      } else {
        socket_.send_to(packet->peer, encode(Upstream{link.credit}));
      }
    }
  }

  void begin() {
    if (std::exchange(in_transaction_, true)) return;
    session_.begin();
    // A deferred check would fail the commit instead of its row.
    session_.run("SET CONSTRAINTS ALL IMMEDIATE");
  }

  void obey(const Order::Body& order) {
    if (const auto* apply = std::get_if<Apply>(&order)) {
      begin();
      context_->report(apply_staged_rows(session_, context_->plan, apply->so_far));
      return;
    }
    if (std::exchange(in_transaction_, false)) session_.commit();
    context_->report(Committed{});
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
    auto next = std::move(arrived_.front());
    arrived_.pop_front();
    const auto& peer = next.packet.peer;
    begin();
    auto written = writer_.write(std::move(next.batch), next.packet.payload, [&](const auto& rows) {
      return recall(peer, {next.number, rows});
    });
    links_[peer].credit = {next.number};
    socket_.send_to(peer, encode(Upstream{links_[peer].credit}));
    if (written) context_->report(std::move(*written));
  }

  AttemptContext* context_;
  Orders* orders_;
  Socket socket_;
  pg::Connection session_;
  BatchWriter writer_;
  bool in_transaction_ = false;
  std::map<std::string, ProducerLink> links_;
  std::deque<Arrived> arrived_;
};

}  // namespace

void run_consumer(AttemptContext& context, Orders& orders) { Consumer(context, orders).run(); }

}  // namespace convoy
