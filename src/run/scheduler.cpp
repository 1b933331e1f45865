#include "sgdphase/run/scheduler.hpp"

#include "sgdphase/grid/records.hpp"

namespace sgdphase {

ResumeState ResumeState::nothing(const GridSize& size) {
  return {std::vector<std::optional<Enclosure>>(size.balls()), std::vector<bool>(size.ensembles())};
}

void Scheduler::Backlog::make_ready(Count first, Count count) {
  if (count == 0) return;
  Count end = first + count;
  if (const auto following = ready.extract(end)) end = following.mapped();
  const auto after = ready.upper_bound(first);
  const bool continues = after != ready.begin() && std::prev(after)->second == first;
  (continues ? std::prev(after)->second : ready[first]) = end;
}

/// Takes back what a run did not finish, except for `kept` items that became shared.
void Scheduler::Backlog::settle(const Task& task, const Effort& effort, Count kept) {
  const Count taken = effort.finished + kept;
  make_ready(task.first + taken, task.count - taken);
  unassigned += task.count - taken;
  left -= effort.finished;
  finished += effort.finished;
  seconds += effort.seconds;
  // Writing a shared ensemble takes no time, and says nothing about the cost of the next ones.
  if (task.seconds > 0) latest_cost = effort.seconds / taken;
}

Scheduler::Scheduler(const Grid& grid, ResumeState stored, int ranks)
    : grid_(grid),
      stored_(std::move(stored)),
      ranks_(ranks),
      longest_run_(batch_size(numbers_per_ensemble(grid))),
      missing_balls_(grid.sites) {
  for (Count ball = 0; ball < grid.balls(); ++ball) {
    if (stored_.balls[ball]) continue;
    balls_.make_ready(ball, 1);
    ++missing_balls_[ball / grid.radii];
    balls_.left = ++balls_.unassigned;
  }
  ensembles_.left = ensembles_.unassigned =
      std::count(stored_.done.begin(), stored_.done.end(), false);
  for (Count site = 0; site < grid.sites; ++site) {
    if (missing_balls_[site] == 0) release_site(site);
  }
}

void Scheduler::release_site(Count site) {
  for (Count ensemble = site * grid_.etas; ensemble < (site + 1) * grid_.etas; ++ensemble) {
    if (!stored_.done[ensemble]) ensembles_.make_ready(ensemble, 1);
  }
}

/// A small share of the run so far, so that the last units leave a small tail. The floor limits the
/// master to some 4,000 messages a second, and the ceiling limits what a kill can lose.
double Scheduler::slice(double now) const {
  return std::min(std::max({now / 64, 0.1, ranks_ / 4000.0}), 5.0);
}

std::optional<WorkUnit> Scheduler::next(double now) {
  if (!wanting_.empty()) return take_shared(now);
  if (!ensembles_.ready.empty()) {
    const bool share_at_once = scarce();
    Task task = take_run(ensembles_, Work::ensembles, now);
    if (share_at_once) task.seconds = 0;
    return with_balls(task);
  }
  if (balls_.ready.empty()) return std::nullopt;
  return WorkUnit{take_run(balls_, Work::balls, now), {}, {}};
}

Task Scheduler::take_run(Backlog& backlog, Work work, double now) const {
  const auto [first, end] = *backlog.ready.begin();
  const double fits = 2 * slice(now) / std::max(backlog.latest_cost, 1e-9);
  const Count fair = backlog.unassigned / (2 * ranks_);
  const Count count =
      std::clamp<Count>(std::min<Count>(fits, fair), 1, std::min(longest_run_, end - first));
  backlog.ready.erase(first);
  backlog.make_ready(first + count, end - first - count);
  backlog.unassigned -= count;
  return {.work = work, .first = first, .count = count, .seconds = slice(now)};
}

WorkUnit Scheduler::with_balls(const Task& task) const {
  WorkUnit unit{task, {}, {}};
  const Count end_site = (task.first + task.count - 1) / grid_.etas + 1;
  for (Count ball = task.first / grid_.etas * grid_.radii; ball < end_site * grid_.radii; ++ball) {
    unit.balls.push_back(*stored_.balls[ball]);
  }
  return unit;
}

WorkUnit Scheduler::take_shared(double now) {
  const Count ensemble = *wanting_.begin();
  Shared& shared = shared_.at(ensemble);
  if (shared.tally.totals.paths == shared.wanted) {
    WorkUnit unit = with_balls({.work = Work::ensembles, .first = ensemble, .count = 1});
    unit.tallies = shared.tally.words();
    wanting_.erase(ensemble);
    shared_.erase(ensemble);
    return unit;
  }

  const Count missing = shared.wanted - shared.issued;
  const double cost = shared.seconds / std::max<Count>(shared.timed_paths, 1);
  // A few paths say little about the cost of many.
  Count count = std::min(block_size(slice(now), cost), 16 * (shared.timed_paths + 1));
  if (scarce()) {  // Leave some for every rank.
    const auto worth_a_message = static_cast<Count>(slice(0) / 8 / std::max(cost, 1e-12));
    count = std::min(count, std::max({missing / ranks_, worth_a_message, fewest_paths}));
  }
  if (missing < count + count / 4) count = missing;
  const Task task{
      .work = Work::paths, .first = shared.issued, .count = count, .ensemble = ensemble};
  shared.issued += count;
  if (shared.issued == shared.wanted) wanting_.erase(ensemble);
  return {task, {}, {}};
}

std::optional<Checkpoint> Scheduler::receive(const Task& task, const Report& report, double now) {
  const Effort& effort = report.head;
  if (task.work == Work::balls) {
    balls_.settle(task, effort, 0);
    for (Count k = 0; k < effort.finished; ++k) {
      stored_.balls[task.first + k] = report.balls[k];
      const Count site = (task.first + k) / grid_.radii;
      if (--missing_balls_[site] == 0) release_site(site);
    }
    return std::nullopt;
  }

  const bool has_tally = !report.tallies.empty();
  if (task.work == Work::ensembles) ensembles_.settle(task, effort, has_tally ? 1 : 0);
  if (!has_tally) return std::nullopt;
  Tally tally = grid_.tally(report.tallies);
  if (task.work == Work::paths) {
    ensembles_.seconds += effort.seconds;
    shared_.at(task.ensemble).ahead.emplace(task.first, std::move(tally));
    return advance(task.ensemble, effort, now);
  }
  const Count ensemble = task.first + effort.finished;
  const Count paths = tally.totals.paths;
  shared_.emplace(ensemble, Shared{.tally = std::move(tally),
                                   .ahead = {},
                                   .issued = paths,
                                   .wanted = paths,
                                   .saved_at = now});
  return advance(ensemble, effort, now);
}

std::optional<Checkpoint> Scheduler::advance(Count ensemble, const Effort& effort, double now) {
  Shared& shared = shared_.at(ensemble);
  shared.timed_paths += effort.paths;
  shared.seconds += effort.path_seconds;
  while (const auto block = shared.ahead.extract(shared.tally.totals.paths)) {
    shared.tally += block.mapped();
  }
  if (shared.tally.totals.paths == shared.wanted) {
    shared.wanted = grid_.wanted(ensemble, shared.tally);
    wanting_.insert(ensemble);
  }
  if (now - shared.saved_at < 4 * slice(now)) return std::nullopt;
  shared.saved_at = now;
  return Checkpoint{ensemble, shared.tally.words()};
}

std::vector<Checkpoint> Scheduler::checkpoints() const {
  std::vector<Checkpoint> all;
  for (const auto& [ensemble, shared] : shared_) all.push_back({ensemble, shared.tally.words()});
  return all;
}

double Scheduler::share_done() const {
  double started = 0;
  for (const auto& [ensemble, shared] : shared_) {
    const Count to_come = grid_.spec().paths.count - shared.tally.totals.paths;
    started += shared.timed_paths / std::max<double>(shared.timed_paths + to_come, 1);
  }
  if (ensembles_.finished + started == 0) return 0;
  const double spent = balls_.seconds + ensembles_.seconds;
  const double ahead =
      balls_.seconds * balls_.left / std::max<Count>(balls_.finished, 1) +
      ensembles_.seconds * (ensembles_.left - started) / (ensembles_.finished + started);
  return spent / (spent + ahead);
}

}  // namespace sgdphase
