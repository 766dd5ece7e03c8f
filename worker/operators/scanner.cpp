// Cuts inputs into splits, one at the coordinator's request, so that it reads only a little ahead.

#include "common/transport/socket.h"
#include "worker/formats/splitter.h"
#include "worker/operators/instance.h"
#include "worker/operators/query_cutter.h"

namespace convoy {
namespace {

class Scanner {
 public:
  explicit Scanner(AttemptContext& context) : context_(&context) {}

  void open(const Scan& scan) {
    source_ = scan.source;
    const auto& plan = context_->plan.sources.at(source_);
    const auto while_waiting = [context = context_] { context->check_stop(); };
    if (plan.kind == SourceKind::Files) {
      splitter_.emplace(plan.reader, scan, while_waiting);
    } else {
      queries_.try_emplace(source_, plan, while_waiting).first->second.start(scan);
    }
    cut(scan.most_records);
  }

  void cut(uint64_t most_records) {
    Buffer bytes;
    auto scanned =
        splitter_ ? splitter_->cut(bytes, most_records) : queries_.at(source_).cut(bytes);
    scanned.split.source = source_;
    if (bytes.size() > 0) context_->held.put(scanned.split.id, std::move(bytes));
    if (scanned.ends_file) splitter_.reset();
    context_->report(std::move(scanned));
  }

 private:
  AttemptContext* context_;
  uint32_t source_ = 0;
  std::optional<Splitter> splitter_;
  std::map<uint32_t, QueryCutter> queries_;  // By source.
};

}  // namespace

void run_scanner(AttemptContext& context, Orders& orders) {
  for (Scanner scanner(context);;) {
    const auto order = orders.take();
    context.check_stop();
    if (!order) {
      Socket::wait({}, {orders.fd()}, ping_interval);
    } else if (const auto* scan = std::get_if<Scan>(&*order)) {
      scanner.open(*scan);
    } else {
      scanner.cut(std::get<Cut>(*order).most_records);
    }
  }
}

}  // namespace convoy
