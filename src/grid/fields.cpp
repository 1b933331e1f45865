#include "sgdphase/grid/fields.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace sgdphase {
namespace {

constexpr Encoding as_real{Encoding::real, not_a_number};
constexpr Encoding as_count{Encoding::count, -1};
constexpr Encoding as_truth{Encoding::flag, -2, "not_computed undecided fails holds", -1};
constexpr Encoding as_yes_no{Encoding::flag, -2, "not_computed no yes"};
constexpr Encoding as_mark{Encoding::flag, 0, "not_computed complete", 1};
constexpr Encoding as_phase{Encoding::flag, -1,
                            "not_computed guaranteed converges_inside converges_outside "
                            "does_not_converge leaves_ball not_simulated out_of_budget "
                            "reaches_horizon"};

constexpr bool checked(const PathSettings& paths) { return paths.check; }
constexpr bool rare(const PathSettings& paths) { return paths.rare; }
constexpr bool measured(const PathSettings& paths) { return paths.measure; }
constexpr bool timed(const PathSettings& paths) { return paths.horizon < infinity; }
constexpr bool measured_or_timed(const PathSettings& paths) {
  return measured(paths) || timed(paths);
}

#define READ(part) [](const Cell& cell) { return static_cast<double>(cell.part); }
#define MEASURE(name, level, part, what, needed)                                      \
  {name "_mean", level, as_real, READ(part.mean), what ", mean", needed},             \
      {name "_q10", level, as_real, READ(part.q10), what ", 10% quantile", needed},   \
      {name "_median", level, as_real, READ(part.median), what ", median", needed}, { \
    name "_q90", level, as_real, READ(part.q90), what ", 90% quantile", needed        \
  }
constexpr auto field_table = std::to_array<Field>({
    {"r_absolute", Level::radius, as_real, READ(r), "radius of the ball"},
    {"f0", Level::site, as_real, READ(f0), "loss at the start, f(w0)"},
    {"sharpness", Level::site, as_real, READ(sharpness), "largest eigenvalue of the Hessian at w0"},
    {"eta_absolute", Level::eta, as_real, READ(eta), "learning rate"},

    {"A_min_lower", Level::ball, as_real, READ(ball.proved.a_min), "A_min, proved lower bound"},
    {"A_min_upper", Level::ball, as_real, READ(ball.attained.a_min), "A_min, attained upper bound"},
    {"A_min_paper", Level::ball, as_real, READ(ball.paper.a_min), "A_min by Lemmas 8 to 10"},
    {"B_max_lower", Level::ball, as_real, READ(ball.attained.b_max), "B_max, attained lower bound"},
    {"B_max_upper", Level::ball, as_real, READ(ball.proved.b_max), "B_max, proved upper bound"},
    {"B_max_paper", Level::ball, as_real, READ(ball.paper.b_max), "B_max by Lemmas 8 to 10"},
    {"G_max_lower", Level::ball, as_real, READ(ball.attained.g_max), "G_max, attained lower bound"},
    {"G_max_upper", Level::ball, as_real, READ(ball.proved.g_max), "G_max, proved upper bound"},
    {"G_max_paper", Level::ball, as_real, READ(ball.paper.g_max), "G_max by Lemmas 8 to 10"},
    {"eta_max_lower", Level::ball, as_real, READ(eta_max.lower),
     "largest eta of Theorem 4, lower bound"},
    {"eta_max_upper", Level::ball, as_real, READ(eta_max.upper),
     "largest eta of Theorem 4, upper bound"},
    {"eta_max_paper", Level::ball, as_real, READ(eta_max.paper),
     "largest eta of Theorem 4 by Lemmas 8 to 10"},

    {"eta_critical", Level::critical, as_real, READ(critical.value),
     "eta at which half of the paths exit"},
    {"eta_critical_lower", Level::critical, as_real, READ(critical.limits.lower),
     "critical eta, lower limit"},
    {"eta_critical_upper", Level::critical, as_real, READ(critical.limits.upper),
     "critical eta, upper limit"},

    {"n_paths", Level::ensemble, as_count,
     [](const Cell& cell) -> double { return simulated_paths(cell.totals); }, "paths run"},
    {"n_converged", Level::ensemble, as_count, READ(totals.converged), "paths that converged"},
    {"n_diverged", Level::ensemble, as_count, READ(totals.diverged), "paths that diverged"},
    {"n_unconverged", Level::ensemble, as_count, READ(totals.unconverged),
     "paths that neither converged, diverged nor were stopped"},
    {"n_out_of_budget", Level::ensemble, as_count,
     [](const Cell& cell) -> double { return out_of_budget_paths(cell.totals); },
     "unconverged paths whose budget ran out"},
    {"n_cannot_converge", Level::ensemble, as_count, READ(totals.hopeless),
     "unconverged paths that cannot converge"},
    {"n_at_horizon", Level::ensemble, as_count, READ(totals.at_horizon),
     "unconverged paths that reached the horizon", timed},
    {"n_stopped", Level::ensemble, as_count, READ(totals.stopped), "paths stopped on exit"},
    {"n_steps", Level::ensemble, as_count, READ(totals.steps), "steps taken by all paths"},
    {"decay_rate", Level::ensemble, as_real, READ(estimates.decay_rate),
     "decay rate of f on converged paths"},
    {"decay_rate_step_error", Level::ensemble, as_real, READ(estimates.decay_rate_step_error),
     "relative error of the decay rate from the step", checked},
    {"final_rate", Level::ensemble, as_real, READ(estimates.final_rate),
     "decay rate of f late in converged paths", measured},
    MEASURE("final_loss", Level::ensemble, estimates.final_loss, "final loss", measured_or_timed),
    MEASURE("final_sharpness", Level::ensemble, estimates.final_sharpness, "final sharpness",
            measured),
    MEASURE("convergence_time", Level::ensemble, estimates.convergence_time, "time to converge",
            measured),

    {"theta_lower", Level::cell, as_real, READ(verdict.theta.lower),
     "guaranteed rate theta, lower bound"},
    {"theta_upper", Level::cell, as_real, READ(verdict.theta.upper),
     "guaranteed rate theta, upper bound"},
    {"theta_paper", Level::cell, as_real, READ(verdict.theta.paper),
     "guaranteed rate theta by Lemmas 8 to 10"},
    {"p_lower", Level::cell, as_real, READ(verdict.p.lower), "exit bound p of (5), lower bound"},
    {"p_upper", Level::cell, as_real, READ(verdict.p.upper), "exit bound p of (5), upper bound"},
    {"p_paper", Level::cell, as_real, READ(verdict.p.paper),
     "exit bound p of (5) by Lemmas 8 to 10"},
    {"p_sharp", Level::cell, as_real, READ(verdict.p_sharp),
     "sharper proved bound on the exit probability"},
    {"condition3", Level::cell, as_truth, READ(verdict.condition3), "condition (3)"},
    {"condition4", Level::cell, as_truth, READ(verdict.condition4), "condition (4)"},
    {"condition5", Level::cell, as_truth, READ(verdict.condition5), "condition (5)"},
    {"theorem4", Level::cell, as_truth, READ(verdict.theorem4),
     "conditions (3), (4) and (5) together"},
    {"theorem4_paper", Level::cell, as_yes_no, READ(verdict.theorem4_paper),
     "Theorem 4 shown by Lemmas 8 to 10"},
    {"n_exited", Level::cell, as_count, READ(counts.exited), "paths that left the ball"},
    {"n_converged_inside", Level::cell, as_count, READ(counts.converged_inside),
     "paths that converged without leaving the ball"},
    {"n_open", Level::cell, as_count, READ(counts.open),
     "paths whose budget ran out inside the ball"},
    {"exit_probability", Level::cell, as_real, READ(exit.probability),
     "share of paths that left the ball"},
    {"exit_lower", Level::cell, as_real, READ(exit.limits.lower),
     "exit probability, lower 95% limit"},
    {"exit_upper", Level::cell, as_real, READ(exit.limits.upper),
     "exit probability, upper 95% limit"},
    {"exit_step_error", Level::cell, as_real, READ(exit.step_error),
     "error of the exit probability from the step", checked},
    {"step_matters", Level::cell, as_yes_no, READ(exit.step_matters),
     "a finer step would change the result", checked},
    {"exit_rare", Level::cell, as_real, READ(exit.rare),
     "rare-event estimate of the exit probability", rare},
    {"exit_rare_lower", Level::cell, as_real, READ(exit.rare_limits.lower),
     "rare exit probability, lower 95% limit", rare},
    {"exit_rare_upper", Level::cell, as_real, READ(exit.rare_limits.upper),
     "rare exit probability, upper 95% limit", rare},
    {"exit_rare_reliable", Level::cell, as_yes_no, READ(exit.rare_reliable),
     "the rare-event estimate is reliable", rare},
    MEASURE("exit_time", Level::cell, exit.time, "time of the exit", measured),
    {"phase", Level::cell, as_phase, READ(phase), "phase"},
    {"violation", Level::cell, as_yes_no, READ(violation), "the paths contradict a proved bound"},
    {"done", Level::cell, as_mark, READ(phase != Phase::not_computed), "the cell is complete"},
});
#undef MEASURE
#undef READ

}  // namespace

