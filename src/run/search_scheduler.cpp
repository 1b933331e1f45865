#include "sgdphase/run/search_scheduler.hpp"

#include <bit>
#include <functional>

namespace sgdphase {

SearchScheduler::SearchScheduler(const GridSize& size, std::vector<Search> searches, int ranks)
    : size_(size),
      searches_(std::move(searches)),
      ranks_(ranks),
      total_(std::ranges::count_if(searches_, std::not_fn(&Search::finished))),
      left_(total_) {}

void SearchScheduler::resume(Count target) {
  const Search& search = searches_[target];
  for (int side = 0; side < Search::sides; ++side) {
    active_.at(target).sides[side].issued = search.paths(side);
    if (search.paths(side) < search.wanted(side)) wanting_.emplace(target, side);
  }
}

std::optional<WorkUnit> SearchScheduler::next(double now) {
  for (; wanting_.empty(); ++next_target_) {
    if (next_target_ == std::ssize(searches_)) return std::nullopt;
    if (searches_[next_target_].finished()) continue;
    active_[next_target_].saved_at = now;
    resume(next_target_);
  }
  const auto [target, index] = *wanting_.begin();
  Side& side = active_.at(target).sides[index];
  const Count missing = searches_[target].wanted(index) - side.issued;
  const Task task{.work = Work::probe,
                  .first = side.issued,
                  .count = side.cost.next_block(missing, now, ranks_, left_ < ranks_),
                  .probe = searches_[target].probe(target, index),
                  .side = index};
  side.issued += task.count;
  if (task.count == missing) wanting_.erase(wanting_.begin());
  return WorkUnit{task, {}, {}};
}

std::optional<Checkpoint> SearchScheduler::receive(const Task& task, const Report& report,
                                                   double now) {
  if (report.head.finished < task.count) return std::nullopt;
  const Count target = task.probe.target;
  Search& search = searches_[target];
  Active& active = active_.at(target);
  Side& side = active.sides[task.side];
  side.cost.add(report.head);
  side.ahead.emplace(task.first, report.head);
  while (const auto block = side.ahead.extract(search.paths(task.side))) {
    if (!search.add(task.side, block.mapped().events, block.mapped().steps)) continue;
    if (search.finished()) {
      active_.erase(target);
      --left_;
      return checkpoint(target);
    }
    // A larger budget can make every path far dearer.
    if (search.probe(target, 0).budget != task.probe.budget) active.sides = {};
    resume(target);
  }
  if (now - active.saved_at < 4 * time_slice(now, ranks_)) return std::nullopt;
  active.saved_at = now;
  return checkpoint(target);
}

Checkpoint SearchScheduler::checkpoint(Count target) const {
  const auto words = std::bit_cast<SearchWords>(searches_[target]);
  return {Checkpoint::Kind::search, target, {words.begin(), words.end()}};
}

std::vector<Checkpoint> SearchScheduler::checkpoints() const {
  std::vector<Checkpoint> all;
  for (const auto& [target, active] : active_) all.push_back(checkpoint(target));
  return all;
}

double SearchScheduler::share_done() const {
  double done = total_ - left_;
  for (const auto& [target, active] : active_) done += searches_[target].share_done();
  return done / std::max<Count>(total_, 1);
}

}  // namespace sgdphase
