#include "worker/attempt.h"

#include "common/odbc/query.h"
#include "common/pg/error.h"

namespace convoy {

Attempt::Attempt(uint64_t number, Begin begin, const Links& links, Mailbox<Report>& reports)
    : context_{number, std::move(begin.plan), &links, &reports} {
  for (auto& target : context_.plan.targets) target.path = begin.path;
  start(scanner_, run_scanner);
  start(producer_, run_producer);
  if (begin.consumes) start(consumer_, run_consumer);
}

Attempt::~Attempt() {
  context_.stopping = true;
  for (auto* instance : {&scanner_, &producer_, &consumer_}) instance->orders.wake();
}

void Attempt::start(Instance& instance, void (*run)(AttemptContext&, Orders&)) {
  instance.thread = std::jthread([this, &instance, run] {
    try {
      run(context_, instance.orders);
    } catch (const Stopped&) {
      return;
    } catch (const AttemptFailure& failure) {
      context_.report(
          Fault{failure.fault_kind, failure.what(), failure.hint, failure.may_be_the_hosts});
    } catch (const pg::Error& error) {
      context_.report(
          Fault{error.fault_kind(), error.what(), error.hint, error.depends_on_client()});
    } catch (const odbc::Error& error) {
      context_.report(
          Fault{error.is_transient ? FaultKind::Transient : FaultKind::Fatal, error.what()});
    } catch (const Interruption& failure) {
      context_.report(Fault{FaultKind::Transient, failure.what(), failure.hint});
    } catch (const Failure& failure) {
      context_.report(Fault{FaultKind::Fatal, failure.what(), failure.hint});
    } catch (const std::exception& error) {
      context_.report(Fault{FaultKind::Fatal, std::string("a worker failed: ") + error.what()});
    }
  });
}

void Attempt::dispatch(Order::Body order) {
  if (const auto* discard = std::get_if<Discard>(&order)) {
    context_.held.take(discard->split);
  } else if (std::holds_alternative<Scan>(order) || std::holds_alternative<Cut>(order)) {
    scanner_.orders.put(std::move(order));
  } else if (std::holds_alternative<Deal>(order)) {
    producer_.orders.put(std::move(order));
  } else {
    consumer_.orders.put(std::move(order));
  }
}

}  // namespace convoy
