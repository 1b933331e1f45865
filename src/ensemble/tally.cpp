#include "sgdphase/ensemble/tally.hpp"

#include <cstring>

namespace sgdphase {
namespace {

/// Calls visit(part of a, the same part of b) for every count and sum: the one list of them.
template <class A, class B, class Visit>
void for_each_part(A& a, B& b, Visit visit) {
  const auto members = [&](auto& x, auto& y, auto... member) {
    (visit(x.*member, y.*member), ...);
  };
  using Totals = Tally::Totals;
  members(a.totals, b.totals, &Totals::paths, &Totals::converged, &Totals::diverged,
          &Totals::unconverged, &Totals::stopped, &Totals::skipped, &Totals::at_horizon,
          &Totals::hopeless, &Totals::steps, &Totals::log_decay, &Totals::time);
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
    members(a.rare_radii[k], b.rare_radii[k], &Rare::replicas, &Rare::sum, &Rare::sum_of_squares);
  }
}

template <class Part>
constexpr std::size_t words_in = sizeof(Part) / sizeof(std::int64_t);

}  // namespace

Tally::Tally(const PathSettings& settings, std::size_t radius_count)
    : radii(radius_count),
      check(settings.check ? std::optional(Check{}) : std::nullopt),
      check_radii(settings.check ? radius_count : 0),
      rare_radii(settings.rare ? radius_count : 0) {}

Tally& Tally::operator+=(const Tally& other) {
  for_each_part(*this, other, [](auto& mine, const auto& theirs) { mine += theirs; });
  return *this;
}

std::vector<std::int64_t> Tally::words() const {
  std::vector<std::int64_t> words;
  for_each_part(*this, *this, [&]<class Part>(const Part& part, const Part& /*same*/) {
    words.resize(words.size() + words_in<Part>);
    std::memcpy(&words[words.size() - words_in<Part>], &part, sizeof(Part));
  });
  return words;
}

void Tally::assign(std::span<const std::int64_t> words) {
  for_each_part(*this, *this, [&]<class Part>(Part& part, const Part& /*same*/) {
    std::memcpy(static_cast<void*>(&part), words.data(), sizeof(Part));
    words = words.subspan(words_in<Part>);
  });
}

}  // namespace sgdphase
