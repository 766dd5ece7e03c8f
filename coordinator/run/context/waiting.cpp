#include "coordinator/run/context/waiting.h"

#include <algorithm>
#include <thread>

namespace convoy::run {

void Waiting::sleep(Milliseconds duration) const {
  for (const auto end = steady_now() + duration; steady_now() < end; check()) {
    std::this_thread::sleep_for(std::min(end - steady_now(), Milliseconds(50)));
  }
}

}  // namespace convoy::run