std::map<int, std::string> meanings_of(const Encoding& flag) {
  std::map<int, std::string> meanings;
  std::istringstream words(flag.meanings);
  words >> meanings[flag.blank];
  int value = flag.lowest;
  for (std::string word; words >> word;) meanings[value++] = word;
  return meanings;
}

std::vector<std::string> axes_of(Level level) {
  switch (level) {
    case Level::radius:
      return {"gamma", "r"};
    case Level::site:
      return {"depth", "gamma", "N"};
    case Level::ball:
    case Level::critical:
      return {"depth", "gamma", "N", "r"};
    case Level::eta:
    case Level::ensemble:
      return {"depth", "gamma", "N", "eta"};
    case Level::cell:
      break;
  }
  return {"depth", "gamma", "N", "eta", "r"};
}

std::vector<const Field*> fields_of(const PathSettings& settings) {
  std::vector<const Field*> fields;
  for (const Field& field : field_table) {
    if (field.needed == nullptr || field.needed(settings)) fields.push_back(&field);
  }
  return fields;
}

std::vector<const Field*> fields_of(const PathSettings& settings, Level level) {
  auto fields = fields_of(settings);
  std::erase_if(fields, [&](const Field* field) { return field->level != level; });
  return fields;
}

Columns::Columns(const PathSettings& settings, Level level)
    : fields(fields_of(settings, level)), values(fields.size()) {}

void Columns::append(const Cell& cell) {
  for (std::size_t k = 0; k < fields.size(); ++k) values[k].push_back(fields[k]->value(cell));
}

void Columns::append_blank() {
  for (std::size_t k = 0; k < fields.size(); ++k) values[k].push_back(fields[k]->encoding.blank);
}

const std::vector<double>& Columns::operator[](std::string_view name) const {
  const auto found = std::ranges::find(
      fields, name, [](const Field* field) { return std::string_view(field->name); });
  return values.at(found - fields.begin());
}

Enclosure enclosure_in(const Columns& balls, Count row) {
  static_assert(sizeof(Enclosure) == 9 * sizeof(double), "a new member needs a field");
  const auto constants = [&](std::string_view a, std::string_view b, std::string_view g) {
    return Constants{balls[a][row], balls[b][row], balls[g][row]};
  };
  return {.paper = constants("A_min_paper", "B_max_paper", "G_max_paper"),
          .proved = constants("A_min_lower", "B_max_upper", "G_max_upper"),
          .attained = constants("A_min_upper", "B_max_lower", "G_max_lower")};
}

}  // namespace sgdphase
