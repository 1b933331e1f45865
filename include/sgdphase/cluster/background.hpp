#pragma once

#include <future>
#include <optional>
#include <thread>

#include "sgdphase/cluster/world.hpp"
#include "sgdphase/ensemble/path_driver.hpp"

// A run must stop on time even inside code that never asks whether to go on, such as a user's loss.
// So it computes in a second thread, which the first can abandon. A step therefore owns all that it
// uses, and the process ends without running static destructors.

namespace sgdphase {

/// Unlike that of std::async, this future does not wait for the thread when it is destroyed.
template <class Step>
auto in_background(Step step) {
  std::packaged_task task(std::move(step));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

/// The result of `step` on this rank, or nothing on all if `keep_going` fails first on any.
/// Collective; throws as world::together() does.
template <class Step>
auto together_in_background(Step step, const KeepGoing& keep_going) {
  auto future = in_background(std::move(step));
  std::optional<decltype(future.get())> result;
  while (world::any(future.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)) {
    if (world::any(!keep_going())) return result;
  }
  world::together([&] { result = future.get(); });
  return result;
}

}  // namespace sgdphase
