// Writes what producers send, in turn, and commits only when the coordinator says so.
#include "common/messages/codec.h"
#include "common/pg/column_types.h"
#include "common/transport/sequence.h"
#include "common/transport/socket.h"
#include "worker/operators/sessions.h"
#include "worker/sinks/file/file_sink.h"
#include "worker/sinks/table/table_sink.h"

namespace convoy {
namespace {

class Consumer {
 public:
  Consumer(AttemptContext& context, Orders& orders)
      : context_(&context),
        orders_(&orders),
        socket_(context.links->listen(context.attempt)),
        sessions_(context) {
    for (const auto& target : context.plan.targets) {
      if (target.kind == TargetKind::Files) {
        sinks_.push_back(std::make_unique<FileSink>(target));
      } else {
        sinks_.push_back(std::make_unique<TableSink>(sessions_.of(target), target));
      }
    }
  }

  void run() {
    context_->report(Opened{socket_.endpoint()});
    while (true) {
      const auto order = orders_->take();
      receive();
      if (order) {
        obey(*order);
      } else if (arrived_.contains(turn_)) {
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
        const uint64_t turn = batch->turn;
        arrived_.emplace(turn, Arrived{std::move(*packet), message.sequence, std::move(*batch)});
      } else if (auto* origins = std::get_if<Origins>(&message.body)) {
        link.origins = std::move(*origins);
      } else {
        socket_.send_to(packet->peer, encode(Upstream{link.credit}));
      }
    }
  }

  void obey(const Order::Body& order) {
    if (const auto* apply = std::get_if<Apply>(&order)) {
      sessions_.begin(context_->plan.targets.at(apply->target));
      clock_.lap();
      auto written =
          dynamic_cast<TableSink&>(*sinks_[apply->target]).apply(apply->so_far, apply->portion);
      written.timing.writing = clock_.lap();
      written.target = apply->target;
      context_->report(std::move(written));
    } else if (std::holds_alternative<FinishFiles>(order)) {
      FilesFinished finished_files;
      for (const auto& sink : sinks_) finished_files.outputs.push_back(sink->finish());
      context_->report(std::move(finished_files));
    } else {
      for (const auto& sink : sinks_) sink->before_commit();
      // Now that the transaction has its locks.
      for (const auto& target : context_->plan.targets) {
        if (target.kind != TargetKind::Files) pg::check_column_types(sessions_.of(target), target);
      }
      sessions_.commit();
      clock_.lap();
      context_->report(Committed{});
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
    auto next = std::move(arrived_.extract(arrived_.lower_bound(turn_)).mapped());
    const auto& peer = next.packet.peer;
    auto& batch = next.batch;
    const auto& target = context_->plan.targets.at(batch.target);
    auto& sink = *sinks_[batch.target];
    if (target.kind != TargetKind::Files) sessions_.begin(target);
    written_.timing += {.waiting = clock_.lap(),
                        .on_wire = -sink.seconds_on_wire(),
                        .held_back = batch.held_back_seconds};
    // Once a limit is reached the step is lost, and only its first bad rows are still wanted.
    if (!written_.counts.reach(target.limits)) {
      batch.counts.rejected = static_cast<int64_t>(batch.rejects.size());
      sink.write(batch, next.packet.payload, [&](const auto& rows) {
        return recall(peer, {next.number, rows});
      });
      add_batch(written_, batch);
    }
    written_.timing += {.writing = clock_.lap(), .on_wire = sink.seconds_on_wire()};
    links_[peer].credit = {next.number};
    socket_.send_to(peer, encode(Upstream{links_[peer].credit}));
    if (batch.ends_turn) ++turn_;
    if (!batch.ends_split) return;
    sink.end_split(batch.split, written_.counts);
    written_.split = batch.split.id;
    written_.target = batch.target;
    context_->report(std::exchange(written_, {}));
  }

  AttemptContext* context_;
  Orders* orders_;
  Socket socket_;
  Sessions sessions_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::map<std::string, ProducerLink> links_;
  std::multimap<uint64_t, Arrived> arrived_;  // By turn, and then in order of arrival.
  uint64_t turn_ = 0;
  Stopwatch clock_;
  Written written_;  // Of the current split and target, so far.
};

}  // namespace

void run_consumer(AttemptContext& context, Orders& orders) { Consumer(context, orders).run(); }

}  // namespace convoy
