#include "sgdphase/cluster/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "sgdphase/cluster/world.hpp"

namespace sgdphase {
namespace {

/// mpirun hands its ranks a pipe, so ask where the launcher's own standard error goes.
bool progress_reaches_terminal() {
  if (!world::launched()) return isatty(STDERR_FILENO) == 1;
  std::error_code unknown;
  const auto device =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown);
  return device.native().starts_with("/dev/pts/") || device.native().starts_with("/dev/tty");
}

}  // namespace

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

Progress::Progress(Count cells)
    : cells_(cells), terminal_(progress_reaches_terminal()), due_(terminal_ ? 0.2 : 2) {}

void Progress::update(const Scheduler& scheduler, double now) {
  if (now < due_) return;
  due_ = now + (terminal_ ? 0.2 : std::clamp(now / 4, 2.0, 300.0));
  const double share = scheduler.share_done();
  const auto line = fmt::format(
      "{:3.0f}%  {} of {} cells, {} so far{}", 100 * share, scheduler.cells_done(), cells_,
      duration_text(now),
      share > 0 ? fmt::format(", about {} left", duration_text(now / share - now)) : "");
  if (terminal_) {
    constexpr int width = 16;
    fmt::print(stderr, "\r[{:{}}] {}\033[K", std::string(share * width, '#'), width, line);
  } else {
    fmt::print(stderr, "{}\n", line);
  }
}

void Progress::clear() const {
  if (terminal_) fmt::print(stderr, "\r\033[K");
}

}  // namespace sgdphase
