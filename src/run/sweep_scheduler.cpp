#include "sgdphase/run/sweep_scheduler.hpp"

#include "sgdphase/grid/records.hpp"

namespace sgdphase {

ResumeState ResumeState::nothing(const GridSize& size) {
  return {std::vector<std::optional<Enclosure>>(size.balls()), std::vector<bool>(size.ensembles())};
}

void SweepScheduler::Backlog::make_ready(Count first, Count count) {
  if (count == 0) return;
  Count end = first + count;
  if (const auto following = ready.extract(end)) end = following.mapped();
  const auto after = ready.upper_bound(first);
  const bool continues = after != ready.begin() && std::prev(after)->second == first;
  (continues ? std::prev(after)->second : ready[first]) = end;
}

/// Takes back what a run did not finish, except for an ensemble that becomes shared.
void SweepScheduler::Backlog::settle(const Task& task, const Effort& effort) {
  const Count taken = effort.finished + (effort.gave_back ? 1 : 0);
  make_ready(task.first + taken, task.count - taken);
  unassigned += task.count - taken;
  left -= effort.finished;
  finished += effort.finished;
  seconds += effort.seconds;
  // These two say nothing about the cost of the next items.
  if (task.work != Work::record && !task.share_at_once) latest_cost = effort.seconds / taken;
}

SweepScheduler::SweepScheduler(const Grid& grid, ResumeState stored, int ranks)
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

void SweepScheduler::release_site(Count site) {
  const Count per_site = grid_.ensembles_per_site();
  for (Count ensemble = site * per_site; ensemble < (site + 1) * per_site; ++ensemble) {
    if (!stored_.done[ensemble]) ensembles_.make_ready(ensemble, 1);
  }
}

std::optional<WorkUnit> SweepScheduler::next(double now) {
  if (!wanting_.empty()) return take_shared(now);
  if (!ensembles_.ready.empty()) {
    const bool share_at_once = scarce();
    Task task = take_run(ensembles_, Work::ensembles, now);
    task.share_at_once = share_at_once;
    return with_balls(task);
  }
  if (balls_.ready.empty()) return std::nullopt;
  return WorkUnit{take_run(balls_, Work::balls, now), {}, {}};
}

Task SweepScheduler::take_run(Backlog& backlog, Work work, double now) const {
  const auto [first, end] = *backlog.ready.begin();
  const double fits = 2 * slice(now) / std::max(backlog.latest_cost, 1e-9);
  const Count fair = backlog.unassigned / (2 * ranks_ - 1);
  const Count count =
      std::clamp<Count>(std::min<Count>(fits, fair), 1, std::min(longest_run_, end - first));
  backlog.ready.erase(first);
  backlog.make_ready(first + count, end - first - count);
  backlog.unassigned -= count;
  return {.work = work, .first = first, .count = count, .seconds = slice(now)};
}

WorkUnit SweepScheduler::with_balls(const Task& task) const {
  WorkUnit unit{task, {}, {}};
  const Count end_site = grid_.site_of(task.first + task.count - 1) + 1;
  for (Count ball = grid_.site_of(task.first) * grid_.radii; ball < end_site * grid_.radii;
       ++ball) {
    unit.balls.push_back(*stored_.balls[ball]);
  }
  return unit;
}

WorkUnit SweepScheduler::take_shared(double now) {
  const Count ensemble = *wanting_.begin();
  Shared& shared = shared_.at(ensemble);
  if (shared.tally.totals.paths == shared.wanted) {
    WorkUnit unit = with_balls({.work = Work::record, .first = ensemble, .count = 1});
    unit.tallies = shared.tally.words();
    wanting_.erase(ensemble);
    shared_.erase(ensemble);
    return unit;
  }

  const Count count = shared.cost.next_block(shared.wanted - shared.issued, now, ranks_, scarce());
  const Task task{
      .work = Work::paths, .first = shared.issued, .count = count, .ensemble = ensemble};
  shared.issued += count;
  if (shared.issued == shared.wanted) wanting_.erase(ensemble);
  return {task, {}, {}};
}

std::optional<Checkpoint> SweepScheduler::receive(const Task& task, const Report& report,
                                                  double now) {
  const Effort& effort = report.head;
  if (task.work == Work::balls) {
    balls_.settle(task, effort);
    for (Count k = 0; k < effort.finished; ++k) {
      stored_.balls[task.first + k] = report.balls[k];
      const Count site = (task.first + k) / grid_.radii;
      if (--missing_balls_[site] == 0) release_site(site);
    }
    return std::nullopt;
  }

  if (task.work == Work::paths) {
    if (effort.finished < task.count) return std::nullopt;
    ensembles_.seconds += effort.seconds;
    shared_.at(task.ensemble).ahead.emplace(task.first, grid_.tally(report.tallies));
    return advance(task.ensemble, effort, now);
  }

  ensembles_.settle(task, effort);
  if (task.work == Work::ensembles) drain_ = std::max(effort.drain_seconds, 0.9 * drain_);
  if (!effort.gave_back) return std::nullopt;
  Tally tally = grid_.tally(report.tallies);
  const Count ensemble = task.first + effort.finished;
  const Count paths = tally.totals.paths;
  shared_.emplace(ensemble, Shared{.tally = std::move(tally),
                                   .ahead = {},
                                   .issued = paths,
                                   .wanted = paths,
                                   .saved_at = now});
  return advance(ensemble, effort, now);
}

std::optional<Checkpoint> SweepScheduler::advance(Count ensemble, const Effort& effort,
                                                  double now) {
  Shared& shared = shared_.at(ensemble);
  shared.cost.add(effort);
  while (const auto block = shared.ahead.extract(shared.tally.totals.paths)) {
    shared.tally += block.mapped();
  }
  if (shared.tally.totals.paths == shared.wanted) {
    shared.wanted = grid_.wanted(ensemble, shared.tally);
    wanting_.insert(ensemble);
  }
  if (now - shared.saved_at < 4 * time_slice(now, ranks_)) return std::nullopt;
  shared.saved_at = now;
  return Checkpoint{Checkpoint::Kind::tally, ensemble, shared.tally.words()};
}

std::vector<Checkpoint> SweepScheduler::checkpoints() const {
  std::vector<Checkpoint> all;
  for (const auto& [ensemble, shared] : shared_)
    all.push_back({Checkpoint::Kind::tally, ensemble, shared.tally.words()});
  return all;
}

double SweepScheduler::share_done() const {
  double started = 0;
  for (const auto& [ensemble, shared] : shared_) {
    const Count to_come = grid_.spec().paths.count - shared.tally.totals.paths;
    started += shared.cost.paths / std::max<double>(shared.cost.paths + to_come, 1);
  }
  if (ensembles_.finished + started == 0) return 0;
  const double spent = balls_.seconds + ensembles_.seconds;
  const double ahead =
      balls_.seconds * balls_.left / std::max<Count>(balls_.finished, 1) +
      ensembles_.seconds * (ensembles_.left - started) / (ensembles_.finished + started);
  return spent / (spent + ahead);
}

}  // namespace sgdphase
