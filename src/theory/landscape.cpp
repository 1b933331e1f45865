#include "sgdphase/theory/landscape.hpp"

#include <algorithm>
#include <cmath>

#include "sgdphase/theory/search.hpp"

namespace sgdphase {

WitnessedEnclosure enclose_with_witnesses(const Landscape& landscape, double r) {
  const Constants proved = landscape.proved(r);
  Attained a = search_ball(landscape, Ratio::a, r, proved.a_min);
  Attained b = search_ball(landscape, Ratio::b, r, proved.b_max);
  Attained g = search_ball(landscape, Ratio::g, r, proved.g_max);
  return {{landscape.paper(r), proved, {a.value, std::max(b.value, 0.0), g.value}},
          std::move(a.point),
          std::move(b.point),
          std::move(g.point)};
}

Enclosure enclose(const Landscape& landscape, double r) {
  return enclose_with_witnesses(landscape, r).constants;
}

}  // namespace sgdphase
