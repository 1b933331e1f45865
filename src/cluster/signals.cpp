#include "sgdphase/cluster/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace sgdphase {
namespace {

std::atomic<bool> stop_flag = false;

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) {
    std::signal(number, [](int /*number*/) { stop_flag = true; });
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then fails the write, with a message.
}

void request_stop() { stop_flag = true; }

bool stop_requested() { return stop_flag; }

}  // namespace sgdphase
