#include "sgdphase/cluster/dispatch.hpp"

#include <fmt/core.h>

#include <deque>
#include <future>
#include <numeric>
#include <thread>

#include "sgdphase/cluster/channel.hpp"
#include "sgdphase/cluster/progress.hpp"
#include "sgdphase/cluster/signals.hpp"
#include "sgdphase/cluster/world.hpp"
#include "sgdphase/numeric/stopwatch.hpp"
#include "sgdphase/run/worker.hpp"
#include "sgdphase/store/result_file.hpp"

namespace sgdphase {
namespace {

using std::chrono::microseconds;

constexpr microseconds eager_poll(1000);
constexpr microseconds lazy_poll(20'000);

/// One rank's computing. It runs in a second thread, so that the first, which alone calls MPI and
/// HDF5, can answer messages and write results however long a ball or a block takes.
class AsyncWorker {
 public:
  AsyncWorker(const Grid& grid, ResultFile& results)
      : engine_(grid, [] { return !stop_requested(); }),
        worker_(grid, engine_),
        results_(results) {}

  void start(WorkUnit unit) {
    if (unit.head.work == Work::ensembles) {
      unit.tallies = results_.read_tallies(unit.head.first, unit.head.count);
    }
    report_ = std::async(std::launch::async,
                         [this, unit = std::move(unit)] { return worker_.perform(unit); });
  }

  /// The report, if the unit ends within `patience`.
  std::optional<Report> wait(microseconds patience) {
    if (since_written_.seconds() > 0.5) write_finished();
    if (!report_.valid()) {
      std::this_thread::sleep_for(patience);
    } else if (report_.wait_for(patience) == std::future_status::ready) {
      return report_.get();
    }
    return std::nullopt;
  }

  void write_finished() {
    for (const Records& records : worker_.take_finished()) results_.write(records);
    since_written_ = {};
  }

 private:
  ModelEngine engine_;
  Worker worker_;
  ResultFile& results_;
  std::future<Report> report_;
  Stopwatch since_written_;
};

/// A worker's life. It reports before it writes, so that the master's answer is on its way
/// meanwhile. Balls are written first, since cells that others then finish rest on them.
void serve_master(AsyncWorker& worker, Channel& channel) {
  for (Stopwatch idle;;) {
    // Read first: a unit that was sent before the stop must still be answered.
    const bool last_look = channel.stop_received();
    if (auto letter = channel.receive<Task>()) {
      const bool balls = letter->second.head.work == Work::balls;
      worker.start(std::move(letter->second));
      std::optional<Report> report;
      while (!(report = worker.wait(lazy_poll))) {
        if (channel.stop_received()) request_stop();
      }
      if (balls) worker.write_finished();
      channel.send(0, *report);
      worker.write_finished();
      idle = {};
    } else if (last_look) {
      return;
    } else {
      std::this_thread::sleep_for(idle.seconds() < 0.01 ? eager_poll / 10 : eager_poll);
    }
  }
}

class Master {
 public:
  Master(Scheduler& scheduler, AsyncWorker& worker, Channel& channel, ResultFile& results)
      : scheduler_(scheduler),
        worker_(worker),
        channel_(channel),
        results_(results),
        tasks_(world::size()),
        idle_(world::size()) {
    std::iota(idle_.begin(), idle_.end(), 0);
  }

  RunSummary run(Count cells, double time_limit) {
    Progress progress(cells);
    for (hand_out(); idle_.size() < tasks_.size(); hand_out()) {
      collect();
      if (time_.seconds() > time_limit) request_stop();
      progress.update(scheduler_, time_.seconds());
    }
    channel_.send_stop();
    for (const Checkpoint& checkpoint : scheduler_.checkpoints()) results_.write(checkpoint);
    progress.clear();
    return {scheduler_.finished(), computing_seconds_};
  }

 private:
  void hand_out() {
    if (stop_requested()) return channel_.send_stop();
    for (; !idle_.empty(); idle_.pop_front()) {
      auto unit = scheduler_.next(time_.seconds());
      if (!unit) return;
      const int rank = idle_.front();
      tasks_[rank] = unit->head;
      rank == 0 ? worker_.start(*std::move(unit)) : channel_.send(rank, *unit);
    }
  }

  void collect() {
    const auto letter = channel_.receive<Effort>();
    if (letter) accept(letter->first, letter->second);
    const auto patience = letter ? microseconds(0) : tasks_.size() > 1 ? eager_poll : lazy_poll;
    if (const auto report = worker_.wait(patience)) {
      accept(0, *report);
      worker_.write_finished();
    }
  }

  void accept(int rank, const Report& report) {
    if (report.head.interrupted) request_stop();
    if (const auto checkpoint = scheduler_.receive(tasks_[rank], report, time_.seconds())) {
      results_.write(*checkpoint);
    }
    computing_seconds_ += report.head.seconds;
    idle_.push_back(rank);
  }

  Scheduler& scheduler_;
  AsyncWorker& worker_;
  Channel& channel_;
  ResultFile& results_;
  std::vector<Task> tasks_;  ///< The latest of each rank.
  std::deque<int> idle_;
  Stopwatch time_;
  double computing_seconds_ = 0;
};

/// Ends the job on an error before anything unwinds, since closing the file would wait for the
/// others.
template <class Step>
auto or_abort(const std::filesystem::path& output, Step step) try {
  return step();
} catch (const std::exception& error) {
  world::abort(fmt::format("{}: {}. Finished cells are kept, and the same command resumes",
                           output.string(), error.what()));
}

}  // namespace

RunSummary dispatch(const Grid& grid, const std::filesystem::path& output, Scheduler* scheduler,
                    double time_limit) {
  const auto file =
      or_abort(output, [&] { return hdf5::File::open_shared(output, MPI_COMM_WORLD); });
  auto results = or_abort(output, [&] { return ResultFile(file, grid); });
  AsyncWorker worker(grid, results);
  Channel channel;
  return or_abort(output, [&] {
    if (world::rank() == 0) {
      return Master(*scheduler, worker, channel, results).run(grid.cells(), time_limit);
    }
    serve_master(worker, channel);
    return RunSummary{};
  });
}

}  // namespace sgdphase
