#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "explain.hpp"

namespace sgdphase {
namespace {

std::string figure_or_dash(double value) {
  return std::isnan(value) ? "-" : fmt::format("{:.6g}", value);
}

/// Six digits of a bound, rounded down (`side` = −1) or up (+1) so that they are still a bound.
std::string figure_of_bound(double value, int side) {
  const double nearest = std::strtod(figure_or_dash(value).c_str(), nullptr);
  if (!(side * (value - nearest) > 0)) return figure_or_dash(value);
  const double last_digit = std::pow(10, std::floor(std::log10(std::abs(value))) - 5);
  return figure_or_dash(nearest + side * last_digit);
}

void print_three_columns(std::string_view name, const Enclosed& value,
                         std::string_view remark = {}) {
  fmt::print("{:28}{:>14}{:>14}{:>14}{}{}\n", name, figure_of_bound(value.lower, -1),
             figure_of_bound(value.upper, 1), figure_or_dash(value.paper),
             remark.empty() ? "" : "  ", remark);
}

void print_conditions(const Explanation& cell) {
  const Verdict& verdict = cell.verdict;
  const auto times_eta = [&](double b) {
    return cell.eta == 0 && b == infinity ? 0 : cell.eta * b;
  };
  const Enclosed& B = cell.b_max;
  print_three_columns("(3) theta > 0", verdict.theta, truth_name(verdict.condition3));
  print_three_columns("(4) eta B_max <= 1/4",
                      {times_eta(B.lower), times_eta(B.upper), times_eta(B.paper)},
                      truth_name(verdict.condition4));
  print_three_columns("(5) p < 1", verdict.p, truth_name(verdict.condition5));
  print_three_columns("Largest eta", cell.eta_max,
                      cell.binding ? fmt::format("({}) binds", *cell.binding) : "nothing binds");
}

void print_conclusions(const Explanation& cell) {
  const Verdict& verdict = cell.verdict;
  fmt::print("\nTheorem 4 {}{}.\n", verdict.theorem4 == Truth::undecided ? "is " : "",
             truth_name(verdict.theorem4) +
                 std::string(verdict.theorem4_paper ? ", and the paper's lemmas show it" : ""));
  if (cell.eta_max.upper == 0) fmt::print("No eta satisfies it: change r or N.\n");
  if (verdict.p_sharp < 1) {
    fmt::print("The SDE converges inside the ball, except with probability at most p_sharp = {}.\n",
               figure_of_bound(verdict.p_sharp, 1));
  }
  if (cell.best) {
    fmt::print("At this eta the least proved p is {}, at the absolute radius {:.6g}.\n",
               figure_of_bound(cell.best->p, 1), cell.best->r);
  } else {
    fmt::print("At this eta no radius has a proved theta > 0.\n");
  }
}

void print_theorem5(const Theorem5& theorem, double given_N) {
  fmt::print("\nTheorem 5: convergence within r = gamma/2 = {:g}, except with probability {:g}\n",
             theorem.r, theorem.delta);
  fmt::print("{:28}{:>14}{:>14}{:>28}\n", "", "N", "eta_0",
             fmt::format("or, at N = {:g}, eta", given_N));
  const auto row = [](std::string_view name, const Guarantee& found) {
    fmt::print("{:28}{:>14}{:>14}{:>28}\n", name, figure_or_dash(found.N),
               figure_or_dash(found.eta0), figure_or_dash(found.eta_at_given_N));
  };
  row("p, by the paper's lemmas", theorem.paper);
  row("p, by the proved bounds", theorem.proved);
  row("p_sharp", theorem.sharp);
  fmt::print("Each eta_0 is absolute and serves its own N only. A dash: none was found.\n");
}

}  // namespace

void print_explanation(const Explanation& cell) {
  fmt::print("eta = {:g} and r = {:g} (absolute), N = {:g}, gamma = {:g}, depth = {}\n", cell.eta,
             cell.r, cell.site.N, cell.site.gamma, cell.site.depth);
  fmt::print("{} weights, f(w0) = {:.6g}, sharpness = {:.6g}\n\n", cell.start.weights.size(),
             cell.start.loss, cell.start.sharpness);
  fmt::print("{:28}{:>14}{:>14}{:>14}\n", "", "at least", "at most", "paper");
  print_three_columns("A_min", cell.a_min, "proved, attained");
  print_three_columns("B_max", cell.b_max, "attained, proved");
  print_three_columns("G_max", cell.g_max, "attained, proved");
  print_conditions(cell);
  print_conclusions(cell);
  if (cell.theorem5) print_theorem5(*cell.theorem5, cell.site.N);
}

}  // namespace sgdphase
