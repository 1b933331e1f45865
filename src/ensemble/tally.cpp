#include "sgdphase/ensemble/tally.hpp"

#include <cstring>

namespace sgdphase {
namespace {

/// How widely a measure may spread before its quantiles lose accuracy. Each decade takes 60 words.
constexpr int loss_decades = 26;
constexpr int sharpness_decades = 12;
constexpr int time_decades = 7;

/// Calls visit(part of a, the same part of b) for every count and sum: the one list of them.
template <class A, class B, class Visit>
void for_each_part(A& a, B& b, Visit visit) {
  const auto members = [&](auto& x, auto& y, auto... member) {
    (visit(x.*member, y.*member), ...);
  };
  using Totals = Tally::Totals;
  members(a.totals, b.totals, &Totals::paths, &Totals::converged, &Totals::diverged,
          &Totals::unconverged, &Totals::stopped, &Totals::skipped, &Totals::at_horizon,
          &Totals::hopeless, &Totals::steps, &Totals::log_decay, &Totals::time,
          &Totals::late_log_decay, &Totals::late_time);
  for (std::size_t k = 0; k < a.radii.size(); ++k) {
    members(a.radii[k], b.radii[k], &Tally::Radius::exited, &Tally::Radius::converged_inside,
            &Tally::Radius::open);
  }
  if (a.check && b.check) {
    using Check = Tally::Check;
    members(*a.check, *b.check, &Check::paths, &Check::log_decay, &Check::time,
            &Check::fine_log_decay, &Check::fine_time);
  }
  for (std::size_t k = 0; k < a.check_radii.size(); ++k) {
    members(a.check_radii[k], b.check_radii[k], &Tally::CheckRadius::gained,
            &Tally::CheckRadius::lost);
  }
  for (std::size_t k = 0; k < a.rare_radii.size(); ++k) {
    using Rare = Tally::RareRadius;
    members(a.rare_radii[k], b.rare_radii[k], &Rare::exited, &Rare::exited_or_open, &Rare::leap);
  }
  if (!a.rare_radii.empty()) visit(a.rare_early_steps, b.rare_early_steps);
  for (const auto measure :
       {&Tally::final_loss, &Tally::final_sharpness, &Tally::convergence_time}) {
    auto& mine = a.*measure;
    auto& theirs = b.*measure;
    if (mine && theirs) visit(*mine, *theirs);
  }
  for (std::size_t k = 0; k < a.exit_times.size(); ++k) visit(a.exit_times[k], b.exit_times[k]);
}

// Counts and sums are stored as they lie in memory.

constexpr std::size_t word_bytes = sizeof(std::int64_t);

std::size_t word_count(const auto& part) { return sizeof(part) / word_bytes; }
std::size_t word_count(const QuantileSketch& sketch) { return sketch.word_count(); }

void write(const auto& part, std::span<std::int64_t> words) {
  std::memcpy(words.data(), &part, sizeof(part));
}
void write(const QuantileSketch& sketch, std::span<std::int64_t> words) { sketch.write(words); }

void read(auto& part, std::span<const std::int64_t> words) {
  std::memcpy(static_cast<void*>(&part), words.data(), sizeof(part));
}
void read(QuantileSketch& sketch, std::span<const std::int64_t> words) { sketch.read(words); }

}  // namespace

Tally::Tally(const PathSettings& settings, std::size_t radius_count)
    : radii(radius_count),
      check(settings.check ? std::optional(Check{}) : std::nullopt),
      check_radii(settings.check ? radius_count : 0),
      rare_radii(settings.rare ? radius_count : 0) {
  if (settings.measure || settings.horizon < infinity) final_loss.emplace(loss_decades);
  if (!settings.measure) return;
  final_sharpness.emplace(sharpness_decades);
  convergence_time.emplace(time_decades);
  exit_times.assign(radius_count, QuantileSketch(time_decades));
}

Tally& Tally::operator+=(const Tally& other) {
  for_each_part(*this, other, [](auto& mine, const auto& theirs) { mine += theirs; });
  return *this;
}

std::vector<std::int64_t> Tally::words() const {
  std::vector<std::int64_t> words;
  for_each_part(*this, *this, [&](const auto& part, const auto& /*same*/) {
    words.resize(words.size() + word_count(part));
    write(part, std::span(words).last(word_count(part)));
  });
  return words;
}

void Tally::assign(std::span<const std::int64_t> words) {
  for_each_part(*this, *this, [&](auto& part, const auto& /*same*/) {
    read(part, words);
    words = words.subspan(word_count(part));
  });
}

}  // namespace sgdphase
