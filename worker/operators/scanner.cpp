// Cuts files into splits, one at the coordinator's request, so that it reads only a little ahead.
#include "common/transport/socket.h"
#include "worker/formats/splitter.h"
#include "worker/operators/instance.h"

namespace convoy {

void run_scanner(AttemptContext& context, Orders& orders) {
  std::optional<Splitter> splitter;
  while (true) {
    const auto order = orders.take();
    context.check_stop();
    if (!order) {
      Socket::wait({}, {orders.fd()}, ping_interval);
      continue;
    }
    if (const auto* scan = std::get_if<Scan>(&*order)) splitter.emplace(context.plan.reader, *scan);
    Buffer bytes;
    auto scanned = splitter.value().cut(bytes);
    if (bytes.size() > 0) context.held.put(scanned.split.id, std::move(bytes));
    if (scanned.ends_file) splitter.reset();
    context.report(std::move(scanned));
  }
}

}  // namespace convoy
